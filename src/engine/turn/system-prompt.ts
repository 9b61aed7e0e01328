import { agentTime, describeStatus } from "../../definitions/hours/status.ts";
import { cachedByIdentity } from "../../lib/cached.ts";
import { type LocalTime, localTime } from "../../lib/local-time.ts";
import type { Agent } from "../agent.ts";
import type { Dialogue } from "../dialogue.ts";
import { flowInstructions } from "../flow/offer.ts";

/** A time that changed with each turn would spoil the provider's cache of all that follows it. */
const TIME_STANDS_MS = 15 * 60_000;
const GIVES_DATE =
  /\{\{-?[^{}]{0,40}\b(?:now|local\.(?:spoken_)?date)\b|\b(?:today is|today's date|current date)\b[^.\n]{0,20}(?:\{\{|\d)/i;
const GIVES_MEDIUM =
  /\b(?:aloud|out loud|text.to.speech|voice (?:agent|assistant|call|conversation)|(?:is|are|be) spoken)\b/i;
const SPEAKING =
  "This is a voice call, and your words are spoken aloud. Keep replies short, with no markup, lists or emoji.";
const TRANSCRIBED = "The caller's words come from a transcriber, which may mishear.";

const alreadyGiven = cachedByIdentity(({ system_prompt: prompt }: Agent["definition"]) => ({
  date: GIVES_DATE.test(prompt),
  medium: GIVES_MEDIUM.test(prompt),
}));

const timeSentence = cachedByIdentity(
  ({ spoken_date, date, time, time_zone }: LocalTime) =>
    `Today is ${spoken_date} (${date}), and the time is about ${time} (${time_zone}).`,
);

/** The agent's own prompt, its step's instructions, and what the gateway knows of the situation. */
export function systemPrompt(dialogue: Dialogue): string {
  const { instructions } = dialogue.ledger.state;
  const own = instructions?.replaces_prompt ? "" : dialogue.renderPrompt(dialogue.agent.prompt);
  return [own, instructions?.text, ...flowInstructions(dialogue), situation(dialogue)].filter(Boolean).join("\n\n");
}

function situation(dialogue: Dialogue): string {
  const { definition, languages, language } = dialogue.agent;
  const given = alreadyGiven(definition);
  const isReplaced = dialogue.ledger.state.instructions?.replaces_prompt;
  const tags = languages.length > 1 && languages.map((each) => each.language).join(", ");
  return [
    (isReplaced || !given.medium) &&
      dialogue.isVoice &&
      (dialogue.ports.speaker.call ? SPEAKING : `${SPEAKING} ${TRANSCRIBED}`),
    (isReplaced || !given.date) && presentTime(dialogue),
    definition.opening_hours && openingHours(dialogue),
    tags &&
      `The caller may speak any of ${tags}. Reply in ${language}, or in another of these if they use or ask for it.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function openingHours({ agent, ports }: Dialogue): string {
  const time = agentTime(agent.definition, ports.clock.now());
  return `Opening hours: ${time.opening_hours} ${describeStatus(time)}`;
}

function presentTime({ agent, ledger: { state }, ports }: Dialogue): string {
  const now = ports.clock.now();
  const zone = agent.definition.time_zone;
  const isCurrent = (ms: number): boolean =>
    now - ms < TIME_STANDS_MS && localTime(ms, zone).date === localTime(now, zone).date;
  if (state.prompt_time === undefined || !isCurrent(state.prompt_time)) state.prompt_time = now;
  return timeSentence(localTime(state.prompt_time, zone));
}
