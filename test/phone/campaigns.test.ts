import { expect, test } from "vitest";
import { instantOf } from "../../src/lib/local-time.ts";
import { openDatabase } from "../../src/store/store.ts";
import { serveCli } from "../support/cli.ts";
import { storeSettings } from "../support/database.ts";
import { temporaryDirectory } from "../support/gateway.ts";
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
  await options?.before?.(scene);
  await gateway.call("POST", `${path}/start`);
  const dialler = async () => (await gateway.internals.campaigns.open()).dialler;
  const contacts = (api = gateway) => api.call("GET", `${path}/contacts`);
  return {
    ...scene,
    path,
    contacts,
    /** The dialler's next pass, at a time of the test's choosing. */
    pass: async (at) => (await dialler()).pass(at && new Date(at).getTime()),
    /** A call counts against `concurrency` until its outcome is on disk, which is after the API shows it. */
    callsRecorded: async () => (await dialler()).settled(),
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

test.each([
  [{}, true],
  [{ machine_detection: false }, false],
])("a campaign with %j takes its agent's machine detection: %s", async (fields, expected) => {
  const settings = { call_handling: { machine_detection: true } };
  const { carrier } = await startCampaign(numbered(1), fields, { settings });

  expect(Boolean((await carrier.nextPlaced()).verdictUrl)).toBe(expected);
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
  const { carrier, pass, become, contacts, callsRecorded } = await startCampaign(numbered(1));
  await (await carrier.nextPlaced()).hangUp("no-answer");
  await become(["pending"]);
  await callsRecorded();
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

test("contacts with no zone of their own follow the campaign's, or else the assistant's", async () => {
  const csv = "phone,Contact Time Zone\n+14155550201,\n+14155550202,America/New_York";
  const { gateway, path, pass, become, contacts } = await startCampaign(
    csv,
    { time_zone: "America/New_York", concurrency: 2, calling_hours: { start: "09:00", end: "09:01", days: ["Mon"] } },
    { settings: { time_zone: "Europe/Paris" } },
  );
  const zonesWith = async (time_zone) => {
    await gateway.call("PATCH", path, { time_zone });
    return (await contacts()).map((contact) => contact.time_zone);
  };
  expect(await zonesWith(null)).toEqual(["Europe/Paris", "America/New_York"]);
  expect(await zonesWith("Pacific/Honolulu")).toEqual(["Pacific/Honolulu", "America/New_York"]);

  await pass("2031-03-10T13:00:00Z");
  await become(["pending", "calling"]);
  await pass("2031-03-10T19:00:00Z");
  await become(["calling", "calling"]);
});

test("stored copies of a campaign's zone follow it, unless it was set anew for each file", async () => {
  const dataDir = temporaryDirectory();
  const rows = [
    ["one", "Europe/Paris", {}],
    ["one", "Asia/Calcutta", { timeZone: "Asia/Kolkata" }],
    ["one", "Europe/Paris", { tz: "Europe/Paris" }],
    ["several", "Europe/Paris", {}],
    ["several", "Asia/Tokyo", {}],
  ].map(([campaign_id, time_zone, variables], position) => ({
    ...{ campaign_id, time_zone, position, number: `+1415555020${position}`, variables: JSON.stringify(variables) },
    ...{ status: "pending", attempts: 0, due_at: "" },
  }));
  const options = { dataDir, databaseUrl: (await storeSettings(dataDir)).CALLWRIGHT_DATABASE_URL };
  const released = await openDatabase(options, "009-cluster");
  await released.insertInto("contacts").values(rows).execute();
  await released.destroy();

  const database = await openDatabase(options);
  const stored = await database.selectFrom("contacts").select("time_zone").orderBy("position").execute();
  await database.destroy();

  expect(stored.map(({ time_zone }) => time_zone)).toEqual(["", ...rows.slice(1).map(({ time_zone }) => time_zone)]);
});

const refusing = (refusalOf) => ({ before: ({ carrier }) => Object.assign(carrier, { refusalOf }) });

test.each([
  [401, 20003, "Check the number's credentials"],
  [402, undefined, "answered 402"],
  [400, 21210, "answered 400"],
])("a carrier's %i for every call pauses the campaign, and uses nobody up", async (code, vendorCode, reason) => {
  const { gateway, carrier, path, become, status, contacts } = await startCampaign(
    numbered(6),
    { concurrency: 6, retries: { max_attempts: 1 } },
    {
      before(scene) {
        scene.carrier.refusalOf = () => ({ status: code, json: { code: vendorCode } });
        return scene.gateway.call("POST", "/api/v1/do-not-call", { numbers: ["+14155550200"] });
      },
    },
  );

  await expect.poll(status).toBe("paused");
  await become(["do_not_call", ...Array(5).fill("pending")]);
  expect((await contacts()).map(({ attempts }) => attempts)).toEqual(Array(6).fill(0));
  expect((await gateway.call("GET", path)).paused_reason).toContain(reason);

  carrier.refusalOf = undefined;
  await gateway.call("POST", `${path}/resume`);
  await become(["do_not_call", ...Array(5).fill("calling")]);
});

test("a number that the carrier calls bad, or refuses again while it takes others, is given up", async () => {
  const refusals = { "+14155550200": { code: 21211 }, "+14155550201": { message: "Barred." } };
  const { become, contacts } = await startCampaign(
    numbered(3),
    { concurrency: 3, calls_per_second: 1, retries: { max_attempts: 1 } },
    refusing(({ to }) => refusals[to] && { status: 400, json: refusals[to] }),
  );
  await become(["failed", "failed", "calling"]);
  expect((await contacts())[1].outcome).toBe("Twilio answered 400: Barred.");
});

test("calls that are answered and get no audio are to be tried again, and pause the campaign", async () => {
  const { carrier, become, status } = await startCampaign(numbered(5), { concurrency: 5 });
  await carrier.nextPlaced(5);
  for (const call of carrier.placed) {
    await call.report(call.answerUrl);
    await call.hangUp();
  }
  await expect.poll(status).toBe("paused");
  await become(Array(5).fill("pending"));
});

test("deleting a campaign deletes all its contacts, and no others", async () => {
  const { gateway, path, assistant } = await startCampaign(numbered(1));
  const { id } = await gateway.call("POST", "/api/v1/campaigns", {
    name: "Long",
    assistant_id: assistant.id,
    time_zone: "UTC",
  });
  const numbers = Array.from({ length: 2000 }, (_, index) => `+${14155550000 + index}`);
  await gateway.call("POST", `/api/v1/campaigns/${id}/contacts`, ["phone", ...numbers].join("\n"));

  await gateway.call("DELETE", `/api/v1/campaigns/${id}`);

  const left = await gateway.internals.store.database.selectFrom("contacts").select("campaign_id").execute();
  expect(left).toEqual([{ campaign_id: path.split("/").at(-1) }]);
  expect((await gateway.request("GET", `/api/v1/campaigns/${id}`)).status).toBe(404);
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
