import * as z from "zod";

export type JsonSchema = z.core.JSONSchema.BaseSchema;

/** Objects are left open: a request's unknown field is a finding and no error, and a reply may gain fields. */
export function jsonSchemaOf(schema: z.ZodType, io: "input" | "output"): JsonSchema {
  const { $schema, ...converted } = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override({ jsonSchema }) {
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      if (jsonSchema.format) delete jsonSchema.pattern;
    },
  });
  return converted;
}
