import type { ColumnDefinitionBuilder, CreateTableBuilder, Migration } from "kysely";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

/** The check is deferred, as a backup copies the tables in any order. */
const goesWithSession = (name: string) => (table: CreateTableBuilder<string, "session_id">) =>
  table.addForeignKeyConstraint(name, ["session_id"], "sessions", ["id"], (key) =>
    key.onDelete("cascade").deferrable().initiallyDeferred(),
  );

export const requests: Migration = {
  async up({ schema }) {
    await schema
      .createTable("requests")
      .addColumn("digest", "text", (column) => required(column).primaryKey())
      .addColumn("fingerprint", "text", required)
      .addColumn("attempt", "text", required)
      .addColumn("holder", "text", required)
      .addColumn("session_id", "text")
      .addColumn("sealed", "text")
      .addColumn("created_at", "text", required)
      .$call(goesWithSession("requests_session"))
      .execute();
    await schema.createIndex("requests_by_session").on("requests").column("session_id").execute();
    await schema.createIndex("requests_by_age").on("requests").column("created_at").execute();
    await schema
      .createTable("recording_keys")
      .addColumn("session_id", "text", (column) => required(column).primaryKey())
      .addColumn("sealed", "text", required)
      .$call(goesWithSession("recording_keys_session"))
      .execute();
  },
};
