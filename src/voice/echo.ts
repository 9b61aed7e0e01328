import { inPlainWords, tokensOf } from "../language/words.ts";

/** The transcriber gets some of an echo's words wrong. */
const SHARE_OF_ECHO = 0.6;

/**
 * What is left of a transcript once the agent's own words, come back through a loudspeaker, are taken from its start.
 * A caller may well repeat a word or two, so it takes `shortestRun` in a row.
 */
export function withoutEcho(text: string, spoken: string, shortestRun: number): string {
  const tokens = tokensOf(text);
  const source = ` ${tokensOf(spoken)
    .map(({ word }) => word)
    .join(" ")} `;
  const echoed = new Set<number>();
  for (let from = 0; from + shortestRun <= tokens.length; from++) {
    const run = tokens.slice(from, from + shortestRun).map(({ word }) => word);
    if (source.includes(` ${run.join(" ")} `)) for (const at of run.keys()) echoed.add(from + at);
  }
  const end = Math.max(-1, ...echoed) + 1;
  // "No, not Tuesday at three" quotes the agent, and is the caller's.
  const isEcho = echoed.has(0) ? echoed.size >= end * SHARE_OF_ECHO : echoed.size >= Math.max(5, end - 1);
  return isEcho ? text.slice(tokens[end]?.start ?? text.length) : text;
}

/** Too short to tell yet: it may be the start of an echo. */
export function mayBeEcho(text: string, spoken: string): boolean {
  return ` ${inPlainWords(spoken)} `.includes(` ${inPlainWords(text)} `);
}
