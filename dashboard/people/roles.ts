import { createContext, use } from "react";
import type { Role } from "../../src/store/schema/people.ts";
import type { ApiKey } from "../api/types.ts";

/** Each may do all that those after it may. */
export const ROLES: Record<Role, string> = {
  owner: "Everything, including members, keys, settings and the audit log.",
  editor: "Builds and publishes agents, and reads every conversation.",
  viewer: "Reads agents and conversations, and changes nothing.",
  analyst: "Sees figures, but nothing that callers said and not who they are.",
};
export const ROLE_NAMES = Object.keys(ROLES) as Role[];

export const roleOf = ({ member, scope }: ApiKey): Role => member?.role ?? (scope === "admin" ? "owner" : "viewer");

export const reaches = (role: Role, least: Role): boolean => ROLE_NAMES.indexOf(role) <= ROLE_NAMES.indexOf(least);

export const OwnRole = createContext<Role>("analyst");

/** Whether whoever is signed in has this role, or a higher one. */
export const useIsAtLeast = (least: Role): boolean => reaches(use(OwnRole), least);

/** The first workspace's owners run the gateway. */
export const isOperator = (key: ApiKey): boolean => roleOf(key) === "owner" && key.workspace_id === "default";

export const OwnWorkspace = createContext({ id: "", isOperator: false });

export const useIsOperator = (): boolean => use(OwnWorkspace).isOperator;
