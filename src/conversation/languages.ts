import { languageOf } from "../language/detection.ts";
import { inLanguage, listedLanguage } from "./agent.ts";
import type { Dialogue } from "./turn.ts";

/** Goes over to one of the agent's languages. Any other changes nothing. */
export function speakIn(dialogue: Dialogue, tag: string): void {
  const language = listedLanguage(dialogue.agent, tag)?.language;
  if (language === undefined || language === dialogue.agent.language) return;
  dialogue.ledger.state.language = language;
  dialogue.agent = inLanguage(dialogue.agent, language);
  dialogue.ledger.append("system", `The language is now ${language}.`, "log");
}

export function followCaller(dialogue: Dialogue, text: string): void {
  const { languages, language: current } = dialogue.agent;
  if (languages.length < 2) return;
  const tags = languages.map(({ language }) => language);
  speakIn(dialogue, languageOf(text, tags, current));
}
