import { expect, test } from "vitest";
import { importDesk, openDashboard, startWorld } from "../harness.ts";

async function openDesk(tabName) {
  const world = await startWorld();
  const { id } = await importDesk(world);
  const page = await openDashboard(world.gateway);
  await page.visit(`/agents/${id}/${tabName}`);
  const path = `/api/v1/assistants/${id}`;
  const editJson = async (edit) => {
    const draft = JSON.parse(await page.field("Definition").inputValue());
    edit(draft);
    await page.field("Definition").fill(JSON.stringify(draft));
  };
  const editElsewhere = async (edit) => {
    const draft = await world.gateway.call("GET", path);
    edit(draft);
    await world.gateway.call("PUT", path, draft);
  };
  return { ...world, ...page, id, editJson, editElsewhere, read: () => world.gateway.call("GET", path) };
}

test("edits of different steps are both kept, and of one field only the one that is chosen", async () => {
  const { press, sees, editJson, editElsewhere, read } = await openDesk("json");
  const prompts = async () => (await read()).steps.map(({ prompt }) => prompt);
  await editJson(({ steps }) => Object.assign(steps[1], { prompt: "Mine." }));
  await editElsewhere(({ steps }) => steps.unshift({ name: "greet", prompt: "Theirs." }));
  await press("Save");
  await sees("with the changes made elsewhere");
  expect(await prompts()).toEqual(["Theirs.", "Find the fare.", "Mine.", "Say goodbye."]);

  for (const [choice, kept] of [
    ["Keep theirs", "Their fare"],
    ["Save mine over it", "My fare"],
  ]) {
    await editJson(({ steps }) => {
      steps[1].prompt = `My fare, ${choice}`;
      steps[2].prompt = `My booking, ${choice}`;
    });
    await editElsewhere(({ steps }) => {
      steps[1].prompt = `Their fare, ${choice}`;
      steps[3].prompt = `Their goodbye, ${choice}`;
    });
    await press("Save");
    await sees("Steps › quote ›");
    await press(choice);
    await sees("Changed since v1");
    expect((await prompts()).slice(1)).toEqual(
      [kept, "My booking", "Their goodbye"].map((text) => `${text}, ${choice}`),
    );
  }
});

test("a stale tab is told what a restore would erase", async () => {
  const { tab, press, sees, dialog, editElsewhere, read } = await openDesk("versions");
  await editElsewhere((draft) => Object.assign(draft, { system_prompt: "From a colleague." }));
  await press("Restore");
  await dialog.sees("changed elsewhere");
  await expect.poll(() => tab.getByRole("dialog").locator("del").allInnerTexts()).toEqual(["From a colleague."]);
  await dialog.press("Restore");
  await sees("These two are the same.");
  expect((await read()).system_prompt).toBe("Help the caller.");
});

test("a field that would be dropped stops the save, and stays in the editor", async () => {
  const { tab, press, sees, field, editJson, read } = await openDesk("json");
  await editJson((draft) => Object.assign(draft, { temprature: 1, model: { temprature: 0.2 }, description: "New" }));
  await press("Save");
  await tab.getByRole("alert").getByText('Did you mean "temperature"?').waitFor();
  await sees("Unsaved");
  expect(await tab.getByRole("alert").getByRole("listitem").count()).toBe(2);
  expect(await field("Definition").inputValue()).toContain("temprature");
  expect(await read()).toMatchObject({ revision: 1 });
});

test("a fault is shown beside its field, and an unsaved edit outlives everything but discarding it", async () => {
  const { tab, id, visit, press, field, sees, openTab, remarkOn, read } = await openDesk("prompt");
  await field("System prompt").fill("Be brief.");
  await field("Temperature").fill("warm");
  await press("Save");
  await expect.poll(() => remarkOn("Temperature")).toContain("Write a number");
  await field("Temperature").fill("0.2");

  await openTab("JSON");
  const whole = await field("Definition").inputValue();
  await field("Definition").fill(whole.slice(0, -1));
  await visit("/calls");
  await tab.reload();
  await visit(`/agents/${id}/json`);
  expect(await field("Definition").inputValue()).toBe(whole.slice(0, -1));
  await press("Save");
  await tab.getByRole("alert").getByText("This is not JSON").waitFor();
  await field("Definition").fill(whole);
  await tab.keyboard.press("Control+s");
  await sees("Changed since v1");
  expect(await read()).toMatchObject({ system_prompt: "Be brief.", model: { temperature: 0.2 } });

  await openTab("Versions");
  await expect
    .poll(() => tab.getByRole("figure", { name: "System prompt" }).locator("ins").allInnerTexts())
    .toEqual(["Be brief."]);
});
