import { expect, test } from "vitest";
import { DIALECTS } from "../../support/carriers/dialects.ts";
import { startFakeCarrier } from "../../support/carriers/fake-carrier.ts";
import { startGateway } from "../../support/gateway.ts";
import { startHttpServer } from "../../support/http-server.ts";
import { startFakeDeepgram } from "../../support/providers/fake-deepgram.ts";
import { startScriptedLlm } from "../../support/scripted-llm.ts";
import { voiceAgent } from "../../workspaces/scene.ts";
import { openDashboard } from "../harness.ts";

const NUMBER = "+14155550100";

/** A gateway that believes its loopback address to be its public one. */
async function startReachable(env) {
  const gateway = await startGateway({ env });
  const agent = await gateway.parseAgentDocument(voiceAgent());
  return { gateway, agent, bePublic: () => Object.assign(gateway.internals.settings, { publicUrl: gateway.url }) };
}

test("a number that rings elsewhere is added, checked, set at Twilio and tried, and kept while a campaign runs", async () => {
  const [llm, deepgram, carrier] = await Promise.all([
    startScriptedLlm([]),
    startFakeDeepgram(),
    startFakeCarrier("twilio"),
  ]);
  const owned = { sid: "PN1", phone_number: NUMBER, voice_url: "https://voice.example/inbound?key=theirs" };
  const twilio = await startHttpServer(async ({ method, url, path, query, headers: { authorization }, text }) => {
    const reply = await fetch(carrier.env.TWILIO_BASE_URL + url, {
      method,
      headers: { authorization },
      body: text || undefined,
    });
    if (reply.status === 401 || !path.includes("/AC0123/IncomingPhoneNumbers"))
      return { status: reply.status, json: await reply.json() };
    if (method === "GET") return { json: { incoming_phone_numbers: query.PhoneNumber === NUMBER ? [owned] : [] } };
    const { VoiceUrl, StatusCallback } = Object.fromEntries(new URLSearchParams(text));
    return path.endsWith("/PN1.json")
      ? { json: Object.assign(owned, { voice_url: VoiceUrl, status_callback: StatusCallback }) }
      : { status: 404 };
  });
  const { gateway, agent, bePublic } = await startReachable({
    ...llm.env,
    ...deepgram.env,
    TWILIO_BASE_URL: twilio.url,
  });
  const { tab, visit, press, sees, dialog, expectAccessible } = await openDashboard(gateway);
  const { account_sid, auth_token } = carrier.dialect.credentials;
  const giveCredentials = async (token) => {
    await dialog.field("Account SID").fill(account_sid);
    await dialog.field("Auth token").fill(token);
  };

  await visit("/numbers");
  await press("Add a number");
  await dialog.field("Carrier").selectOption("Vonage");
  expect(await dialog.field("Private key").getAttribute("type")).toBe("password");
  await dialog.field("Carrier").selectOption("Twilio");
  await dialog.field("Phone number").fill("+1 (415) 555-0100");
  await giveCredentials("a-mistyped-token");
  await expectAccessible("a number's form");
  await dialog.press("Add");
  await sees("Twilio answered 401");
  await press("Change the credentials");
  await giveCredentials(auth_token);
  await dialog.press("Save");
  await sees("Twilio sends its calls to voice.example.");
  await sees("A call comes in");
  const [{ id }] = await gateway.call("GET", "/api/v1/numbers");
  expect((await gateway.request("POST", `/api/v1/numbers/${id}/point`)).status).toBe(409);

  bePublic();
  await press("Check again");
  await press("Set it up for me");
  await dialog.press("Set up");
  await sees("Twilio sends its calls here.");
  expect(await tab.getByRole("img", { name: "Done", exact: true }).count()).toBe(4);
  await expectAccessible("a number");
  carrier.number = { number: NUMBER, answer_url: owned.voice_url, status_url: owned.status_callback };
  const inbound = await carrier.callIn();
  await inbound.hears("Depot here.");
  await inbound.hangUp();
  await sees("The latest phone call to Depot");

  await press("Ring my phone");
  await dialog.field("Your phone number").fill("+1 415 555 0111");
  await dialog.press("Ring me");
  const outbound = await (await carrier.nextPlaced()).ask();
  expect(outbound).toMatchObject({ to: "+14155550111", from: NUMBER });
  await outbound.hears("Depot here.");
  await outbound.hangUp();
  await sees("The test is over");

  const days = [["sun", "mon", "tue", "wed", "thu", "fri", "sat"][(new Date().getUTCDay() + 3) % 7]];
  const fields = { name: "Reminders", assistant_id: agent.id, time_zone: "UTC", calling_hours: { days } };
  const campaign = `/api/v1/campaigns/${(await gateway.call("POST", "/api/v1/campaigns", fields)).id}`;
  await gateway.call("POST", `${campaign}/contacts`, "phone\n+14155550201");
  await gateway.call("POST", `${campaign}/start`);
  expect((await gateway.request("DELETE", `/api/v1/numbers/${id}`)).body.error.message).toContain("Reminders");
  await press(`Remove ${NUMBER}`);
  await dialog.follow("Reminders");
  await press("Pause");
  await sees("It is paused");
  await visit(`/numbers/${id}`);
  await press(`Remove ${NUMBER}`);
  await dialog.sees("Depot stops answering it");
  await dialog.press("Remove");
  await sees("No numbers yet");
  await visit(campaign.replace("/api/v1", ""));
  await sees("The agent has no number to ring from.");
  await tab.getByRole("link", { name: "Add a number" }).click();
  await expect.poll(() => dialog.field("Agent").inputValue()).toBe(agent.id);
  await dialog.press("Cancel");
  await tab.getByRole("dialog").waitFor({ state: "detached" });
}, 120_000);

test("a Plivo number gets an application of its own", async () => {
  const { credentials } = DIALECTS.plivo;
  const account = `/v1/Account/${credentials.auth_id}/`;
  const resources = { "": {}, "Number/14155550100/": { application: null } };
  const plivo = await startHttpServer(({ method, path, body }) => {
    const name = path.replace(account, "");
    if (method === "GET") return resources[name] ? { json: resources[name] } : { status: 404 };
    if (name === "Application/") resources["Application/77/"] = body;
    else resources[name].application = `${account}Application/${body.app_id}/`;
    return { json: { app_id: "77" } };
  });
  const { gateway, agent, bePublic } = await startReachable({ PLIVO_BASE_URL: plivo.url });
  bePublic();
  const number = await gateway.call("POST", "/api/v1/numbers", {
    number: NUMBER,
    carrier: "plivo",
    assistant_id: agent.id,
    credentials,
  });
  const pointing = async () => (await gateway.call("POST", `/api/v1/numbers/${number.id}/test`)).pointing.status;

  expect(await pointing()).toBe("failed");
  // This gateway has no key for a model or a voice.
  expect((await gateway.call("POST", `/api/v1/numbers/${number.id}/test`)).agent.status).toBe("failed");
  await gateway.call("POST", `/api/v1/numbers/${number.id}/point`);
  expect(await pointing()).toBe("passed");
  expect(resources["Application/77/"]).toMatchObject({ answer_url: number.answer_url, hangup_url: number.status_url });
});

test("a Vonage key that has lost its line breaks in a masked field is taken", async () => {
  const { gateway, agent } = await startReachable();
  const { private_key, ...rest } = DIALECTS.vonage.credentials;
  const credentials = { ...rest, private_key: private_key.replaceAll("\n", " ") };
  const reply = await gateway.request("POST", "/api/v1/numbers", {
    number: NUMBER,
    carrier: "vonage",
    assistant_id: agent.id,
    credentials,
  });
  expect(reply.status, reply.text).toBe(201);
});
