import { expect, test } from "vitest";
import { storedText } from "../support/database.ts";
import { startGateway } from "../support/gateway.ts";
import { BILLING, CALLER, lineTool, startPhones, transferTool } from "./scene.ts";

test("binding contacts no carrier, hides the credentials, and outlives a restart", async () => {
  const { gateway, carrier, options } = await startPhones("twilio");
  const { id, answer_url } = carrier.number;
  const shown = await gateway.request("GET", `/api/v1/numbers/${id}`);
  await gateway.stop();
  const stored = [await storedText(gateway.dataDir)];

  const restarted = await startGateway({ ...options, dataDir: gateway.dataDir });
  await (await carrier.callIn({ answerUrl: answer_url.replace(gateway.url, restarted.url) })).hears("Depot here.");

  expect(carrier.requests).toEqual([]);
  for (const text of [shown.text, ...stored]) expect(text).not.toContain(carrier.dialect.credentials.auth_token);
});

test("behind a proxy, the signature is checked against the public URL", async () => {
  const { carrier, options, gateway } = await startPhones("twilio");
  await gateway.stop();
  const proxied = await startGateway({
    env: { ...options.env, CALLWRIGHT_PUBLIC_URL: "https://calls.example/cw" },
    dataDir: gateway.dataDir,
  });
  const [{ answer_url }] = await proxied.call("GET", "/api/v1/numbers");
  const direct = answer_url.replace("https://calls.example/cw", proxied.url);
  const post = async (signedUrl) => fetch(direct, await carrier.dialect.callback(signedUrl, carrier.newCall(), {}));

  expect((await post(direct)).status).toBe(403);
  expect(await (await post(answer_url)).text()).toContain('<Stream url="wss://calls.example/cw/carriers/');
});

test("every fault of a number is named at once, and a taken one is a conflict", async () => {
  const { gateway, assistant, carrier } = await startPhones("twilio");
  const bind = (fields) => gateway.request("POST", "/api/v1/numbers", fields);

  const { body } = await bind({
    number: "555-0100",
    carrier: "Twilio",
    assistant_id: "nobody",
    credentials: { account_sid: "AC1" },
  });
  const again = await bind({
    number: "+1 (415) 555-0100",
    carrier: "twilio",
    assistant_id: assistant.id,
    credentials: carrier.dialect.credentials,
  });

  expect(Object.keys(body.error.errors).sort()).toEqual(["assistant_id", "credentials.auth_token", "number"]);
  expect(again.status).toBe(409);
});

test("a number in use, and its assistant, cannot be deleted, and read-modify-write keeps its credentials", async () => {
  const { gateway, assistant, carrier, callIn, endsAs } = await startPhones("twilio");
  const path = `/api/v1/numbers/${carrier.number.id}`;
  await gateway.call("PATCH", path, { ...carrier.number, fallback_destination: BILLING });
  const call = await callIn();

  expect((await gateway.request("DELETE", path)).status).toBe(409);
  expect((await gateway.request("DELETE", `/api/v1/assistants/${assistant.id}`)).text).toContain(
    "the number +14155550100",
  );
  await call.hangUp();
  await endsAs("caller_ended");
  await gateway.call("DELETE", path);

  expect((await carrier.newCall().report(carrier.number.answer_url)).status).toBe(401);
});

test("publishing names what the number's carrier cannot do", async () => {
  const { gateway, assistant } = await startPhones("vobiz");
  const tools = [lineTool("sms"), lineTool("sip_request"), transferTool({ destinations: [{ queue: "sales" }] })];
  await gateway.call("PATCH", `/api/v1/assistants/${assistant.id}`, { tools });

  const { findings } = (await gateway.request("POST", `/api/v1/assistants/${assistant.id}/publish`)).body;

  expect(findings.map(({ message }) => message).join()).toMatch(
    /cannot send a text.*no SIP requests.*cannot transfer to a queue/,
  );
});

test("a withheld number is absent", async () => {
  const { carrier, record } = await startPhones("twilio");
  await carrier.callIn({ from: "+266696687" });
  expect((await record()).caller).toEqual({});
});

test("a call ends with a goodbye when the number's time is up", async () => {
  const { carrier, endsAs } = await startPhones("twilio", {
    number: { limits: { max_call_seconds: 1 } },
    settings: { lines: { goodbye: "Time is up." } },
  });
  const call = await carrier.callIn();
  await call.ends();
  await endsAs("max_duration");
  expect(call.heard()).toBe("Depot here. Time is up.");
});

test("a call that its start webhook declines, with no fallback, is hung up on", async () => {
  const agent = (backend) => ({ name: "Depot", system_prompt: "Help.", start_webhook: { url: backend.url } });
  const { carrier, gateway } = await startPhones("twilio", { agent, answer: () => ({ json: { decline: true } }) });
  expect((await carrier.callIn()).isOver).toBe(true);
  expect(await gateway.call("GET", "/api/v1/numbers")).toMatchObject([{ active_calls: 0 }]);
});

test.each([
  ["+19005550199", undefined, 403],
  ["+881621234567", undefined, 403],
  ["+19005550199", ["+1"], 403],
  ["+19005550199", ["+1900555"], 201],
  ["+447400123456", undefined, 201],
  ["+447400123456", ["+1"], 403],
  ["+14155550111<+14155550122", undefined, 422],
])("a call to %s, with the allowed destinations %j, answers %i", async (to, allowed_destinations, status) => {
  const { callOut, carrier } = await startPhones("plivo", { number: { limits: { allowed_destinations } } });
  expect([(await callOut({ to })).status, carrier.requests.length]).toEqual([status, Number(status === 201)]);
});

test("calls past the number's limit are refused, and a retry under one key rings once, also after a restart", async () => {
  const { gateway, assistant, carrier, callOut, options } = await startPhones("twilio", {
    number: { limits: { max_concurrent_calls: 1 } },
  });
  const once = (api = gateway) =>
    api.call(
      "POST",
      "/api/v1/calls",
      { assistant_id: assistant.id, to: CALLER },
      { headers: { "idempotency-key": "order-9" } },
    );

  const [first, second] = await Promise.all([once(), once()]);

  expect([second, (await callOut()).status, carrier.placed.length]).toEqual([first, 429, 1]);
  await gateway.stopInOrder();
  expect([await once(await startGateway({ ...options, dataDir: gateway.dataDir })), carrier.placed.length]).toEqual([
    first,
    1,
  ]);
});

test("the do-not-call list binds calls, texts and transfers, until a number is taken off it", async () => {
  const script = [
    { toolCalls: [{ name: "sms", arguments: { message: "Hi." } }, { name: "transfer_call" }] },
    { text: "I cannot." },
  ];
  const { gateway, carrier, callIn, callOut, record } = await startPhones("twilio", {
    script,
    tools: [lineTool("sms"), transferTool()],
  });
  await gateway.call("POST", "/api/v1/do-not-call", { numbers: ["+1 415 555 0111", BILLING] });
  const call = await callIn();

  call.speak("do both");
  await call.hears("I cannot.");

  expect((await record()).tool_calls.map(({ result }) => JSON.parse(result).error.code)).toEqual([
    "do_not_call",
    "do_not_call",
  ]);
  expect((await callOut()).body.error.type).toBe("do_not_call");
  expect(carrier.requests).toEqual([]);
  const page = (await gateway.request("GET", "/api/v1/do-not-call?limit=1")).body;
  expect(await gateway.call("GET", `/api/v1/do-not-call?cursor=${page.next_cursor}`)).toMatchObject([
    { number: CALLER },
  ]);
  await gateway.call("DELETE", `/api/v1/do-not-call/${CALLER}`);
  expect((await callOut()).status).toBe(201);
});

test("stopping the gateway hangs its calls up", async () => {
  const { callIn, gateway, carrier } = await startPhones("twilio");
  await callIn();
  await gateway.stopInOrder();
  expect(carrier.requests.map(({ text }) => text)).toEqual(["Status=completed"]);
});
