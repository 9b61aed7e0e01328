import { type ColumnDefinitionBuilder, type Migration, sql } from "kysely";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const key = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull().primaryKey();

export const conversations: Migration = {
  async up({ schema }) {
    await schema.createTable("settings").addColumn("name", "text", key).addColumn("value", "text", required).execute();
    await schema
      .createTable("api_keys")
      .addColumn("id", "text", key)
      .addColumn("name", "text", required)
      .addColumn("hash", "text", (column) => column.notNull().unique())
      .addColumn("hint", "text", required)
      .addColumn("scope", "text", required)
      .addColumn("requests_per_minute", "integer")
      .addColumn("created_at", "text", required)
      .execute();
    await schema
      .createTable("credentials")
      .addColumn("id", "text", key)
      .addColumn("name", "text", required)
      .addColumn("kind", "text", required)
      .addColumn("is_inline", "integer", required)
      .addColumn("sealed", "text", required)
      .addColumn("created_at", "text", required)
      .addColumn("updated_at", "text", required)
      .execute();
    await schema
      .createIndex("credentials_by_name")
      .on("credentials")
      .column("name")
      .unique()
      .where(sql.ref("is_inline"), "=", 0)
      .execute();
    await schema
      .createTable("fetched_definitions")
      .addColumn("hash", "text", key)
      .addColumn("definition", "text", required)
      .execute();
    await schema
      .createTable("sessions")
      .addColumn("id", "text", key)
      .addColumn("assistant_id", "text", required)
      .addColumn("version_id", "text", required)
      .addColumn("fetched_hash", "text")
      .addColumn("sealed", "text")
      .addColumn("channel", "text", required)
      .addColumn("caller_number", "text")
      .addColumn("caller_identifier", "text")
      .addColumn("status", "text", required)
      .addColumn("end_reason", "text")
      .addColumn("created_at", "text", required)
      .addColumn("ended_at", "text")
      .addColumn("summary", "text")
      .execute();
    await schema.createIndex("sessions_by_status").on("sessions").columns(["status", "channel", "id"]).execute();
    await schema
      .createIndex("sessions_by_assistant")
      .on("sessions")
      .columns(["assistant_id", "status", "channel", "id"])
      .execute();
    for (const column of ["caller_number", "caller_identifier", "fetched_hash"]) {
      await schema
        .createIndex(`sessions_by_${column}`)
        .on("sessions")
        .columns([column, "id"])
        .where(sql.ref(column), "is not", null)
        .execute();
    }
    await schema
      .createTable("session_states")
      .addColumn("session_id", "text", key)
      .addColumn("updated_at", "text", required)
      .addColumn("body", "text", required)
      .addColumn("sealed", "text")
      .execute();
    await schema
      .createTable("entries")
      .addColumn("session_id", "text", required)
      .addColumn("seq", "integer", required)
      .addColumn("body", "text", required)
      .addColumn("sealed", "text")
      .addPrimaryKeyConstraint("entries_key", ["session_id", "seq"])
      .execute();
    await schema
      .createTable("tool_calls")
      .addColumn("session_id", "text", required)
      .addColumn("seq", "integer", required)
      .addColumn("entry", "integer", required)
      .addColumn("series", "text", required)
      .addColumn("status", "text", required)
      .addColumn("started_at", "text", required)
      .addColumn("latency_ms", "integer")
      .addColumn("body", "text", required)
      .addColumn("sealed", "text")
      .addPrimaryKeyConstraint("tool_calls_key", ["session_id", "seq"])
      .execute();
    await schema
      .createIndex("tool_calls_by_age")
      .on("tool_calls")
      .columns(["started_at", "session_id", "seq"])
      .execute();
    await schema
      .createIndex("tool_calls_by_series")
      .on("tool_calls")
      .columns(["series", "started_at", "session_id", "seq", "latency_ms"])
      .execute();
    await schema
      .createTable("call_series")
      .addColumn("id", "text", key)
      .addColumn("assistant_id", "text", required)
      .addColumn("tool", "text", required)
      .addColumn("status", "text", required)
      .addColumn("channel", "text", required)
      .execute();
    await schema.createIndex("call_series_by_assistant").on("call_series").column("assistant_id").execute();
  },
};
