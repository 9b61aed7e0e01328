import { createHmac } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { defineAgent, ToolFailure } from "../../src/sdk/server/index.ts";
import { gate } from "../support/http-server.ts";

const SECRET = `whsec_${Buffer.from("a secret of some length").toString("base64")}`;
const ADDRESS = "https://desk.example/agent";
const BEARER = { authorization: `Bearer ${SECRET}` };

function desk(tool = {}, settings = {}) {
  const runs = [];
  const handler = (args) => `Run ${runs.push(args)}.`;
  const agent = defineAgent({ name: "Desk", prompt: "Help.", ...settings });
  agent.tool({ name: "book", description: "Books.", handler, ...tool });
  const handle = agent.fetchHandler({ secret: SECRET });
  const post = async (payload, headers = BEARER) => {
    const body = typeof payload === "string" ? payload : JSON.stringify(payload);
    const response = await handle(new Request(ADDRESS, { method: "POST", headers, body }));
    return { status: response.status, body: await response.json() };
  };
  return { agent, runs, post };
}

const call = (args = {}, fields = {}) =>
  JSON.stringify({ function: "book", call_id: "c1", argument: { parsed: [args] }, ...fields });

function signed(body, { at = new Date(), id = "m1" } = {}) {
  const signature = new Webhook(SECRET).sign(id, at, body);
  return { "webhook-id": id, "webhook-timestamp": `${Math.floor(at / 1000)}`, "webhook-signature": signature };
}

function silenceLog() {
  const log = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  return log;
}

test.each([
  ["a Standard Webhooks signature", signed(call())],
  [
    "SignalWire's signature",
    {
      "x-signalwire-signature": createHmac("sha1", SECRET)
        .update(ADDRESS + call())
        .digest("hex"),
    },
  ],
  ["the secret as a password", { authorization: `Basic ${btoa(`anyone:${SECRET}`)}` }],
])("a request with %s is run", async (_, headers) => {
  expect(await desk().post(call(), headers)).toEqual({ status: 200, body: { response: "Run 1." } });
});

test.each([
  ["no proof", {}],
  ["a wrong password", { authorization: `Basic ${btoa("anyone:guess")}` }],
  ["the signature of another body", signed(call({ seats: 9 }))],
  ["an old signature", signed(call(), { at: new Date(Date.now() - 600_000) })],
])("a request with %s is refused", async (_, headers) => {
  const { post, runs } = desk();
  expect((await post(call(), headers)).status).toBe(401);
  expect(runs).toEqual([]);
});

test("the document tells the secret only to a requester that has shown it", async () => {
  const { post } = desk();
  expect(JSON.stringify(await post("{}"))).toContain(SECRET.slice(0, 20));
  const { status, body } = await post("{}", signed("{}"));
  expect(status).toBe(200);
  expect(body.sections.main[1].ai.SWAIG.functions).toMatchObject([{ function: "book", web_hook_url: ADDRESS }]);
});

test("a repeated write runs once, also while it is running, and another key runs again", async () => {
  const release = gate();
  let runs = 0;
  const { post } = desk({ handler: () => release.opened.then(() => `Run ${++runs}.`) });
  const send = async (key) => (await post(call(), { ...BEARER, "idempotency-key": key })).body.response;
  const together = Promise.all([send("k1"), send("k1")]);
  release.open();
  expect([...(await together), await send("k1"), await send("k2")]).toEqual(["Run 1.", "Run 1.", "Run 1.", "Run 2."]);
});

test("a signed write that is sent again with another idempotency key does not run again", async () => {
  const { post, runs } = desk();
  for (const key of [{ "idempotency-key": "m1" }, {}, { "idempotency-key": "other" }])
    await post(call(), { ...signed(call()), ...key });
  expect(runs).toHaveLength(1);
});

test.each([
  ["zod", z.object({ guest: z.string(), seats: z.int().default(2) })],
  [
    "JSON Schema",
    {
      type: "object",
      properties: { guest: { type: "string" }, seats: { type: "integer", default: 2 } },
      required: ["guest"],
    },
  ],
])("%s checks the arguments and fills in defaults", async (_, parameters) => {
  const { post, runs } = desk({ parameters });
  expect((await post(call({ seats: "two" }))).body.error).toMatch(/guest: .*seats: /);
  await post(call({ guest: "Ida" }));
  expect(runs).toEqual([{ guest: "Ida", seats: 2 }]);
});

test("the model is told a ToolFailure's words, and not those of any other error", async () => {
  const log = silenceLog();
  const failing = (error) => desk({ handler: () => Promise.reject(error) }).post(call());
  expect((await failing(new ToolFailure("We are full."))).body).toEqual({ error: "We are full." });
  expect((await failing(new Error("password=hunter2"))).body.error).toMatch(/^book failed\. [^=]+$/);
  expect(String(log.mock.calls)).toContain("hunter2");
});

test("state may be partial, but a handler never sees a value of the wrong type", async () => {
  silenceLog();
  const { post, runs } = desk({}, { state: z.object({ seats: z.number(), guest: z.string() }) });
  await post(call({}, { global_data: { seats: 2 } }));
  expect((await post(call({}, { global_data: { seats: "2" } }))).body.error).toMatch(/failed/);
  expect(runs).toHaveLength(1);
});

test("a signature request gets the declarations that it names", async () => {
  const { agent, post } = desk();
  agent.tool({ name: "cancel", description: "Cancels.", handler: () => "" });
  const { body } = await post({ action: "get_signature", functions: ["cancel"] });
  expect(body).toMatchObject([{ function: "cancel", description: "Cancels.", parameters: { type: "object" } }]);
});

test.each([
  ["{", 400, /JSON object/],
  ["[]", 400, /JSON object/],
  ['{"action":"dance"}', 400, /get_signature/],
  ['{"function":"constructor"}', 404, /The tools are: book/],
])("the body %s is refused", async (body, status, error) => {
  expect(await desk().post(body)).toEqual({ status, body: { error: expect.stringMatching(error) } });
});

test("the Node listener refuses an oversized body, and goes on", async () => {
  const { url, close } = await desk().agent.listen({ port: 0, secret: SECRET });
  onTestFinished(close);
  const post = async (body) => (await fetch(url, { method: "POST", headers: BEARER, body })).status;
  expect(await post(" ".repeat(16 * 1024 * 1024 + 1))).toBe(413);
  expect(await post(call())).toBe(200);
});

test("mistakes in a definition are thrown where they are made", () => {
  const { agent } = desk();
  const tool = { name: "other", description: "Other.", handler: () => "" };
  expect(() => agent.tool({ ...tool, name: "book" })).toThrow(/Two tools/);
  expect(() => agent.tool({ ...tool, name: "book a table" })).toThrow(/cannot name a tool/);
  expect(() => agent.tool({ ...tool, parameters: { guest: z.string() } })).toThrow(/z\.object/);
  expect(() => agent.fetchHandler({ secret: "" })).toThrow(/CALLWRIGHT_AGENT_SECRET/);
});
