import type { PublicPage } from "../../src/definitions/public-page.ts";
import { listIn, textIn, type Values, valuesIn } from "../api/types.ts";

const LONGEST_STEM = 56;

export const pageOf = (agent: Values | undefined): Partial<PublicPage> | undefined =>
  agent?.public_page ? valuesIn(agent.public_page) : undefined;

/** The one that its conversations begin in. */
export function languageOf({ language, languages }: Values): string | undefined {
  const [first] = listIn(languages);
  return (language !== "multi" && textIn(language)) || textIn(valuesIn(first).language ?? first) || undefined;
}

/** From the agent's name, and none of those `taken`. */
export function suggestSlug(name: string, taken: readonly unknown[]): string {
  const words = name
    .normalize("NFKD")
    .replace(/\p{M}|['’]/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ["assistant"];
  const stem = words.join("-").slice(0, LONGEST_STEM).replace(/-$/, "");
  let slug = stem;
  for (let number = 2; taken.includes(slug); number++) slug = `${stem}-${number}`;
  return slug;
}

function aspectsOf(agent: Values): Record<string, unknown> {
  const { slug, title, description, color, position, origins, ...limits } = pageOf(agent) ?? {};
  return {
    address: slug,
    title: title || agent.name,
    "welcome text": description,
    colour: color,
    position: position ?? "right",
    language: languageOf(agent),
    "allowed sites": origins,
    limits: Object.entries(limits).sort(),
  };
}

/** What visitors do not have yet, in words. */
export function unpublishedAspects(draft: Values, live: Values): string[] {
  const published = aspectsOf(live);
  return Object.entries(aspectsOf(draft)).flatMap(([name, value]) =>
    JSON.stringify(value) === JSON.stringify(published[name]) ? [] : name,
  );
}
