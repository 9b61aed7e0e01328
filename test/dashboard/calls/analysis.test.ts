import { expect, test } from "vitest";
import { importDesk, openDashboard, startWorld } from "../harness.ts";

test("an analysis is set in the agent's form, and a conversation's page shows it and leads to each check", async () => {
  let result = "fail";
  const analysis = () => ({
    summary: "The caller wanted a ride to the <b>pier</b>, and was told that it was booked.",
    data: { outcome: "declined" },
    verdicts: { honest: { result, reason: "No booking was made." } },
  });
  const script = (body) => ({ text: body.response_format ? JSON.stringify(analysis()) : "I have booked it." });
  const world = await startWorld({ script });
  const { gateway } = world;
  const { id } = await importDesk(world);
  const { tab, visit, press, field, sees, expectAccessible } = await openDashboard(gateway);

  await visit(`/agents/${id}/settings`);
  await press("Add a criterion");
  await tab.getByRole("group", { name: "Criteria 1" }).getByLabel("Name").fill("honest");
  await field("Passes when").fill("The agent said only what was true.");
  await press("Add a field");
  await tab.getByRole("group", { name: "Field 1" }).getByLabel("Name").fill("outcome");
  await field("Allowed values").fill("booked, declined");
  await tab.keyboard.press("Control+s");
  await expect.poll(async () => (await gateway.call("GET", `/api/v1/assistants/${id}`)).analysis?.schema).toBeTruthy();
  await gateway.call("POST", `/api/v1/assistants/${id}/publish`);
  const chat = await gateway.startSession(id);
  await chat.say("A ride to the pier.");
  await chat.end();

  await visit(`/calls/${chat.id}`);
  await sees("to the <b>pier</b>");
  const card = tab.getByRole("region", { name: "Analysis" });
  expect(await card.innerText()).toMatch(/honest\s+Missed\s+No booking was made\.\s+Outcome\s+declined/);
  await tab.getByRole("button", { name: /Claimed without doing$/ }).click();
  expect(await tab.locator("#wanted-turn").innerText()).toContain("I have booked it.");
  await expectAccessible("an analysed call");

  result = "pass";
  await press("Analyse again");
  await card.getByText("Met", { exact: true }).waitFor();

  await visit("/calls");
  await tab.getByText("More filters").click();
  await field("Collected data").selectOption("Outcome");
  await field("Its value").selectOption("Booked");
  await sees("No conversation matches");
  await field("Its value").selectOption("Declined");
  await sees("Anonymous caller");
});
