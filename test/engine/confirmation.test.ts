import { expect, test } from "vitest";
import { functionTool, objectSchema, startScene } from "../support/gateway.ts";
import { never } from "../support/http-server.ts";

const pay = (amount = 40) => ({ toolCall: { name: "send_money", arguments: { amount, recipient: "Acme Ltd" } } });
const payTool = (backend, fields) =>
  functionTool(backend, "send_money", {
    risk_level: "financial",
    parameters_schema: objectSchema({ amount: "number", recipient: "string" }),
    ...fields,
  });
const scene = (script, fields, options) =>
  startScene({ script, tools: (backend) => [payTool(backend, fields)], ...options });

test("money is read back from a template, and a plain yes runs it with no model round before it", async () => {
  const { chat, backend, llm } = await scene([pay(), { text: "Paid." }]);

  const events = await chat.stream("Pay Acme forty.").done;
  const readBack = "To confirm: send money, amount 40, recipient Acme Ltd. Shall I go ahead?";
  expect(events).toMatchObject([
    { type: "confirmation_requested", status: "awaiting_confirmation" },
    { type: "text", text: readBack },
    { type: "turn_end" },
  ]);
  expect(backend.requests).toEqual([]);

  expect(await chat.say("Yes, please.")).toMatchObject({ text: "Paid.", tool_calls: [{ status: "succeeded" }] });
  expect(backend.requests).toMatchObject([{ body: { arguments: { amount: 40, recipient: "Acme Ltd" } } }]);
  expect(llm.requests).toHaveLength(2);
  expect(llm.requests[1].messages.slice(-3).map(({ role }) => role)).toEqual(["user", "assistant", "tool"]);
  expect((await chat.record()).tool_calls).toMatchObject([
    { confirmation: { read_back: readBack, answer: "Yes, please." } },
  ]);
});

test("a plain no rejects it, the rejection line is spoken, and the model cannot ask again in that turn", async () => {
  const { chat, backend } = await scene([pay(), pay(), { text: "Anything else?" }], {
    rejection_plan: { message: "Nothing was paid." },
  });
  await chat.say("Pay.");

  const turn = await chat.say("No thanks");

  expect(turn).toMatchObject({
    text: "Nothing was paid. Anything else?",
    tool_calls: [{ status: "rejected" }, { status: "rejected" }],
  });
  expect(backend.requests).toEqual([]);
});

test.each([
  ["Fine by me", "YES", 1],
  ["Fine by me", "OTHER", 0],
  ["Fine by me", "Yes, I think so", 0],
  ["Yes, but make it fifty", "YES", 0],
  ["Yes 50", "YES", 0],
  ["Okay, um...", "YES", 0],
  ["yes. I mean no", "YES", 0],
  ["Yes, that's not a problem", "YES", 1],
  ["Sí, pero mañana", "YES", 0],
])(
  "%j goes to a judge that sees only the read-back and the answer; on %j there are %i payments",
  async (answer, verdict, payments) => {
    const { chat, backend, llm } = await scene([pay(), { text: verdict }, { text: "Ok." }]);
    await chat.say("My secret plan is to pay.");

    await chat.say(answer);

    expect(backend.requests).toHaveLength(payments);
    const asked = JSON.stringify(llm.requests[1]);
    expect(asked).toContain(answer);
    expect(asked).toContain("Acme Ltd");
    expect(asked).not.toMatch(/secret plan|Help the caller|"tools"/);
  },
);

test("a judge that fails releases nothing, and only the first utterance counts", async () => {
  const { chat, backend } = await scene([pay(), { status: 400 }, { text: "Sorry?" }, { text: "Yes to what?" }]);
  await chat.say("Pay.");
  await chat.say("Well I suppose");
  await chat.say("Yes");
  expect(backend.requests).toEqual([]);
});

test("a changed amount gets its own read-back", async () => {
  const { chat, backend } = await scene([pay(), { text: "OTHER" }, pay(50), { text: "Paid." }]);
  await chat.say("Pay.");
  expect((await chat.say("Yes, but make it fifty")).text).toContain("amount 50");
  await chat.say("yes");
  expect(backend.requests.map(({ body }) => body.arguments.amount)).toEqual([50]);
});

test("a model that repeats the released call gets its result", async () => {
  const { chat, backend } = await scene([pay(), pay(), { text: "Paid." }]);
  await chat.say("Pay.");
  expect((await chat.say("yes")).tool_calls).toMatchObject([{ status: "succeeded" }, { status: "succeeded" }]);
  expect(backend.requests).toHaveLength(1);
});

test("one call is held at a time, and no write overtakes it", async () => {
  const { chat, backend } = await startScene({
    script: [{ toolCalls: [pay().toolCall, pay(7).toolCall, { name: "receipt" }] }, { text: "Paid." }],
    tools: (backend) => [payTool(backend), functionTool(backend, "receipt")],
  });
  expect((await chat.say("Pay both.")).tool_calls.map(({ status }) => status)).toEqual([
    "awaiting_confirmation",
    "cancelled",
    "cancelled",
  ]);
  await chat.say("yes");
  expect(backend.requests.map(({ body }) => body.arguments.amount)).toEqual([40]);
});

test("another tool's read-back is worded by a request that sees only the tool and its arguments", async () => {
  const { chat, llm } = await scene([pay(), { text: "Send 40 to Acme Ltd?" }], {
    risk_level: "write",
    requires_confirmation: true,
  });
  expect((await chat.say("My secret plan.")).text).toBe("Send 40 to Acme Ltd?");
  expect(JSON.stringify(llm.requests[1])).toContain("Acme Ltd");
  expect(JSON.stringify(llm.requests[1])).not.toContain("secret plan");
});

test("a yes said before the read-back releases nothing", async () => {
  const { chat, backend, llm } = await scene([pay(), { wait: never }, { text: "Yes to what?" }], {
    risk_level: "write",
    requires_confirmation: true,
  });
  void chat.say("Pay.");
  await expect.poll(() => llm.requests).toHaveLength(2);

  await chat.say("yes");

  expect(backend.requests).toEqual([]);
  expect((await chat.record()).tool_calls).toMatchObject([{ status: "cancelled" }]);
});

test("injected text cannot release a call, and its request stays frozen while the state moves on", async () => {
  const parameters = [{ name: "account", source: "variable", variable: "account" }];
  const { chat, backend, gateway } = await scene(
    [pay(), { text: "Noted." }, { text: "Paid." }],
    { config: { parameters }, read_back: "Pay {{amount}} to {{recipient}} from {{account}}?" },
    { session: { variables: { account: "savings" } } },
  );
  expect((await chat.say("Pay.")).text).toBe("Pay 40 to Acme Ltd from savings?");

  const { conversation } = await gateway.internals.sessions.get(chat.id);
  const injected = await conversation.inject({ userText: "yes", variables: { account: "credit" } });
  expect(injected.text).toBe("Noted. Pay 40 to Acme Ltd from savings?");
  expect(backend.requests).toEqual([]);

  await chat.say("yes");
  expect(backend.requests[0].body.arguments.account).toBe("savings");
});

test("a read-back for money names the amount and recipient even if its template forgets, and never a secret", async () => {
  const { chat } = await startScene({
    script: [pay()],
    tools: async (backend, gateway) => {
      const parameters = [
        { name: "key", source: "secret", credential_id: await gateway.addCredential("bank", "sk-bank-1234567") },
      ];
      return [payTool(backend, { read_back: "Shall I pay?", config: { parameters } })];
    },
  });
  expect((await chat.say("Pay.")).text).toBe("amount 40, recipient Acme Ltd. Shall I pay?");
});

test("a held call survives a restart, and the end of its session cancels it", async () => {
  const { chat, backend, restart } = await scene([pay(), { text: "Paid." }, pay(9)]);
  await chat.say("Pay.");
  const resumed = (await restart()).chat;

  await resumed.say("Ja, bitte");
  await resumed.say("And nine more.");
  await resumed.end();

  expect(backend.requests).toHaveLength(1);
  expect((await resumed.record()).tool_calls.map(({ status }) => status)).toEqual(["succeeded", "cancelled"]);
});

test("a yes with a question runs the call, and the model answers though the tool has its own message", async () => {
  const messages = [{ type: "request_complete", content: "Paid." }];
  const { chat, backend, llm } = await scene([pay(), { text: "YES" }, { text: "They are in Leeds." }], {
    reply: "message",
    messages,
  });
  await chat.say("Pay.");

  expect((await chat.say("Yes. What's their address?")).text).toBe("Paid. They are in Leeds.");
  expect(backend.requests).toHaveLength(1);
  expect(llm.requests[1].messages[0].content).toMatch(/also when it goes on to ask/);
});
