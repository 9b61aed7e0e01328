import type { Host } from "../app.ts";

const counted = (count: number, one: string, many: string): string[] =>
  count === 0 ? [] : [`${count} ${count === 1 ? one : many}`];

/** What a stop that begins now has to wait for, as a sentence. Undefined if there is nothing. */
export function stopNotice(host: Host, isHurried: boolean): string | undefined {
  const sessions = host.gateways().flatMap((gateway) => gateway.sessions.inMemory);
  const calls = sessions.filter(({ isOnCall }) => isOnCall).length;
  const turns = sessions.filter(({ isOnCall, conversation }) => !isOnCall && !conversation.isAtRest).length;
  const awaited = [
    ...counted(calls, "voice call", "voice calls").map((what) =>
      isHurried ? `the agent has said goodbye on ${what}` : `${what} ${calls === 1 ? "has" : "have"} ended`,
    ),
    ...counted(turns, "reply or tool call has", "replies or tool calls have").map((what) => `${what} finished`),
  ];
  if (awaited.length === 0) return undefined;
  const onSignal = calls > 0 ? "Another signal has the agent say goodbye." : "Two more signals stop it at once.";
  return `Stopping once ${awaited.join(" and ")}. ${isHurried ? "Ctrl-C again stops at once." : onSignal}`;
}
