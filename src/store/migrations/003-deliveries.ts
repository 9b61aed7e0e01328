import type { Migration } from "kysely";

export const deliveries: Migration = { async up() {} };
