import type { PublicPage } from "../definitions/public-page.ts";
import type { Labels } from "./labels/en.ts";
import { labelsFor } from "./labels/index.ts";

/** All that a visitor is told about an agent. The labels come with it, so the widget holds no language. */
export type PageFacts = Pick<PublicPage, "description" | "color" | "position"> & {
  title: string;
  /** The one that a conversation begins in. */
  language: string;
  labels: Labels;
  text_only?: boolean;
};

export function factsOf(agentName: string, page: Partial<PublicPage>, tag: string = "en-US"): PageFacts {
  const { title, description, color, position } = page;
  const language = tag === "multi" ? "en-US" : tag.replaceAll("_", "-");
  return { title: title || agentName, description, color, position, language, labels: labelsFor(language) };
}
