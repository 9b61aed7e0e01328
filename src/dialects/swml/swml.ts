import { isJsonObject, type Json, type JsonObject } from "../../definitions/json.ts";
import type { Dialect } from "../dialect.ts";
import { translateAi } from "./ai.ts";

const objectOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

export const swml: Dialect = {
  name: "swml",
  expects: "an SWML document, with an ai verb under sections.main",
  recognises: (document) => "sections" in document,
  translate(document, translation) {
    const { main } = objectOf(document.sections);
    const verbs = Array.isArray(main) ? main : [];
    const index = verbs.findIndex((verb) => isJsonObject(objectOf(verb).ai));
    if (index < 0)
      return translation.report(
        "error",
        "sections.main",
        "There is no agent here. Make it a list of verbs, with an ai verb among them.",
      );
    for (const [position, verb] of verbs.entries()) {
      const name = typeof verb === "string" ? verb : Object.keys(objectOf(verb))[0];
      if (position !== index && name !== "answer")
        translation.report(
          "warning",
          `sections.main[${position}]`,
          `The verb "${name}" is not supported, and is skipped.`,
        );
    }
    translateAi(objectOf(objectOf(verbs[index]).ai), `sections.main[${index}].ai`, translation);
  },
};
