import type { ColumnDefinitionBuilder, Migration } from "kysely";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const key = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull().primaryKey();

export const telephony: Migration = {
  async up({ schema }) {
    await schema
      .createTable("numbers")
      .addColumn("id", "text", key)
      .addColumn("number", "text", (column) => column.notNull().unique())
      .addColumn("assistant_id", "text", required)
      .addColumn("settings", "text", required)
      .addColumn("sealed", "text", required)
      .addColumn("created_at", "text", required)
      .execute();
    await schema
      .createTable("do_not_call")
      .addColumn("id", "text", key)
      .addColumn("source", "text", required)
      .addColumn("created_at", "text", required)
      .execute();
    await schema.createIndex("do_not_call_by_age").on("do_not_call").columns(["created_at", "id"]).execute();
    await schema
      .createTable("campaigns")
      .addColumn("id", "text", key)
      .addColumn("status", "text", required)
      .addColumn("paused_reason", "text")
      .addColumn("settings", "text", required)
      .addColumn("created_at", "text", required)
      .execute();
    await schema
      .createTable("contacts")
      .addColumn("campaign_id", "text", required)
      .addColumn("number", "text", required)
      .addColumn("position", "integer", required)
      .addColumn("identifier", "text")
      .addColumn("time_zone", "text", required)
      .addColumn("status", "text", required)
      .addColumn("attempts", "integer", required)
      .addColumn("due_at", "text", required)
      .addColumn("callback_at", "text")
      .addColumn("outcome", "text")
      .addColumn("session_id", "text")
      .addColumn("variables", "text", required)
      .addPrimaryKeyConstraint("contacts_key", ["number", "campaign_id"])
      .execute();
    await schema
      .createIndex("contacts_due")
      .on("contacts")
      .columns(["campaign_id", "status", "time_zone", "due_at", "position"])
      .execute();
    await schema.createIndex("contacts_in_order").on("contacts").columns(["campaign_id", "position"]).execute();
  },
};
