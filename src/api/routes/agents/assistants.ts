import * as z from "zod";
import { managedAgents } from "../../../agents/drafts/kinds.ts";
import { previewAgent, previewSchema } from "../../../agents/drafts/preview.ts";
import { toolIdsSchema } from "../../../agents/drafts/shorthands.ts";
import { attachmentSchema, MAX_TOOLS } from "../../../definitions/agent.ts";
import { MAX_AGENT_BYTES } from "../../../lib/documents/document-text.ts";
import { checkedAgentSchema } from "../../../providers/llm/schemas.ts";
import { importNoteSchema, readImportNotes, writeImportNotes } from "../../../store/import-notes.ts";
import { deleteRoute } from "../../delete-route.ts";
import { defineRoute } from "../../route.ts";
import { resourceRoutes } from "./drafts.ts";
import { editorFor, openDraft, type Resource, reviewDraft } from "./resource.ts";
import { toolFieldsSchema } from "./tools.ts";

const agents: Resource = {
  kind: managedAgents,
  url: "/api/v1/assistants",
  one: "an assistant",
  fields: checkedAgentSchema.extend({
    tools: z
      .array(z.union([attachmentSchema, toolFieldsSchema]))
      .max(MAX_TOOLS)
      .default([]),
    tool_ids: toolIdsSchema.optional(),
  }),
  maxBodyBytes: MAX_AGENT_BYTES,
};

const preview = defineRoute({
  method: "GET",
  url: "/api/v1/assistants/:id/preview",
  summary: "Show the tools that publishing the draft would give the model",
  access: "read",
  query: z.strictObject({ with_tool_drafts: z.stringbool().default(false) }),
  data: previewSchema,
  async handle(input) {
    const { row, compiled } = await reviewDraft(agents, input, input.query.with_tool_drafts);
    return previewAgent(input.gateway, row, compiled, input.query.with_tool_drafts);
  },
});

const importNotes = defineRoute({
  method: "GET",
  url: "/api/v1/assistants/:id/import-notes",
  summary: "List what an assistant's import asked for or changed, and nobody has ticked off",
  access: "read",
  data: z.array(importNoteSchema),
  async handle(input) {
    return readImportNotes(input.gateway.store.database, (await openDraft(agents, input)).row.id);
  },
});

const tickOff = deleteRoute({
  url: "/api/v1/assistants/:id/import-notes/:note",
  summary: "Tick off a note of an assistant's import",
  remove(input) {
    const { database } = input.gateway.store;
    return editorFor(agents, input).withRow({ id: input.params.id ?? "" }, async ({ id }) => {
      const open = (await readImportNotes(database, id)).filter((note) => note.id !== input.params.note);
      await writeImportNotes(database, id, open);
    });
  },
});

export const agentRoutes = [...resourceRoutes(agents), preview, importNotes, tickOff];
