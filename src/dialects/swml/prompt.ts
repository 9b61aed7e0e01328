import { asText, isJsonObject, type Json } from "../../definitions/json.ts";
import { splitPath } from "../../definitions/path.ts";
import { type Placeholder, printTemplate } from "../../definitions/template/template.ts";

const PROMPT_VARIABLES: Readonly<Record<string, string[]>> = { caller_id_number: ["caller", "number"] };

/** Rewrites SWML's `${path}` and `%{path}` into the native form. */
export function fromSwmlText(text: string): string {
  const parts = text.split(/[$%]\{([A-Za-z_][\w.[\]-]*)\}/).map((piece, index): string | Placeholder => {
    if (index % 2 === 0) return piece;
    const known = Object.hasOwn(PROMPT_VARIABLES, piece) ? PROMPT_VARIABLES[piece] : undefined;
    return { path: known ?? ["variables", ...splitPath(piece.replace(/^global_data\./, ""))], filters: [] };
  });
  return printTemplate(parts);
}

/** The text of a prompt that is given as `pom`, which wins, or as `text`. */
export function promptText(prompt: Json | undefined): string {
  if (!isJsonObject(prompt)) return asText(prompt);
  return Array.isArray(prompt.pom) && prompt.pom.length > 0
    ? markdownOf(prompt.pom, 2, "").join("\n\n")
    : asText(prompt.text);
}

function markdownOf(sections: readonly Json[], level: number, outerNumber: string): string[] {
  const objects = sections.filter(isJsonObject);
  const isNumbered = objects.some(({ numbered }) => numbered === true);
  return objects.flatMap(({ title, body, bullets, subsections, numbered, numberedBullets }, index) => {
    const number = isNumbered && numbered !== false ? `${outerNumber}${index + 1}.` : "";
    const list = [bullets ?? []]
      .flat()
      .map((bullet, position) => `${numberedBullets ? `${position + 1}.` : "-"} ${asText(bullet)}`);
    const heading = title ? ["#".repeat(level), number, asText(title)].filter(Boolean).join(" ") : "";
    const inner = Array.isArray(subsections)
      ? markdownOf(subsections, title ? level + 1 : level, number || outerNumber)
      : [];
    return [heading, asText(body), list.join("\n"), ...inner].filter((part) => part !== "");
  });
}
