import type { ColumnDefinitionBuilder, Migration } from "kysely";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const key = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull().primaryKey();

export const cluster: Migration = {
  async up({ schema }) {
    await schema
      .createTable("nodes")
      .addColumn("id", "text", key)
      .addColumn("url", "text")
      .addColumn("takes_work", "integer", required)
      .addColumn("seen_at", "integer", required)
      .execute();
    await schema.createTable("claims").addColumn("name", "text", key).addColumn("node_id", "text", required).execute();
    await schema
      .createTable("placed_calls")
      .addColumn("digest", "text", key)
      .addColumn("session_id", "text", required)
      .addColumn("doubt", "text")
      .addColumn("created_at", "text", required)
      .execute();
    await schema
      .createTable("recordings")
      .addColumn("session_id", "text", required)
      .addColumn("position", "integer", required)
      .addColumn("size", "integer", required)
      .addColumn("base64", "text", required)
      .addPrimaryKeyConstraint("recordings_key", ["session_id", "position"])
      .execute();
  },
};
