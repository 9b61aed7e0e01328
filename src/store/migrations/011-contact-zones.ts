import type { Migration } from "kysely";

export const contactZones: Migration = {
  async up({ schema }) {
    await schema.alterTable("contacts").addColumn("has_own_zone", "integer").execute();
  },
};
