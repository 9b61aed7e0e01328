import type { ColumnDefinitionBuilder, Migration } from "kysely";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export const knowledge: Migration = {
  async up({ schema }) {
    await schema
      .createTable("knowledge_bases")
      .addColumn("id", "text", (column) => column.notNull().primaryKey())
      .addColumn("name", "text", (column) => column.notNull().unique())
      .addColumn("description", "text", required)
      .addColumn("embedding", "text", required)
      .addColumn("dimensions", "integer")
      .addColumn("revision", "integer", required)
      .addColumn("created_at", "text", required)
      .execute();
    await schema
      .createTable("knowledge_documents")
      .addColumn("id", "text", (column) => column.notNull().primaryKey())
      .addColumn("base_id", "text", required)
      .addColumn("name", "text", required)
      .addColumn("format", "text", required)
      .addColumn("status", "text", required)
      .addColumn("bytes", "integer", required)
      .addColumn("passages", "integer", required)
      .addColumn("created_at", "text", required)
      .execute();
    await schema
      .createIndex("knowledge_documents_by_base")
      .on("knowledge_documents")
      .columns(["base_id", "created_at", "id"])
      .execute();
    await schema
      .createTable("knowledge_passages")
      .addColumn("document_id", "text", required)
      .addColumn("position", "integer", required)
      .addColumn("heading", "text")
      .addColumn("page", "integer")
      .addColumn("text", "text", required)
      .addColumn("vector", "text")
      .addPrimaryKeyConstraint("knowledge_passages_key", ["document_id", "position"])
      .execute();
  },
};
