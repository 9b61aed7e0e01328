import { expect, test } from "vitest";
import { CLIENT } from "../../connectors/fake-vendors.ts";
import { startConnectors } from "../../connectors/scene.ts";
import { openDashboard, startWorld } from "../harness.ts";

test("a knowledge base is filled, searched and made a tool, and a file that cannot be read is named", async () => {
  const { gateway } = await startWorld();
  const { visit, press, field, sees, tester } = await openDashboard(gateway);
  const asExcelSaves = Buffer.from("José Müller", "latin1");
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
  expect(await gateway.call("GET", `/api/v1/knowledge-bases/${base.id}/documents`)).toMatchObject([
    { name: "returns.md" },
  ]);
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
  await tab.getByText("More ways").click();
  await pressCard(/^Append a row/);
  await dialog.field("Spreadsheet ID").fill("sheet-1");
  await dialog.press("Load fields");
  await dialog.sees("Phone");
  await expectAccessible("a connector's form");
  await dialog.press("Create");
  await sees("Usage");

  await visit("/tools");
  await press("Add tool");
  await tab.getByText("More ways").click();
  await pressCard(/lead/);
  await sees("Usage");
  expect(await data("GET", "/tools")).toMatchObject([
    { config: { capability: "crm.create_lead" } },
    { config: { settings: { spreadsheet_id: "sheet-1" }, columns: [{ key: "Name" }, { key: "Phone" }] } },
  ]);
});
