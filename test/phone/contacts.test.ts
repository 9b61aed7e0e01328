import { expect, test } from "vitest";
import { nextWithinHours } from "../../src/definitions/campaign.ts";
import { startPhones } from "./scene.ts";

async function startCampaign(csv, fields, options) {
  const scene = await startPhones("twilio", options);
  const { gateway, assistant } = scene;
  const calling_hours = { start: "00:00", end: "24:00" };
  const settings = { name: "Reminders", assistant_id: assistant.id, time_zone: "UTC", calling_hours, ...fields };
  const path = `/api/v1/campaigns/${(await gateway.call("POST", "/api/v1/campaigns", settings)).id}`;
  const at = (method, rest, body) => gateway.call(method, path + rest, body);
  await at("POST", "/contacts", csv);
  return { ...scene, path, at, holds: async () => (await at("GET", "/outlook")).holds.map(({ reason }) => reason) };
}

test.each([
  ["2031-03-08T15:00Z", {}, "2031-03-08T15:00Z"],
  ["2031-03-08T13:00Z", {}, "2031-03-08T14:00Z"],
  ["2031-03-09T01:00Z", {}, "2031-03-09T13:00Z"],
  ["2031-03-09T01:00Z", { days: ["sat"] }, "2031-03-15T13:00Z"],
  // The clocks skip this half hour on that Sunday.
  ["2031-03-09T01:00Z", { start: "02:00", end: "02:30", days: ["sun"] }, "2031-03-16T06:00Z"],
])("from %s, New York's hours %j next allow a call at %s", (from, given, expected) => {
  const hours = { start: "09:00", end: "20:00", days: ["sat", "sun"], ...given };
  expect(nextWithinHours(hours, Date.parse(from), "America/New_York")).toBe(Date.parse(expected));
});

test("the outlook names a retry's wait and a spent budget, and a retry by hand ends the wait", async () => {
  const { gateway, carrier, at, holds, path } = await startCampaign("phone\n+14155550201");
  await at("POST", "/start");
  const call = await carrier.nextPlaced();
  expect((await gateway.request("DELETE", `${path}/contacts/%2B14155550201`)).status).toBe(409);
  await call.hangUp("busy");
  await expect.poll(holds).toEqual(["retry_wait"]);
  expect((await at("GET", "/outlook")).next_call_at).toBe((await at("GET", "/contacts"))[0].next_attempt_at);

  await at("POST", "/pause");
  await gateway.call("PUT", "/api/v1/budget", { amount: 0 });
  await at("POST", "/contacts/retry", { numbers: ["+14155550201"] });
  expect(await holds()).toEqual(["budget_spent", "paused"]);
});

test("a list is made ready for an agent that is not published yet, by its draft", async () => {
  const { gateway, carrier } = await startPhones("twilio");
  const draft = { name: "Later", system_prompt: "Help.", required_variables: ["balance"], time_zone: "Asia/Tokyo" };
  const { id: assistant_id } = await gateway.call("POST", "/api/v1/assistants", draft);
  await carrier.bind(gateway, { assistant_id, number: "+442079460000" });
  const path = `/api/v1/campaigns/${(await gateway.call("POST", "/api/v1/campaigns", { name: "UK", assistant_id })).id}`;
  const csv = "phone,owed\n020 7946 0001,5";

  expect(await gateway.call("POST", `${path}/contacts/preview`, csv)).toMatchObject({ missing_variables: ["balance"] });
  expect(await gateway.call("GET", `${path}/contacts`)).toEqual([]);
  await gateway.call("POST", `${path}/contacts?columns=,balance`, csv);
  expect(await gateway.call("GET", `${path}/contacts`)).toMatchObject([
    { number: "+442079460001", time_zone: "Asia/Tokyo", variables: { balance: "5" } },
  ]);
  expect((await gateway.call("GET", `${path}/outlook`)).holds[0]).toEqual({ reason: "agent_unpublished" });
});

test.each([
  ["privacy has redacted", "redacted"],
  ["privacy has erased", "none"],
  ["the do-not-call list has", "full"],
])("a contact whom %s is not retried", async (_, privacy) => {
  const options = { settings: { privacy } };
  const { gateway, carrier, at } = await startCampaign(
    "phone,name\n+14155550201,Ada",
    { retries: { on: [] } },
    options,
  );
  await at("POST", "/start");
  await (await carrier.nextPlaced()).hangUp("busy");
  await expect.poll(() => at("GET", "")).toMatchObject({ status: "completed", contacts: { failed: 1 } });
  if (privacy === "full") await gateway.call("POST", "/api/v1/do-not-call", { numbers: ["+14155550201"] });
  expect(await at("POST", "/contacts/retry", {})).toEqual({ retried: 0, skipped: 1 });
});

test("a do-not-call file gives the same numbers however it was saved", async () => {
  const { gateway } = await startPhones("twilio");
  const add = async (file) => (await gateway.request("POST", "/api/v1/do-not-call/import", file)).body;
  await add("+14155550201\n+14155550202");
  for (const file of [
    "\ufeff+1 415 555 0201\r\n\r\n(415) 555-0202\r\n",
    "+14155550201, +14155550202",
    "Ada;4155550201;2027-01-02\nBo;4155550202;2027-01-03",
    "Opt-outs as of 2027-01-02\n\nName\tPhone\nAda\t'+14155550201\nBo\t14155550202.0",
    "Rufnummer\n+14155550201\n+14155550202",
  ])
    expect((await add(file)).data, file).toEqual({ added: 0, already_listed: 2, skipped: 0 });
  expect(Object.keys((await add("+14155550203, +1415\n+14155550204")).error.errors)).toEqual(["line 1"]);
});
