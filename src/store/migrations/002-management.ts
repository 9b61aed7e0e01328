import type { Migration } from "kysely";

export const management: Migration = {
  async up({ schema }) {
    for (const kind of ["assistant", "tool"]) {
      await schema
        .createTable(`${kind}s`)
        .addColumn("id", "text", (column) => column.notNull().primaryKey())
        .addColumn("name", "text", (column) => column.notNull())
        .addColumn("origin", "text", (column) => column.unique())
        .addColumn("revision", "integer", (column) => column.notNull())
        .addColumn("published_version_id", "text")
        .addColumn("published_version", "integer")
        .addColumn("published_revision", "integer")
        .addColumn("slug", "text", (column) => column.unique())
        .addColumn("created_at", "text", (column) => column.notNull())
        .addColumn("updated_at", "text", (column) => column.notNull())
        // The long columns come last, so that reading the short ones does not page through them.
        .addColumn("draft", "text", (column) => column.notNull())
        .addColumn("document", "text")
        .execute();
      await schema.createIndex(`${kind}s_by_age`).on(`${kind}s`).columns(["created_at", "id"]).execute();
      await schema
        .createTable(`${kind}_versions`)
        .addColumn("id", "text", (column) => column.notNull().primaryKey())
        .addColumn("owner_id", "text", (column) => column.notNull())
        .addColumn("version", "integer", (column) => column.notNull())
        .addColumn("created_at", "text", (column) => column.notNull())
        .addColumn("definition", "text", (column) => column.notNull())
        .addColumn("draft", "text")
        .addColumn("document", "text")
        .addUniqueConstraint(`${kind}_versions_numbered`, ["owner_id", "version"])
        .execute();
    }
  },
};
