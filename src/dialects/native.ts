import { assistantSchema } from "../definitions/assistant.ts";
import { omit } from "../definitions/json.ts";
import type { Dialect } from "./dialect.ts";

const TELLING_FIELDS = Object.keys(assistantSchema.shape).filter(
  (key) => !["name", "description", "metadata"].includes(key),
);

export const native: Dialect = {
  name: "native",
  expects: "a Callwright assistant, with name and system_prompt",
  recognises: (document) => TELLING_FIELDS.some((key) => key in document),
  translate(document, translation) {
    // Editors read $schema, and the API adds the rest to what it shows.
    translation.assistant = omit(document, ["$schema", "id", "created_at", "updated_at"]);
  },
};
