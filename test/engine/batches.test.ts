import { expect, test } from "vitest";
import { functionTool, objectSchema, startScene } from "../support/gateway.ts";
import { gate } from "../support/http-server.ts";

const batch = (...names) => ({ toolCalls: names.map((name) => ({ name })) });
const swaig = (backend, key, fields) => functionTool(backend, key, { config: { protocol: "swaig" }, ...fields });
const hangUp = (config) => ({ name: "hang_up", description: "Ends the call.", type: "end_call", config });

test.each(["write", "read"])("each %s of a batch sees the state that earlier ones left", async (risk_level) => {
  const { chat, llm } = await startScene({
    script: [batch("set_trip", "quote"), { text: "Ok." }],
    answer: ({ path, body }) => ({
      json:
        path === "/set_trip"
          ? { action: [{ set_global_data: { to: "the zoo" } }] }
          : { response: `Fare to ${body.global_data?.to}` },
    }),
    tools: (backend) => [swaig(backend, "set_trip", { risk_level }), swaig(backend, "quote", { risk_level })],
  });

  await chat.say("Go.");

  expect(llm.lastToolResult()).toBe("Fare to the zoo");
  expect(llm.requests).toHaveLength(2);
});

test("neighbouring reads run side by side, a write waits for them, and a later read waits for the write", async () => {
  const gates = { "/a": gate(), "/b": gate(), "/w": gate(), "/c": gate() };
  const read = { risk_level: "read" };
  const { chat, backend } = await startScene({
    script: [batch("a", "b", "w", "c"), { text: "Ok." }],
    answer: ({ path }) => gates[path].opened,
    tools: (backend) => [
      functionTool(backend, "a", read),
      functionTool(backend, "b", read),
      functionTool(backend, "w"),
      functionTool(backend, "c", read),
    ],
  });
  const paths = () => backend.requests.map(({ path }) => path).sort();

  const turn = chat.stream("Go.");
  await expect.poll(paths).toEqual(["/a", "/b"]);
  gates["/b"].open({ text: "b" });
  await chat.record();
  expect(paths()).toEqual(["/a", "/b"]);
  gates["/a"].open({ text: "a" });
  await expect.poll(paths).toEqual(["/a", "/b", "/w"]);
  gates["/w"].open({ text: "w" });
  gates["/c"].open({ text: "c" });

  const finished = (await turn.done).filter(({ type }) => type === "tool_finished");
  expect(finished.map(({ result }) => result)).toEqual(["a", "b", "w", "c"]);
  expect(backend.requests).toHaveLength(4);
});

test("two tacos are two calls, in one batch and in the next turn", async () => {
  const { chat, backend } = await startScene({
    script: [batch("add_taco", "add_taco"), { text: "Two." }, batch("add_taco"), { text: "Three." }],
    tools: (backend) => [functionTool(backend, "add_taco")],
  });
  await chat.say("Two tacos.");
  await chat.say("One more.");
  expect(new Set(backend.requests.map(({ headers }) => headers["idempotency-key"])).size).toBe(3);
});

test("end_call says its goodbye once, after the rest of its batch, and the session then refuses messages", async () => {
  const { chat, backend, gateway } = await startScene({
    script: [batch("hang_up", "log", "hang_up")],
    tools: (backend) => [hangUp({ message: "Goodbye!" }), functionTool(backend, "log", { reply: "none" })],
  });

  const events = await chat.stream("Bye.").done;

  expect(events.slice(-3)).toEqual([
    { type: "text", text: "Goodbye!" },
    { type: "turn_end", interrupted: false },
    { type: "session_end", reason: "agent_ended" },
  ]);
  expect(backend.requests).toHaveLength(1);
  const record = await chat.record();
  expect(record).toMatchObject({ status: "ended", end_reason: "agent_ended" });
  expect(record.tool_calls.map(({ status }) => status)).toEqual(["succeeded", "succeeded", "cancelled"]);
  expect((await gateway.request("POST", `/api/v1/sessions/${chat.id}/messages`, { text: "Hello?" })).status).toBe(409);
});

test("end_call with no message has the model say goodbye, unless it just did", async () => {
  const silent = await startScene({ script: [batch("hang_up"), { text: "Take care." }], tools: () => [hangUp()] });
  expect(await silent.chat.say("Bye.")).toMatchObject({ text: "Take care.", ended: true });

  const talkative = await startScene({ script: [{ text: "Bye now.", ...batch("hang_up") }], tools: () => [hangUp()] });
  expect(await talkative.chat.say("Bye.")).toMatchObject({ text: "Bye now.", ended: true });
  expect(talkative.llm.requests).toHaveLength(1);
});

test("a backend's 'say this, then end' takes no model turn", async () => {
  const { chat, llm } = await startScene({
    script: [batch("close")],
    answer: () => ({ json: { action: [{ say: "Your car is on its way." }, { hangup: true }] } }),
    tools: (backend) => [swaig(backend, "close")],
  });
  expect(await chat.say("Done.")).toMatchObject({ text: "Your car is on its way.", ended: true });
  expect(llm.requests).toHaveLength(1);
});

test("a flood of calls in one response is capped", async () => {
  const { chat, backend } = await startScene({
    script: [
      { toolCalls: Array.from({ length: 40 }, (_, n) => ({ name: "look", arguments: { n } })) },
      { text: "Ok." },
    ],
    tools: (backend) => [
      functionTool(backend, "look", { risk_level: "read", parameters_schema: objectSchema({ n: "integer" }) }),
    ],
  });
  const turn = await chat.say("Go.");
  expect(backend.requests).toHaveLength(32);
  expect(turn.tool_calls.filter(({ status }) => status === "rejected")).toHaveLength(8);
});
