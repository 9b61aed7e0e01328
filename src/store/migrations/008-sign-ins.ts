import type { Migration } from "kysely";

export const signIns: Migration = {
  async up({ schema }) {
    await schema
      .createTable("sign_ins")
      .addColumn("digest", "text", (column) => column.notNull().primaryKey())
      .addColumn("sealed", "text", (column) => column.notNull())
      .addColumn("expires_at", "text", (column) => column.notNull())
      .execute();
  },
};
