import { expect, test } from "vitest";
import { instantOf } from "../../src/definitions/local-time.ts";
import { serveCli } from "../support/cli.ts";
import { storeSettings } from "../support/database.ts";
import { calling, startPhones } from "./scene.ts";

const ANY_TIME = { start: "00:00", end: "24:00" };
const numbered = (count) => `phone\n${Array.from({ length: count }, (_, n) => `+1415555020${n}`).join("\n")}`;

async function startCampaign(csv, fields, options) {
  const scene = await startPhones("twilio", options);
  const { gateway, assistant } = scene;
  const settings = {
    name: "Reminders",
    assistant_id: assistant.id,
    time_zone: "UTC",
    calling_hours: ANY_TIME,
    calls_per_second: 10,
    ...fields,
  };
  const path = `/api/v1/campaigns/${(await gateway.call("POST", "/api/v1/campaigns", settings)).id}`;
  await gateway.call("POST", `${path}/contacts`, csv);
  await gateway.call("POST", `${path}/start`);
  const contacts = (api = gateway) => api.call("GET", `${path}/contacts`);
  return {
    ...scene,
    path,
    contacts,
    /** The dialler's next pass, at a time of the test's choosing. */
    pass: async (at) => (await gateway.internals.phones.open()).campaigns.dialler.pass(at && new Date(at).getTime()),
    become: (statuses, api) =>
      expect.poll(async () => (await contacts(api)).map(({ status }) => status)).toEqual(statuses),
    status: async () => (await gateway.call("GET", path)).status,
  };
}

test("contacts are called in order with their variables, so many at a time, and not while it is paused", async () => {
  const csv = "First Name,Phone\nAda,415-555-0201\nBo,415-555-0202\nCy,415-555-0203";
  const { carrier, gateway, path, pass, become, status } = await startCampaign(
    csv,
    { concurrency: 2 },
    { settings: { first_message: "Hello {{first_name}}." } },
  );
  const [first, second] = [await carrier.nextPlaced(1), await carrier.nextPlaced(2)];
  await (await first.ask()).hears("Hello Ada.");
  await pass();
  await become(["calling", "calling", "pending"]);

  await gateway.call("POST", `${path}/pause`);
  for (const call of [first, await second.ask()]) await call.hangUp();
  await become(["completed", "completed", "pending"]);
  await pass();
  await become(["completed", "completed", "pending"]);
  await gateway.call("POST", `${path}/resume`);
  await (await (await carrier.nextPlaced(3)).ask()).hangUp();

  await expect.poll(status).toBe("completed");
  expect(carrier.placed.map(({ to }) => to)).toEqual(["+14155550201", "+14155550202", "+14155550203"]);
});

test("calling hours are each contact's own, across a change of the clocks", async () => {
  const csv =
    "phone,time zone\n+14155550201,America/Los_Angeles\n+14155550202,america/new_york\n+14155550203,Asia/Kolkata";
  const { gateway, path, pass, become } = await startCampaign(csv, {
    concurrency: 3,
    calling_hours: { start: "09:00", end: "09:01", days: ["Mon"] },
  });
  const expectAt = async (at, statuses) => {
    await pass(at);
    await become(statuses);
  };
  expect((await gateway.call("GET", path)).contacts.pending).toBe(3);

  await expectAt("2031-03-09T13:00:00Z", ["pending", "pending", "pending"]);
  await expectAt("2031-03-10T14:00:00Z", ["pending", "pending", "pending"]);
  await expectAt("2031-03-10T13:00:00Z", ["pending", "calling", "pending"]);
  await expectAt("2031-03-10T03:30:00Z", ["pending", "calling", "calling"]);
});

test("an unanswered contact is tried again after the delay, and then given up on", async () => {
  const { carrier, pass, become, contacts } = await startCampaign(numbered(1));
  await (await carrier.nextPlaced()).hangUp("no-answer");
  await become(["pending"]);
  await pass(Date.now() + 3_500_000);
  await become(["pending"]);

  await pass(Date.now() + 3_700_000);
  await (await carrier.nextPlaced(2)).hangUp("busy");

  await become(["failed"]);
  expect(await contacts()).toMatchObject([{ attempts: 2, outcome: "busy" }]);
});

test("only a campaign's call has its two tools, even in a step that lists others, and they take effect", async () => {
  const at = new Date(Date.now() + 2 * 86_400_000).toISOString().slice(0, 16);
  const script = [
    calling("markDoNotCall"),
    { text: "Never again." },
    calling("scheduleCallback", { at }),
    { text: "Until then." },
    { text: "Hello." },
  ];
  const settings = { steps: [{ name: "remind", prompt: "Remind them.", tools: [] }], max_risk_level: "read" };
  const { carrier, gateway, assistant, llm, become, contacts, callOut } = await startCampaign(
    numbered(2),
    { time_zone: "Asia/Tokyo" },
    { script, settings },
  );

  for (const [index, answer] of ["Never again.", "Until then."].entries()) {
    const call = await (await carrier.nextPlaced(index + 1)).ask();
    await call.hears("Depot here.");
    call.speak("not now");
    await call.hears(answer);
    await call.hangUp();
  }

  await become(["do_not_call", "pending"]);
  expect(Date.parse((await contacts())[1].next_attempt_at)).toBe(Date.parse(`${at}+09:00`));
  expect((await callOut({ to: "+14155550200" })).status).toBe(403);
  await (await gateway.startSession(assistant.id)).say("Hi.");
  expect(JSON.stringify(llm.requests.at(-1))).not.toContain("markDoNotCall");
  expect(
    (await gateway.request("POST", "/api/v1/tools", { name: "a", description: "Stop.", type: "markDoNotCall" })).status,
  ).toBe(422);
});

test.each([
  ["2031-03-09T01:30", "2031-03-09T06:30:00.000Z"],
  ["2031-03-09 03:30", "2031-03-09T07:30:00.000Z"],
  ["2031-03-09T03:30:00+01:00", "2031-03-09T02:30:00.000Z"],
  ["tomorrow", null],
])("%s in New York is %s", (written, instant) => {
  expect(new Date(instantOf(written, "America/New_York")).toJSON()).toBe(instant);
});

test("a listed number is passed over, and a campaign whose calls all fail pauses itself", async () => {
  const { gateway, carrier, path, become, status } = await startCampaign(numbered(9), {
    concurrency: 6,
    retries: { max_attempts: 1 },
  });
  await gateway.call("POST", "/api/v1/do-not-call", { numbers: ["+14155550200"] });
  await gateway.call("PATCH", `/api/v1/numbers/${carrier.number.id}`, {
    credentials: { account_sid: "AC0123", auth_token: "revoked" },
  });

  await expect.poll(status).toBe("paused");

  await become(["do_not_call", ...Array(5).fill("failed"), ...Array(3).fill("pending")]);
  expect((await gateway.call("GET", path)).paused_reason).toContain("Check the number's credentials");
});

test("after kill -9, the campaign goes on, and nobody is dialled twice", async () => {
  const { gateway, options, carrier, become } = await startCampaign(numbered(4), { concurrency: 2 });
  await gateway.stop();
  const env = { ...options.env, ...(await storeSettings(gateway.dataDir)), CALLWRIGHT_DATA_DIR: gateway.dataDir };
  const killed = await serveCli([], { env });
  await carrier.nextPlaced(2);

  killed.child.kill("SIGKILL");
  await killed.exited;
  const restarted = await serveCli([], { env });
  await carrier.nextPlaced(4);

  await become(["unknown", "unknown", "calling", "calling"], restarted);
  expect(carrier.placed.map(({ to }) => to).sort()).toEqual(numbered(4).split("\n").slice(1));
});

test("erasing a caller removes them from campaigns", async () => {
  const { gateway, contacts } = await startCampaign(numbered(2));
  await gateway.call("POST", "/api/v1/erasures", { number: "+1 (415) 555-0201" });
  expect(await contacts()).toMatchObject([{ number: "+14155550200" }]);
});
