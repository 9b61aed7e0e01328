import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connect } from "../../support/client.ts";
import { importDesk, openDashboard, startWorld } from "../harness.ts";

test("an owner sets retention, values and prices, and exports; the log names what was changed", async () => {
  const world = await startWorld();
  const { gateway } = world;
  await importDesk(world, { privacy: "redacted" });
  const { tab, follow, press, field, sees, dialog, expectAccessible } = await openDashboard(gateway);
  const stored = () => gateway.call("GET", "/api/v1/workspace");

  await follow("Settings");
  await press("Change the retention");
  await dialog.field("Days to keep conversations").fill("0");
  await dialog.press("Save");
  await tab.locator("dialog [aria-invalid=true]").waitFor();
  await dialog.field("Days to keep conversations").fill("30");
  await dialog.press("Save");
  await sees("deleted 30 days after they end");
  await tab.getByText("What each agent keeps").click();
  await sees("Removes personal data");
  await press("Change the retention");
  await dialog.field("Days to keep conversations").fill("");
  await dialog.press("Save");
  await sees("Conversations are kept");

  await gateway.call("PATCH", "/api/v1/workspace", { values: { shop: "old" } });
  await tab.reload();
  await press("Change the values");
  await dialog.field("Values: name 1").fill("depot");
  await dialog.press("Save");
  await expect.poll(async () => (await stored()).values).toEqual({ depot: "old" });
  const [download] = await Promise.all([tab.waitForEvent("download"), follow("Export")]);
  expect(readFileSync(await download.path(), "utf8")).toContain("Front desk");

  await follow("Prices");
  await press("Add a price");
  await dialog.field("Service").fill("OpenRouter/*");
  await dialog.field("Per 1M input tokens").fill("0.4");
  await expectAccessible("a price's form");
  await dialog.press("Save");
  await field("Search by name").fill("openrouter");
  await sees("$0.40 per 1M input tokens");
  await press("Remove your price of openrouter/*");
  await dialog.press("Remove");
  await sees("No price matches");

  await follow("Audit log");
  await tab.getByRole("link", { name: "Front desk" }).waitFor();
  const log = await tab.locator("tbody").innerText();
  expect(log).toMatch(/Changed the prices.*Retention days.*Imported an agent/s);
  expect(log).not.toMatch(/[\da-f]{12}|[a-z]_[a-z]/i);
});

test("the operator makes a workspace with a grant and a limit, gives it a budget, and deletes it", async () => {
  const { gateway } = await startWorld();
  const { tab, visit, press, sees, dialog, expectAccessible } = await openDashboard(gateway);

  await visit("/workspaces");
  await press("New workspace");
  await dialog.field("Name").fill("North");
  await dialog.field("OpenAI").check();
  await dialog.field("Spoken conversations at once").fill("5");
  await expectAccessible("a workspace's form");
  await dialog.press("Create");
  const north = connect(gateway.url, await tab.locator("dialog pre").innerText());
  await dialog.press("Done");
  const stored = () => north.call("GET", "/api/v1/workspace");
  expect(await stored()).toMatchObject({ grants: { providers: ["openai"] }, limits: { max_concurrent_calls: 5 } });

  await press("Edit North");
  await dialog.field("OpenAI").uncheck();
  await dialog.field("Spoken conversations at once").fill("");
  await dialog.press("Save");
  await expect.poll(stored).toMatchObject({ grants: { providers: [] }, limits: { max_concurrent_calls: null } });

  await press("Budget of North");
  await press("Set a budget");
  await dialog.field("Amount").fill("50");
  await dialog.press("Save");
  await sees("$0.00 of $50.00");
  await tab.getByRole("dialog", { name: "Monthly budget" }).waitFor({ state: "detached" });
  await dialog.press("Close");
  expect((await north.call("GET", "/api/v1/budget")).operator.amount).toBe(50);

  await press("Delete North");
  await dialog.field("Type its name").fill("South");
  await dialog.press("Delete for good");
  await dialog.sees("nothing was deleted");
  await dialog.field("Type its name").fill("North");
  await dialog.press("Delete for good");
  await expect.poll(async () => (await north.request("GET", "/api/v1/me")).status).toBe(401);
});
