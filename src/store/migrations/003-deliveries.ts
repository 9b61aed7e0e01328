import { type ColumnDefinitionBuilder, type Migration, sql } from "kysely";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export const deliveries: Migration = {
  async up({ schema }) {
    await schema
      .createTable("hooks")
      .addColumn("id", "text", (column) => column.notNull().primaryKey())
      .addColumn("settings", "text", required)
      .addColumn("sealed", "text", required)
      .addColumn("created_at", "text", required)
      .execute();
    await schema
      .createTable("outbox")
      .addColumn("id", "text", (column) => column.notNull().primaryKey())
      .addColumn("kind", "text", required)
      .addColumn("session_id", "text")
      .addColumn("receiver", "text", required)
      .addColumn("status", "text", required)
      .addColumn("attempts", "integer", required)
      .addColumn("due_at", "text")
      .addColumn("created_at", "text", required)
      .addColumn("log", "text", required)
      .addColumn("sealed", "text", required)
      .execute();
    await schema
      .createIndex("outbox_due")
      .on("outbox")
      .columns(["receiver", "due_at"])
      .where(sql.ref("due_at"), "is not", null)
      .execute();
    await schema.createIndex("outbox_log").on("outbox").columns(["receiver", "status", "created_at", "id"]).execute();
    await schema.createIndex("outbox_by_session").on("outbox").column("session_id").execute();
  },
};
