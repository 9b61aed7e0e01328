import { inPlainWords, tokensOf } from "../language/words.ts";

/** The transcriber gets some of an echo's words wrong. */
const SHARE_OF_ECHO = 0.6;

/**
 * How many words of a transcript's start are the agent's own, come back through a loudspeaker, and the rest of it.
 * A caller may well repeat a word or two, so it takes `shortestRun` in a row.
 */
export function splitEcho(text: string, spoken: string, shortestRun: number): { echoed: number; rest: string } {
  const tokens = tokensOf(text);
  const source = ` ${tokensOf(spoken)
    .map(({ word }) => word)
    .join(" ")} `;
  const echoed = new Set<number>();
  // An echo keeps the agent's order, so a phrase that comes a second time is the caller's.
  let position = 0;
  for (let from = 0; from + shortestRun <= tokens.length; from++) {
    const run = tokens.slice(from, from + shortestRun).map(({ word }) => word);
    const found = source.indexOf(` ${run.join(" ")} `, position);
    if (found < 0) continue;
    position = found + 1;
    for (const at of run.keys()) echoed.add(from + at);
  }
  const end = Math.max(-1, ...echoed) + 1;
  // "Not Tuesday at three" quotes the agent, and is the caller's.
  const isEcho = echoed.has(0) && echoed.size >= end * SHARE_OF_ECHO;
  return isEcho ? { echoed: end, rest: text.slice(tokens[end]?.start ?? text.length) } : { echoed: 0, rest: text };
}

export function isPartOf(text: string, spoken: string): boolean {
  return ` ${inPlainWords(spoken)} `.includes(` ${inPlainWords(text)} `);
}
