import type { ColumnDefinitionBuilder, Migration } from "kysely";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export const threads: Migration = {
  async up({ schema }) {
    await schema
      .createTable("threads")
      .addColumn("id", "text", (column) => required(column).primaryKey())
      .addColumn("connection_id", "text", required)
      .addColumn("session_id", "text")
      .addColumn("told_seq", "integer", required)
      .addColumn("replied_at", "text")
      .addColumn("written_at", "text", required)
      .execute();
    await schema.createIndex("threads_by_session").on("threads").column("session_id").execute();
    await schema
      .createTable("thread_messages")
      .addColumn("id", "text", (column) => required(column).primaryKey())
      .addColumn("thread_id", "text", required)
      .addColumn("session_id", "text")
      .addColumn("status", "text", required)
      .addColumn("position", "text", required)
      .addColumn("created_at", "text", required)
      .addColumn("sealed", "text")
      .execute();
    const indexes = { thread: ["thread_id", "status"], session: ["session_id"], age: ["created_at"] };
    for (const [name, columns] of Object.entries(indexes))
      await schema.createIndex(`thread_messages_by_${name}`).on("thread_messages").columns(columns).execute();
  },
};
