import type { Migration } from "kysely";

export const requests: Migration = {
  async up({ schema }) {
    await schema
      .createTable("requests")
      .addColumn("digest", "text", (column) => column.notNull().primaryKey())
      .addColumn("fingerprint", "text", (column) => column.notNull())
      .addColumn("sealed_reply", "text")
      .addColumn("created_at", "text", (column) => column.notNull())
      .execute();
  },
};
