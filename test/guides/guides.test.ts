import { expect, test, vi } from "vitest";
import { startFakeCarrier } from "../support/carriers/fake-carrier.ts";
import { connect } from "../support/client.ts";
import { startHttpServer } from "../support/http-server.ts";
import { freePort } from "../support/postgres-server.ts";
import { startFakeDeepgram } from "../support/providers/fake-deepgram.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";
import { startReader } from "./reader.ts";

// Each guide starts the command several times.
vi.setConfig({ testTimeout: 240_000 });

const ORDER = { number: "4417" };
const ANSWERS = [
  // First, since a fake caller can speak so soon that the gateway joins these words to their last.
  [/a person/, { toolCall: { name: "transfer", arguments: {} } }],
  [/^where is/i, { toolCall: { name: "find_order", arguments: ORDER } }],
  [/cancel it/, { toolCall: { name: "cancel_order", arguments: ORDER } }],
  [/packing/, { text: "Your desk lamp is being packed." }],
  [/cancelled/, { text: "Order 4417 is cancelled." }],
  [/Shipped on Monday/, { text: "It was shipped on Monday." }],
];

/** It answers the last message, so a backend's wrong reply shows in the conversation. */
function startModel() {
  return startScriptedLlm(
    ({ messages }) => ANSWERS.find(([cue]) => cue.test(messages.at(-1).content))?.[1] ?? { text: "Pardon?" },
  );
}

test("the guide to a first agent works as it is written", async () => {
  const llm = await startModel();
  const reader = await startReader({ env: llm.env, own: { 3000: `${await freePort()}` } });

  await reader.follow("first-agent.md");

  expect((await fetch(`${reader.gatewayUrl}/readyz`)).status).toBe(200);
});

test("the guide to a phone number works as it is written", async () => {
  const [llm, twilio] = await Promise.all([startModel(), startFakeCarrier("twilio")]);
  // The doctor plays real speech, which the fake cannot understand.
  const deepgram = await startFakeDeepgram({ onAudio: (socket) => twilio.calls.length > 0 || socket.final("Hello") });
  const { account_sid, auth_token } = twilio.dialect.credentials;
  const own = { YOUR_ACCOUNT_SID: account_sid, YOUR_AUTH_TOKEN: auth_token };
  const reader = await startReader({
    env: { ...llm.env, ...deepgram.env, ...twilio.env },
    own: { 3000: `${await freePort()}`, ...own },
  });
  await reader.follow("first-agent.md", { only: ({ file, heading }) => file || heading === "1. Start a backend" });

  await reader.follow("phone-number.md", {
    async ring(lines) {
      const { ANSWER_URL, STATUS_URL } = reader.values;
      twilio.number = { number: "+14155550100", answer_url: ANSWER_URL, status_url: STATUS_URL };
      const gateway = connect(reader.gatewayUrl, /CALLWRIGHT_API_KEY=(\w+)/.exec(reader.read("settings.sh"))[1]);
      const sessions = () => gateway.call("GET", "/api/v1/sessions");
      const lastLine = async () => (await gateway.session((await sessions())[0].id).record()).transcript.at(-1);
      const call = await twilio.callIn();
      for (const [speaker, words] of lines) {
        if (speaker === "agent") await call.hears(words);
        else {
          // A line gets its timings once its turn is over. Sooner, the caller would interrupt.
          await expect.poll(lastLine).toHaveProperty("timings");
          call.speak(words);
        }
      }
      await call.ringsFor("+14155550122");
      await call.answerTransfer();
      await expect.poll(sessions).toMatchObject([{ status: "ended" }]);
    },
  });

  expect(twilio.calls).toHaveLength(1);
});

test.each([
  {
    platform: "Vapi",
    other: "From Retell",
    request: {
      message: { type: "tool-calls", toolCallList: [{ function: { name: "find_order", arguments: ORDER } }] },
    },
    answer: ({ message }) => ({
      json: { results: [{ toolCallId: message.toolCallList[0].id, result: "Shipped on Monday." }] },
    }),
  },
  {
    platform: "Retell",
    other: "From Vapi",
    request: { name: "find_order", args: ORDER },
    answer: () => ({ text: "Shipped on Monday." }),
  },
])("the guide to production works as it is written, from $platform", async ({ other, request, answer }) => {
  const [llm, deepgram] = await Promise.all([startModel(), startFakeDeepgram()]);
  const backend = await startHttpServer(({ body }) => answer(body));
  const reader = await startReader({
    env: { ...llm.env, ...deepgram.env, CALLWRIGHT_EGRESS_ALLOW: backend.url },
    own: { "https://shop.example.com": backend.url },
  });

  await reader.follow("from-vapi-or-retell.md", { only: ({ heading }) => heading !== other });

  const gateway = connect(reader.gatewayUrl, /CALLWRIGHT_API_KEY=(\w+)/.exec(reader.read("production.sh"))[1]);
  const [assistant] = await gateway.call("GET", "/api/v1/assistants");
  const chat = await gateway.startSession(assistant.id);
  expect((await chat.say("Where is order 4417?")).text).toBe("It was shipped on Monday.");
  const asBefore = { headers: { authorization: "Bearer sample-shop-token" }, body: request };
  expect(backend.requests).toMatchObject([asBefore, asBefore]);
  expect(reader.read("agents/desk.yaml")).not.toContain("sample-shop-token");
});
