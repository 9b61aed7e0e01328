import type { Migration } from "kysely";

export const management: Migration = { async up() {} };
