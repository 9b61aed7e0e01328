import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { fetchJson, gatewayUrl } from "../api/client.ts";
import { isValues, type Values } from "../api/types.ts";

/** As much of JSON Schema as the forms read. */
export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  /** A secret. */
  writeOnly?: boolean;
  const?: unknown;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
}

interface OpenApi {
  paths: Record<string, Record<string, { requestBody?: { content: Record<string, { schema: Schema }> } }>>;
}

/** Replaces each `$ref` with what it names. A recursive schema becomes a cycle, which the forms unfold on demand. */
function linked(root: OpenApi): OpenApi {
  const visit = (node: Values): void => {
    for (const [key, child] of Object.entries(node)) {
      if (typeof child !== "object" || child === null) continue;
      const { $ref } = child as Values;
      if (typeof $ref !== "string") visit(child as Values);
      else
        node[key] =
          $ref
            .split("/")
            .slice(1)
            .reduce<unknown>((parent, name) => Object(parent)[name], root) ?? {};
    }
  };
  visit(Object(root));
  return root;
}

/** The schema of what a route takes. Forms are made from it, so they follow the gateway's own definitions. */
export function useBodySchema(path: string, method: "post" | "put" = "post"): UseQueryResult<{ data: Schema }> {
  return useQuery({
    queryKey: ["openapi"],
    queryFn: async () => linked(await fetchJson(gatewayUrl("/openapi.json"))),
    staleTime: "static",
    gcTime: Number.POSITIVE_INFINITY,
    structuralSharing: false,
    select: ({ paths }) => ({
      data: paths[`/api/v1${path}`]?.[method]?.requestBody?.content["application/json"]?.schema ?? {},
    }),
  });
}

export function branchesOf(schema: Schema): Schema[] {
  const branches = schema.anyOf ?? schema.oneOf;
  return branches ? branches.flatMap(branchesOf).filter(({ type }) => type !== "null") : [schema];
}

/** The property whose constant tells a union's objects apart. */
export function tagOf(branches: Schema[]): string | undefined {
  if (branches.length < 2) return undefined;
  return Object.keys(branches[0]?.properties ?? {}).find((name) =>
    branches.every(({ properties }) => properties?.[name]?.const !== undefined),
  );
}

/** The values that it allows, if it lists them. */
export function choicesOf(schema: Schema): unknown[] | undefined {
  const lists = branchesOf(schema).map(
    (branch) => branch.enum ?? (branch.const === undefined ? undefined : [branch.const]),
  );
  return lists.length > 0 && lists.every(Array.isArray) ? lists.flat().filter((value) => value !== null) : undefined;
}

export function typeOf({ type }: Schema): string | undefined {
  return [type].flat().find((name) => name !== "null");
}

export function fits({ type }: Schema, value: unknown): boolean {
  if (value == null || type === undefined) return true;
  const actual = Array.isArray(value) ? "array" : typeof value;
  return [type].flat().some((name) => name === actual || (name === "integer" && actual === "number"));
}

export function isScalar(schema: Schema | boolean | undefined): boolean {
  return isValues(schema) && ["string", "number", "integer"].includes(typeOf(schema) ?? "");
}

export function withValue(values: Values, name: string, value: unknown): Values {
  if (value !== undefined) return { ...values, [name]: value };
  const { [name]: removed, ...rest } = values;
  return rest;
}

export const unlessEmpty = (value: object): object | undefined => (Object.keys(value).length > 0 ? value : undefined);

export const childPath = (path: string, name: string): string => (path ? `${path}.${name}` : name);

export const isUnder = (path: string, parent: string): boolean =>
  parent === "" || path === parent || path.startsWith(`${parent}.`) || path.startsWith(`${parent}[`);

/** Tells whether a path is at or under one of these properties of `parent`. */
export const isAmong =
  (names: readonly string[], parent: string) =>
  (path: string): boolean =>
    names.some((name) => isUnder(path, childPath(parent, name)));
