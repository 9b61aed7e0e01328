import { expect, test } from "vitest";
import { CLIENT } from "../connectors/fake-vendors.ts";
import { startConnectors } from "../connectors/scene.ts";
import { openDashboard } from "./harness.ts";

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
