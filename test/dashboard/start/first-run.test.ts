import { expect, onTestFinished, test, vi } from "vitest";
import { startFakeCarrier } from "../../support/carriers/fake-carrier.ts";
import { storedText } from "../../support/database.ts";
import { startGateway, temporaryDirectory } from "../../support/gateway.ts";
import { startHttpServer } from "../../support/http-server.ts";
import { addWorkspace } from "../../support/people.ts";
import { startFakeDeepgram } from "../../support/providers/fake-deepgram.ts";
import { startScriptedLlm } from "../../support/scripted-llm.ts";
import { obedient, openDashboard } from "../harness.ts";

const WRONG_KEY = "wrong-key-0123456789abcdef";

/** A gateway with no key and no local model, and services on loopback whose keys can be pasted. */
async function startBare(env = {}) {
  const [llm, deepgram, carrier, hub] = await Promise.all([
    startScriptedLlm(obedient, { provider: "groq" }),
    startFakeDeepgram({ key: "deepgram-key-0123456789" }),
    startFakeCarrier("twilio"),
    startHttpServer(() => ({ status: 404 })),
  ]);
  vi.stubEnv("HF_ENDPOINT", hub.url);
  onTestFinished(() => vi.unstubAllEnvs());
  const options = {
    env: { ...carrier.env, CALLWRIGHT_MODEL_DIR: temporaryDirectory(), ...env },
    allow: [llm.url, deepgram.url],
  };
  return { llm, deepgram, carrier, hub, options, gateway: await startGateway(options) };
}

const standings = async (client) =>
  Object.fromEntries((await client.call("GET", "/api/v1/setup")).steps.map(({ name, status }) => [name, status]));

test("the checklist leads from no keys to a first phone call, and then steps aside", async () => {
  const { llm, deepgram, carrier, hub, gateway } = await startBare();
  const { tab, visit, sees, press, follow, dialog, tester, say, expectAccessible } = await openDashboard(gateway);
  const step = (title) => tab.getByRole("listitem").filter({ has: tab.getByRole("heading", { name: title }) });
  const stands = (title, status) => step(title).getByRole("img", { name: status }).waitFor();
  const paste = async (key, url) => {
    await dialog.field("API key").fill(key);
    await dialog.field("Base URL").fill(url);
    await dialog.press("Check and save");
  };

  await visit("/");
  await sees("0 of 8 done");
  await press("New agent");
  await tab.getByRole("button", { name: "Receptionist" }).click();
  await tab.getByRole("heading", { name: "Receptionist" }).waitFor();
  await visit("/start");
  await follow("Talk to it");
  await tester.sees("how can I help?");
  await say("Hello");
  await expect.poll(() => hub.requests.length).toBeGreaterThan(0);
  await tester.sees(/local model/i);

  await visit("/start");
  await stands("test conversation", "Not working");
  await step("a model").getByRole("button", { name: "Add a key" }).click();
  await tab.getByRole("button", { name: "Groq" }).click();
  await paste(WRONG_KEY, llm.url);
  await dialog.sees("nothing was saved");
  await dialog.sees(/the API key/);
  await expectAccessible("a refused key");
  expect((await gateway.call("GET", "/api/v1/workspace")).provider_keys).toEqual({});
  await paste(` ${llm.env.GROQ_API_KEY} `, llm.url);
  await dialog.press("Done");
  await stands("a model", "Done");
  await step("speech").getByRole("button", { name: "Add a key" }).click();
  await tab.getByRole("button", { name: "Deepgram" }).click();
  await paste(deepgram.env.DEEPGRAM_API_KEY, deepgram.url);
  await dialog.press("Done");
  await stands("speech", "Done");

  const spent = [llm.requests.length, deepgram.speeches.length];
  await tab.reload();
  await sees("3 of 8 done");
  expect([llm.requests.length, deepgram.speeches.length]).toEqual(spent);

  await follow("Talk to it");
  await tester.sees("how can I help?");
  await say("Hello");
  await tester.sees("Heard: Hello");
  const [{ id }] = await gateway.call("GET", "/api/v1/assistants");
  await gateway.call("POST", `/api/v1/assistants/${id}/publish`);
  await carrier.bind(gateway, { assistant_id: id });
  await visit("/start");
  await stands("phone number", "Not checked");
  await press("Check it");
  await sees("6 of 8 done");
  await press("Show me how");
  await dialog.sees("CALLWRIGHT_PUBLIC_URL=");
  await dialog.press("Close");

  await press("Have it ring you");
  await dialog.field("Your phone number").fill("+1 (415) 555-0111");
  await dialog.press("Ring me");
  await tab.waitForURL(/#\/calls\//);
  expect(carrier.placed).toMatchObject([{ to: "+14155550111" }]);
  expect((await standings(gateway)).phone_call).toBe("to_do");
  const call = await carrier.callIn();
  await call.hears("how can I help?");
  call.speak("Are you open today?");
  await call.hears("Heard: Are you open");
  await visit("/start");
  await stands("first phone call", "Done");
  expect(await tab.getByRole("navigation", { name: "Main" }).innerText()).not.toContain("Get started");
  await follow("Settings");
  await follow("Get started");
  await sees("Your agent is on the phone");

  await follow("Providers");
  await sees("The default transcriber and voice");
  const shown = [
    await tab.content(),
    (await gateway.request("GET", "/api/v1/providers")).text,
    await storedText(gateway.dataDir),
  ];
  expect(shown.join()).not.toContain(llm.env.GROQ_API_KEY);
  await press("Remove the key of Groq");
  await dialog.press("Remove");
  await expect.poll(async () => (await standings(gateway)).model).toBe("to_do");
}, 120_000);

test("a check outlives a restart, but not a change of the key, and is its workspace's own", async () => {
  const { llm, options, gateway: bare } = await startBare();
  await bare.stop();
  const restart = (env) =>
    startGateway({ ...options, env: { ...options.env, ...llm.env, ...env }, dataDir: bare.dataDir });
  const first = await restart();
  expect((await standings(first)).model).toBe("unchecked");
  await first.call("POST", "/api/v1/doctor");
  const north = await addWorkspace(first, "North");
  expect([(await standings(first)).model, (await standings(north)).model]).toEqual(["done", "to_do"]);
  // The operator's private addresses are not this workspace's to try.
  const trial = await north.call("POST", "/api/v1/providers", { provider: "groq", variables: llm.env });
  expect([trial.is_saved, llm.requests.length]).toEqual([false, 1]);
  expect((await north.request("POST", "/api/v1/providers", { provider: "openai", variables: llm.env })).status).toBe(
    422,
  );
  await first.stop();

  const second = await restart();
  expect((await standings(second)).model).toBe("done");
  await second.stop();

  const third = await restart({ GROQ_API_KEY: WRONG_KEY });
  expect((await standings(third)).model).toBe("unchecked");
  await third.call("POST", "/api/v1/doctor", { only: "groq" });
  expect((await standings(third)).model).toBe("failed");
});

test("another workspace's agent with no provider is told to add one, and starts no download", async () => {
  const { hub, gateway } = await startBare();
  const guest = await addWorkspace(gateway, "Birch");
  const { id } = await guest.parseAgentDocument({ name: "Desk", system_prompt: "Help." });
  const turn = (await guest.startSession(id)).stream("Hello");

  expect(JSON.stringify(await turn.done)).toContain("Add a key under Providers");
  expect(hub.requests).toEqual([]);
});
