import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openDashboard, startWorld } from "../harness.ts";

test("a draft is tried, compared, promoted and rolled back, and one of its calls is saved as a test", async () => {
  const { gateway } = await startWorld();
  const { id } = await gateway.parseAgentDocument({ name: "Desk", system_prompt: "Help.", first_message: "Old" });
  await gateway.call("PATCH", `/api/v1/assistants/${id}`, { first_message: "New", public_page: { slug: "desk" } });
  const greeting = async () => (await gateway.startSession(id)).greeting;
  const { tab, visit, field, press, sees, dialog, expectAccessible } = await openDashboard(gateway);

  await visit(`/agents/${id}/experiment`);
  await field("Share").selectOption("100% of callers");
  await press("Start");
  await sees("Version 2 against version 1");
  await sees("applies to all calls until the candidate is promoted");
  const chat = await gateway.startSession(id);
  await chat.say("Are you open?");
  await chat.end();
  await tab.reload();
  await sees("1 conversation on version 2");
  await sees("Too few conversations");
  await expectAccessible("an experiment");

  await press("Promote");
  await dialog.press("Promote");
  await sees("Promoted");
  expect(await greeting()).toBe("New");
  await press("Roll back");
  await dialog.press("Roll back");
  await sees("Rolled back");
  expect(await greeting()).toBe("Old");

  await visit(`/calls/${chat.id}`);
  const [download] = await Promise.all([tab.waitForEvent("download"), press("Save as test")]);
  expect(download.suggestedFilename()).toBe(`call-${chat.id}.scenario.yaml`);
  expect(readFileSync(await download.path(), "utf8")).toMatch(/caller: Are you open\?.*first_message: New/s);
});
