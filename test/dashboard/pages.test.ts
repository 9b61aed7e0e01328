import { expect, test } from "vitest";
import { CLIENT } from "../connectors/fake-vendors.ts";
import { startConnectors } from "../connectors/scene.ts";
import { workbookOf } from "../support/workbook.ts";
import { importDesk, openDashboard, startWorld } from "./harness.ts";

const PHONE = { width: 360, height: 740 };
/** Those of axe that a theme or a width can break. */
const RULES_OF_LOOKS = [
  "color-contrast",
  "link-in-text-block",
  "scrollable-region-focusable",
  "button-name",
  "link-name",
];

test("every page is accessible, fits a phone and loads nothing from elsewhere, and the first load is small", async () => {
  const world = await startWorld();
  const { gateway, backend } = world;
  const create = async (collection, body) => (await gateway.call("POST", `/api/v1/${collection}`, body)).id;
  const { id } = await importDesk(world);
  const hook = await create("hooks", { target_url: `${backend.url}/events` });
  const tool = await create("tools", {
    name: "Find",
    description: "Finds.",
    type: "api_request",
    config: { url: backend.url },
  });
  await create("numbers", {
    number: "+14155550100",
    carrier: "twilio",
    assistant_id: id,
    credentials: { account_sid: `AC${"0".repeat(32)}`, auth_token: "a".repeat(32) },
  });
  const campaign = await create("campaigns", { name: "Reminders", assistant_id: id });
  const base = await create("knowledge-bases", { name: "Handbook", embedding: { provider: "none" } });
  const chat = await gateway.startSession(id);
  await chat.say('quote_fare {"to": "pier"}');
  await chat.end();

  const { tab, visit, expectAccessible } = await openDashboard(gateway);
  const loaded = () =>
    tab.evaluate(() =>
      [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")].map(
        ({ name, encodedBodySize }) => ({ name, bytes: encodedBodySize }),
      ),
    );
  await visit("/agents");
  const firstLoad = (await loaded()).reduce((sum, { bytes }) => sum + bytes, 0);
  expect(firstLoad).toBeGreaterThan(50_000);
  expect(firstLoad).toBeLessThan(200_000);

  const sections = await tab
    .getByRole("navigation", { name: "Main" })
    .getByRole("link")
    .evaluateAll((links) => links.map(({ hash }) => hash.slice(1)));
  const tabs = "prompt tools voice flow settings share versions test"
    .split(" ")
    .map((name) => `/agents/${id}/${name}`);
  const items = [
    `/tools/${tool}`,
    `/calls/${chat.id}`,
    `/webhooks/${hook}`,
    `/campaigns/${campaign}`,
    `/knowledge/${base}`,
  ];
  for (const [colorScheme, viewport, rules] of [
    ["light", tab.viewportSize()],
    ["dark", PHONE, RULES_OF_LOOKS],
  ]) {
    await tab.emulateMedia({ colorScheme });
    await tab.setViewportSize(viewport);
    for (const route of [...sections, ...tabs, ...items]) {
      await visit(route);
      expect.soft(await tab.getByRole("alert").allInnerTexts(), route).toEqual([]);
      expect.soft(await tab.evaluate(() => document.documentElement.scrollWidth), route).toBe(viewport.width);
      // What pages have in common is checked on the first that has it.
      const part = [sections[0], tabs.at(-1), items[0]].includes(route) ? "html" : ".page";
      await expectAccessible(`${route}, ${colorScheme}`, { part, rules });
    }
  }
  expect((await loaded()).filter(({ name }) => !name.startsWith(gateway.url))).toEqual([]);
}, 180_000);

test("a key is made by keyboard alone, its holder can only read, and revoking it signs them out", async () => {
  const { gateway } = await startWorld();
  const { tab, visit, sees, field, press, dialog, expectAccessible } = await openDashboard(gateway);
  const keys = async (...names) => {
    for (const name of names) await tab.keyboard.press(name);
  };
  await visit("/api-keys");
  await keys("Tab", "Enter");
  await expect.poll(() => dialog.field("Name").evaluate((input) => input === document.activeElement)).toBe(true);
  await tab.keyboard.type("Viewer");
  await keys("Tab", "r", "Tab", "Enter");
  await sees("shown this once");
  await expectAccessible("a dialog");
  const key = await tab.locator("dialog pre").innerText();
  await keys("Enter");
  await expect.poll(() => tab.evaluate(() => document.activeElement.textContent)).toBe("New key");

  await press("Sign out");
  await field("API key").fill("wrong");
  await keys("Enter");
  await sees("This key is not valid");
  await expectAccessible("signing in");
  await field("API key").fill(key);
  await keys("Enter");
  await sees("Read only");
  await visit("/credentials");
  await tab.getByRole("heading", { name: "Credentials", level: 1 }).waitFor();
  expect(await tab.getByRole("button", { name: "New credential" }).count()).toBe(0);

  const [{ id }] = await gateway.call("GET", "/api/v1/api-keys");
  await gateway.call("DELETE", `/api/v1/api-keys/${id}`);
  await tab.goto(`${gateway.url}/#/health`);
  await tab.getByRole("heading", { name: "Sign in" }).waitFor();
});

test("credentials, webhooks, numbers, campaigns and knowledge are set up through their forms", async () => {
  const world = await startWorld();
  const { gateway, backend } = world;
  const { id } = await importDesk(world);
  const { tab, visit, press, field, sees, dialog, tester } = await openDashboard(gateway);
  const fill = async (values) => {
    for (const [label, value] of Object.entries(values)) await dialog.field(label).fill(value);
  };
  const listed = (collection) => gateway.call("GET", `/api/v1/${collection}`);

  await visit("/credentials");
  await press("New credential");
  await dialog.press("User and password");
  await fill({ Name: "depot", Username: "ops", Password: "a-long-password" });
  expect(await tab.evaluate(() => JSON.stringify(sessionStorage))).not.toContain("a-long-password");
  await dialog.press("Create");
  await sees("{{secret.depot}}");

  await visit("/webhooks");
  await press("New webhook");
  await fill({ "Target URL": `${backend.url}/events` });
  await dialog.field("call.ended").check();
  await dialog.press("Create");
  await dialog.sees("whsec_");
  await dialog.press("Done");
  expect(await listed("hooks")).toMatchObject([{ events: ["call.ended"] }]);

  await visit("/numbers");
  await press("Bind a number");
  await dialog.field("Carrier").selectOption("twilio");
  await dialog.field("Agent").selectOption("Front desk");
  await fill({ Number: "+14155550100", "Account SID": `AC${"0".repeat(32)}`, "Auth token": "a".repeat(32) });
  await dialog.press("Create");
  await dialog.sees("Answer URL");
  await dialog.press("Done");
  await press("Edit +14155550100");
  await fill({ "Fallback destination": "+14155550122" });
  await dialog.press("Save");
  await expect
    .poll(() => listed("numbers"))
    .toMatchObject([{ assistant_id: id, fallback_destination: "+14155550122" }]);
  await tab.keyboard.press("Escape");

  await visit("/campaigns");
  await press("New campaign");
  await fill({ Name: "Reminders", "Time zone": "America/Chicago" });
  await dialog.field("Agent").selectOption("Front desk");
  await dialog.press("Create");
  await press("Add contacts");
  await fill({ Contacts: "phone\n+14155550201\nnonsense" });
  await dialog.press("Add");
  await dialog.sees("line 3");
  await dialog.field("Skip bad rows").check();
  await dialog.press("Add");
  await dialog.sees("Added 1 contact, and skipped 1.");
  await dialog.press("Done");
  const choose = (name, buffer) => dialog.field("Choose a file").setInputFiles({ name, mimeType: "text/csv", buffer });
  const asExcelSaves = Buffer.from("phone,name\r\n+14155550202,José Müller", "latin1");
  await press("Add contacts");
  await choose("list.csv", asExcelSaves);
  await dialog.sees("Paste instead");
  await dialog.press("Add");
  await dialog.sees('Save it as "CSV UTF-8"');
  await choose(
    "list.xlsx",
    await workbookOf({
      List: [
        ["phone", "name"],
        [14155550202, "José Müller"],
      ],
    }),
  );
  await expect.poll(() => dialog.field("Contacts").inputValue()).toBe("list.xlsx");
  await dialog.press("Add");
  await dialog.press("Done");
  const [campaign] = await listed("campaigns");
  expect((await listed(`campaigns/${campaign.id}/contacts`))[1].variables.name).toBe("José Müller");

  await visit("/calls/report");
  await field("Choose a file").setInputFiles({ name: "report.json", mimeType: "text/plain", buffer: asExcelSaves });
  await sees("report.json is not UTF-8 text");

  const base = await gateway.call("POST", "/api/v1/knowledge-bases", {
    name: "Handbook",
    embedding: { provider: "none" },
  });
  await visit(`/knowledge/${base.id}`);
  await field("Upload").setInputFiles([
    { name: "broken.pdf", mimeType: "application/pdf", buffer: Buffer.from("Not a PDF") },
    { name: "returns.md", mimeType: "text/markdown", buffer: Buffer.from("# Returns\n\nWe refund within 30 days.") },
  ]);
  await sees("broken.pdf");
  await field("Ask as a caller would").fill("refund");
  await sees("We refund within 30 days.");
  await press("Make a tool of it");
  await sees("Search Handbook");
  await tester.field("query").fill("refund");
  await press("Run");
  await tester.sees("We refund within 30 days.");

  await visit("/calls");
  await gateway.stop();
  await field("Channel").selectOption("chat");
  await sees("The gateway cannot be reached");
});

test("an account is connected by OAuth, and its cards make tools, with a sheet's own fields", async () => {
  const { gateway, vendors, connect, data } = await startConnectors();
  vendors.data.rows.push(["Name", "Phone"]);
  await connect("hubspot");
  const { tab, visit, press, sees, dialog, expectAccessible } = await openDashboard(gateway);
  const pressCard = (name) => tab.getByRole("button", { name }).first().click();

  await visit("/integrations");
  await pressCard(/^Google Sheets/);
  await dialog.field("OAuth client ID").fill(CLIENT.client_id);
  await dialog.field("OAuth client secret").fill(CLIENT.client_secret);
  await dialog.press("Create");
  await press("Authorise");
  await tab.getByRole("row", { name: "Google Sheets" }).getByRole("button", { name: "Test" }).waitFor();

  await visit("/tools");
  await press("Add tool");
  await pressCard(/^Append a row/);
  await dialog.field("Spreadsheet ID").fill("sheet-1");
  await dialog.press("Load fields");
  await dialog.sees("Phone");
  await expectAccessible("a connector's form");
  await dialog.press("Create");
  await sees("Usage");

  await visit("/tools");
  await press("Add tool");
  await pressCard(/lead/);
  await sees("Usage");
  expect(await data("GET", "/tools")).toMatchObject([
    { config: { capability: "crm.create_lead" } },
    { config: { settings: { spreadsheet_id: "sheet-1" }, columns: [{ key: "Name" }, { key: "Phone" }] } },
  ]);
});
