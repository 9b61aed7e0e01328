import type { Walker } from "./walker.ts";

export const V1 = "/api/v1";
/** The longest that a list gives. */
export const PAGE = "?limit=200";

export interface Scene {
  walker: Walker;
  /** Keeps this round's names apart from the other's. */
  round: number;
  backend: string;
  mcpUrl: string;
  /** Of a published agent of the full size, with a public page. */
  agentId: string;
  slug: string;
  signInToken: string;
}
