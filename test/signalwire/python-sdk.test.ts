import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { startScene } from "../support/gateway.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";
import { AGENT_PASSWORD, startPythonAgent } from "../support/signalwire.ts";
import { call, logOf, offered, promptOf } from "./scene.ts";

const fileOf = (name) => new URL(`./agents/${name}.py`, import.meta.url);
const TRIP = call("check_trip", { start: "harbour", end: "station" });

async function pythonScene(name, { env, agentEnv, ...options }) {
  const started = {};
  const scene = await startScene({
    env: { CALLWRIGHT_EGRESS_ALLOW: "127.0.0.1/32", ...env },
    async agent(backend) {
      started.python = await startPythonAgent(fileOf(name), { BACKEND: backend.url, ...agentEnv });
      return { swml_url: started.python.url };
    },
    ...options,
  });
  return { ...scene, ...started };
}

const summariesOf = (python) => [...python.printed().matchAll(/^summary=(.*)$/gm)].map(([, json]) => JSON.parse(json));

test("the dispatcher runs through `callwright chat URL`, and gets its summary before the command exits", async () => {
  const python = await startPythonAgent(fileOf("dispatcher"));
  const llm = await startScriptedLlm((_, index) =>
    [TRIP, call("quote"), { text: llm.lastToolResult() }, { text: '{"quoted": true}' }].at(index),
  );

  const { code, stdout, stderr } = await runCli(["chat", python.url], { env: llm.env, input: "Harbour to station?\n" });

  expect(code, stderr).toBe(0);
  expect(stdout).toContain("agent> The price is $38.40.");
  expect(stdout + stderr).not.toContain(AGENT_PASSWORD);
  expect(promptOf(llm.requests[0])).toContain("## Role\n\nYou dispatch vans.\n\n- Check the trip, then quote it.");
  await expect.poll(() => summariesOf(python)).toMatchObject([{ summary: { quoted: true } }]);
});

test("each conversation has tokens of its own, which outlive a restart and are never shown", async () => {
  const script = [TRIP, { text: "Served." }, call("quote"), { text: "No trip." }, call("quote"), { text: "Priced." }];
  const { chat, gateway, assistant, restart, llm, python } = await pythonScene("dispatcher", { script });
  await chat.say("Harbour to station.");
  const other = await gateway.startSession(assistant.id);

  expect((await other.say("How much?")).tool_calls[0].result).toBe("Check the trip first.");
  const resumed = (await restart()).chat;
  expect((await resumed.say("How much?")).tool_calls[0].result).toBe("The price is $38.40.");

  const record = await resumed.record();
  expect(record.tool_calls[1].attempts[0].request.url).toMatch(/__token=\[redacted\]$/);
  expect(JSON.stringify([record, llm.requests])).not.toContain(AGENT_PASSWORD);
  // The SDK does check: the same request without its token is refused.
  const { body } = record.tool_calls[1].attempts[0].request;
  const headers = { authorization: `Basic ${btoa(`agent:${AGENT_PASSWORD}`)}`, "content-type": "application/json" };
  const forged = await fetch(`${python.origin}/swaig/?__token=forged`, { method: "POST", headers, body });
  expect(await forged.text()).not.toContain("38.40");
});

test("an agent that checks signatures is served once the gateway has its key", async () => {
  const key = { SIGNALWIRE_SIGNING_KEY: "project-signing-key-0123" };
  const script = [TRIP, { text: "Served." }, { text: "All went well." }];
  const { chat, python } = await pythonScene("dispatcher", { script, env: key, agentEnv: key });

  expect((await chat.say("Harbour to station.")).tool_calls[0].result).toBe("The trip is served.");
  await chat.end();

  await expect.poll(() => summariesOf(python)).toHaveLength(1);
  expect(summariesOf(python)[0].report).toMatchObject({
    call_id: chat.id,
    global_data: { trip: ["harbour", "station"] },
    swaig_log: [{ command_name: "check_trip" }],
  });
  const unsigned = startScene({
    env: { CALLWRIGHT_EGRESS_ALLOW: python.origin },
    agent: () => ({ swml_url: python.url }),
  });
  await expect(unsigned).rejects.toThrow(/403.*SIGNALWIRE_SIGNING_KEY/);
});

test("gathering, steps and contexts decide what the model is told and offered", async () => {
  const { chat, llm } = await pythonScene("clinic", {
    script: [
      call("gather_submit", { answer: "Kim", confirmed_by_user: "true" }),
      { text: "How old are you?" },
      call("gather_submit", { answer: 40 }),
      call("balance"),
      call("book"),
      { text: "Booked. Anything else?" },
      call("change_context", { context: "billing" }),
      call("balance"),
      { text: "It is $20." },
    ],
  });

  await chat.say("Kim, yes.");
  const booking = await chat.say("Forty.");
  const billing = await chat.say("My bill.");

  expect(llm.requests.map((request) => offered(request).join())).toEqual([
    ...Array(3).fill("gather_submit"),
    ...Array(2).fill("book"),
    ...Array(2).fill("change_context"),
    ...Array(2).fill("balance"),
  ]);
  expect(promptOf(llm.requests[0])).toMatch(/for Elm Clinic\..*What is your name\?/s);
  expect(promptOf(llm.requests[3])).toContain("Book a visit for Kim.");
  expect(booking.tool_calls.slice(1)).toMatchObject([{ status: "rejected" }, { result: "Booked Kim, 41 next year." }]);
  expect(billing.tool_calls[1].result).toBe("It is $20.");
  expect(JSON.stringify(llm.requests.at(-1).messages)).not.toContain("Forty");
});

test("a function toggles others and shares its meta_data, and call verbs do not apply in a chat", async () => {
  const script = [call("sign_in"), call("refund"), { text: "Refunded." }, call("goodbye"), { text: "Bye." }];
  const { chat, llm } = await pythonScene("shop", { script });

  const { tool_calls } = await chat.say("A refund, please.");
  const last = await chat.say("That is all.");

  expect(chat.greeting).toBe("This call is recorded.");
  expect(offered(llm.requests[0]).sort()).toEqual(["check_time", "goodbye", "sign_in", "start_over", "stock"]);
  expect(offered(llm.requests[1]).sort()).toEqual(["check_time", "goodbye", "refund", "start_over", "stock"]);
  expect(tool_calls[1].result).toBe("Refunded to A-7.");
  expect(llm.requests[2].messages.at(-1).content).toContain("The text message was not sent.");
  expect(last).toMatchObject({ text: "Bye.", ended: true });
  expect(logOf(await chat.record())).toEqual(["record: not applicable on the channel chat."]);
});

test("a DataMap matches, requests, loops and falls back, and a native function needs no server", async () => {
  const items = ["Gift Card", "nuts & bolts", "glue"];
  const branches = ["North", "South", "West"].map((name, count) => ({ name, count }));
  const { chat, backend } = await pythonScene("shop", {
    script: [...items.map((item) => call("stock", { item })), call("check_time"), { text: "There." }],
    answer: ({ query }) => ({ json: query.item === "glue" ? { error: "down" } : { branches } }),
  });

  const { tool_calls } = await chat.say("What is in stock?");

  expect(tool_calls.map(({ result }) => result)).toEqual([
    "Gift cards are always in stock.",
    "nuts & bolts - North: 0. South: 1. ",
    "The stock list is down.",
    expect.stringMatching(/^It is \d\d:\d\d on .*US\/Central/),
  ]);
  expect(backend.requests[0]).toMatchObject({
    query: { item: "nuts & bolts" },
    headers: { "x-api-key": "stock-key-0123" },
  });
  expect(JSON.stringify(await chat.record())).not.toContain("stock-key-0123");
});

test("a transfer to a URL that holds the agent's own password works, and the password stays hidden", async () => {
  const script = [call("start_over"), { text: "Welcome back." }, call("sign_in"), { text: "Done." }];
  const { chat, restart } = await pythonScene("shop", { script });

  expect(await chat.say("Start over.")).toMatchObject({ text: "This call is recorded. Welcome back.", ended: false });
  const resumed = (await restart()).chat;
  expect((await resumed.say("Sign me in.")).tool_calls[0].result).toBe("Signed in.");
  expect(JSON.stringify(await resumed.record())).not.toContain(AGENT_PASSWORD);
});
