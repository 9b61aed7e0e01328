import { expect, test } from "vitest";
import { DOLLAR_A_REQUEST, oneChat, setPrices } from "../../cost/scene.ts";
import { importDesk, openDashboard, startWorld } from "../harness.ts";

test("a budget and an alert are made in forms, and a call shows its cost", async () => {
  const world = await startWorld();
  const { gateway, backend } = world;
  const agent = await importDesk(world, { model: { provider: "openai", name: "desk-model" } });
  const unpriced = await oneChat(gateway, agent.id);
  await setPrices(gateway, DOLLAR_A_REQUEST);
  const priced = await oneChat(gateway, agent.id);
  const { tab, visit, press, sees, dialog, expectAccessible } = await openDashboard(gateway);

  await visit("/alerts");
  await press("Set a budget");
  await dialog.field("Amount").fill("1.2");
  await dialog.field("Warn at (%)").fill("90");
  await dialog.press("Save");
  await dialog.sees("unknown cost");
  await dialog.press("Done");
  await sees("$1.00 of $1.20");
  expect((await gateway.call("GET", "/api/v1/budget")).workspace.warn_at).toBe(0.9);

  await press("New alert");
  await dialog.field("Tell me when").selectOption("spend");
  await dialog.field("URL").fill(`${backend.url}/alerts`);
  await dialog.press("Create");
  await dialog.sees("Required");
  await dialog.field("US dollars").fill("0.5");
  await expectAccessible("the alert's form");
  await dialog.press("Create");
  await dialog.press("Done");
  await press("Edit the alert");
  await dialog.field("Name").fill("Daily spend");
  await dialog.press("Save");
  await press("Send a test");
  await sees("The test arrived");
  await gateway.internals.upkeep.run();
  await tab.reload();
  await sees("Calls cost $1.00 in the last 24 hours");
  await expectAccessible("alerts and budget");

  const cost = tab.getByRole("region", { name: "Cost" });
  await visit(`/calls/${priced.id}`);
  await expect.poll(() => cost.innerText()).toMatch(/\$1\.00.*openai\/desk-model.*372 input tokens/s);
  await visit(`/calls/${unpriced.id}`);
  await expect.poll(() => cost.innerText()).toMatch(/Unknown.*has no price/s);
});
