import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { importDesk, obedient, openDashboard, startWorld } from "../harness.ts";

test("the dashboard opens on the overview, whose figures lead to calls that can be searched and exported", async () => {
  const script = (request) => (request.messages.at(-1).content === "Break" ? { status: 400 } : obedient(request));
  const world = await startWorld({ script, env: { CALLWRIGHT_LOG_LEVEL: "error" } });
  const { gateway } = world;
  const { id } = await importDesk(world);
  const { tab, field, follow, sees, expectAccessible } = await openDashboard(gateway, { timezoneId: "Asia/Kolkata" });
  await tab.goto(gateway.url);
  await tab.waitForURL(/#\/agents$/);
  for (const [identifier, text] of Object.entries({ ann: "A café, please", bob: "The pier", cy: "Break" })) {
    const chat = await gateway.startSession(id, { identifier });
    await chat.say(text);
    await chat.end();
  }
  const callers = () => tab.locator("tbody .subject a").allInnerTexts();
  const figure = (name) => tab.locator(".figures > div", { hasText: name }).getByRole("link");

  await tab.goto(gateway.url);

  expect(await figure("Success").innerText()).toBe("66.7%");
  await tab.getByRole("region", { name: "Conversations that need a look" }).getByText("Model failed").waitFor();
  await figure("Need a look").click();
  await expect.poll(callers).toEqual(["cy"]);
  await expectAccessible("the calls, with every filter on show");
  await tab.goBack();
  await tab
    .getByRole("figure", { name: "Volume" })
    .getByRole("button", { name: /Conversations 3/ })
    .click();
  await expect.poll(callers).toEqual(["cy", "bob", "ann"]);
  expect(await field("From").inputValue()).toMatch(/T00:00$/);
  await field("Search what was said").fill("CAFE");
  await expect.poll(callers).toEqual(["ann"]);
  const [download] = await Promise.all([tab.waitForEvent("download"), follow("Export as JSON lines")]);
  expect(JSON.parse(readFileSync(await download.path(), "utf8")).caller).toEqual({ identifier: "ann" });
  await field("Check").selectOption("model_failed");
  await sees("No conversation matches");
});
