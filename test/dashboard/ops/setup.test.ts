import { expect, test } from "vitest";
import { CLIENT } from "../../connectors/fake-vendors.ts";
import { startConnectors } from "../../connectors/scene.ts";
import { workbookOf } from "../../support/workbook.ts";
import { importDesk, openDashboard, startWorld } from "../harness.ts";

test("numbers, campaigns and knowledge are set up through their forms", async () => {
  const world = await startWorld();
  const { gateway, backend } = world;
  const { id } = await importDesk(world);
  const { tab, visit, press, field, sees, dialog, tester } = await openDashboard(gateway);
  const fill = async (values) => {
    for (const [label, value] of Object.entries(values)) await dialog.field(label).fill(value);
  };
  const listed = (collection) => gateway.call("GET", `/api/v1/${collection}`);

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
