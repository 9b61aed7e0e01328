import { expect, test } from "vitest";
import { functionTool, startScene } from "../support/gateway.ts";
import { gate } from "../support/http-server.ts";

const SESSIONS = 1000;
const AT_ONCE = 20;

test(`${SESSIONS} sessions, half of them ended mid-tool, leave no conversation, timer or socket behind`, {
  timeout: 300_000,
}, async () => {
  const arrivals = new Map();
  const { gateway, assistant, chat, llm, backend } = await startScene({
    script: ({ messages }) =>
      messages.at(-1).role === "user"
        ? { toolCall: { name: "look", arguments: { id: messages.at(-1).content } } }
        : { text: "Ok." },
    // A held request is never answered: only the end of its session can close it.
    answer: ({ body }) => (arrivals.has(body.arguments.id) ? arrivals.get(body.arguments.id).open() : { text: "ok" }),
    tools: (backend) => [
      functionTool(backend, "look", {
        risk_level: "read",
        messages: [{ type: "request_delayed", content: "Wait.", timing_milliseconds: 100_000 }],
        timeout_seconds: 120,
      }),
    ],
  });
  await chat.end();
  const conversations = [];
  const live = async (index) => {
    const session = await gateway.startSession(assistant.id);
    conversations.push(new WeakRef((await gateway.internals.sessions.get(session.id)).conversation));
    const events = await session.follow();
    if (index % 2 === 1) arrivals.set(session.id, gate());
    const turn = session.say(session.id);
    await (arrivals.get(session.id)?.opened ?? turn);
    await Promise.all([session.end(), turn, events.done]);
  };
  const count = (kind) => process.getActiveResourcesInfo().filter((name) => name === kind).length;
  const timersBefore = count("Timeout");

  for (let first = 0; first < SESSIONS; first += AT_ONCE)
    await Promise.all(Array.from({ length: AT_ONCE }, (_, n) => live(first + n)));

  expect(backend.requests).toHaveLength(SESSIONS);
  llm.requests.length = 0;
  await expect.poll(() => gateway.internals.sessions.liveCount).toBe(0);
  await expect.poll(() => count("Timeout")).toBeLessThanOrEqual(timersBefore + 2);
  // What remains is the pools' idle connections, which do not grow with the number of sessions.
  await expect.poll(() => count("TCPSocketWrap")).toBeLessThan(AT_ONCE * 12);
  const survivors = async () => {
    await new Promise(setImmediate);
    globalThis.gc();
    return conversations.filter((reference) => reference.deref()).length;
  };
  await expect.poll(survivors, { interval: 200 }).toBe(0);
});
