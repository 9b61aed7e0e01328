import { expect, test } from "vitest";
import { functionTool, startScene } from "../support/gateway.ts";

test("a write that timed out is counted and found as unknown, and a read that timed out is not", async () => {
  const { gateway, assistant, chat } = await startScene({
    script: ({ messages }) =>
      messages.at(-1).role === "user" ? { toolCall: { name: messages.at(-1).content } } : { text: "No answer." },
    answer: () => new Promise(() => {}),
    env: { CALLWRIGHT_LOG_LEVEL: "silent" },
    tools: (backend) => [
      functionTool(backend, "book", { timeout_seconds: 1 }),
      functionTool(backend, "find", { timeout_seconds: 1, risk_level: "read" }),
    ],
  });
  const other = await gateway.startSession(assistant.id);
  await Promise.all([chat.say("book"), other.say("find")]);
  const get = (path) => gateway.call("GET", `/api/v1/${path}`);

  expect(await get("tool-calls?status=unknown")).toMatchObject([{ name: "book", status: "timed_out" }]);
  expect(await get("tool-calls?status=timed_out")).toHaveLength(2);
  expect(await get("tool-calls?status=failed")).toEqual([]);
  expect(await get("sessions?tool_status=unknown")).toMatchObject([{ id: chat.id }]);
  expect(await get("tool-calls/stats")).toMatchObject({
    count: 2,
    by_status: { timed_out: 2 },
    unknown_writes: 1,
    tools: [
      { name: "book", unknown_writes: 1 },
      { name: "find", unknown_writes: 0 },
    ],
  });
});
