import type { Migration } from "kysely";
import { conversations } from "./001-conversations.ts";

/** Applied in the order of their names. A released one is never edited. */
export const migrations: Record<string, Migration> = {
  "001-conversations": conversations,
};
