import type { Migration } from "kysely";

export const connections: Migration = {
  async up({ schema }) {
    let table = schema
      .createTable("connections")
      .addColumn("id", "text", (column) => column.notNull().primaryKey())
      .addColumn("name", "text", (column) => column.notNull().unique())
      .addColumn("revision", "integer", (column) => column.notNull());
    for (const name of ["connector", "status", "sealed", "created_at", "updated_at"])
      table = table.addColumn(name, "text", (column) => column.notNull());
    for (const name of ["assistant_id", "last_error"]) table = table.addColumn(name, "text");
    await table.execute();
  },
};
