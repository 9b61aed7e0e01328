import { expect, test } from "vitest";
import { openDashboard, startWorld } from "../dashboard/harness.ts";
import { never, startHttpServer } from "../support/http-server.ts";
import { logOf, openTab, PATIENCE, say, startSite } from "./harness.ts";

const launcherOf = (tab) =>
  expect.poll(
    () =>
      tab.locator(".launcher").evaluate((button) => {
        const { backgroundColor, color } = getComputedStyle(button);
        const box = (button.getRootNode().host.closest("figure") ?? document.body).getBoundingClientRect();
        return [backgroundColor, color, button.getBoundingClientRect().x < box.x + box.width / 2 ? "left" : "right"];
      }),
    PATIENCE,
  );

test("one switch makes a page, whose preview and snippet give what is published", async () => {
  const { gateway } = await startWorld();
  await gateway.parseAgentDocument({ name: "Other", public_page: { slug: "cafe-luna" } });
  const { id } = await gateway.parseAgentDocument({ name: "Café Luna", system_prompt: "Help." });
  const credentials = { account_sid: `AC${"0".repeat(32)}`, auth_token: "0".repeat(32) };
  await gateway.call("POST", "/api/v1/numbers", {
    number: "+14155550123",
    carrier: "twilio",
    assistant_id: id,
    credentials,
  });
  const { tab, visit, field, press, sees, dialog, expectAccessible } = await openDashboard(gateway);
  await visit(`/agents/${id}/share`);
  await sees("+14155550123");
  await field("Public page").check();
  expect(await field("Address").inputValue()).toBe("cafe-luna-2");
  await sees("start to work when you publish");
  expect(await tab.getByRole("link", { name: "Open the page" }).count()).toBe(0);

  await field("Colour").fill("#1a237e");
  await launcherOf(tab).toEqual(["rgb(26, 35, 126)", "rgb(255, 255, 255)", "right"]);
  await field("Hex code").fill("#ffe100");
  await press("Left");
  const chosen = ["rgb(255, 225, 0)", "rgb(0, 0, 0)", "left"];
  await launcherOf(tab).toEqual(chosen);
  await expectAccessible("The Share tab");
  await press("Publish");
  await dialog.press("Publish");
  await tab.getByRole("link", { name: "Open the page" }).waitFor();

  const snippet = await tab
    .getByRole("figure", { name: /^Widget/ })
    .locator("pre")
    .textContent();
  const visitor = await openTab();
  await visitor.goto(await startSite(`${snippet}<script>Callwright.widget.open()</script>`));
  await launcherOf(visitor).toEqual(chosen);
  await say(visitor, "Hello");
  await logOf(visitor).toContain("Heard: Hello");

  await press("Right");
  await sees("Visitors get the new position when you publish.");
  await field("Public page").uncheck();
  await sees("stay live until you publish");
  await field("Public page").check();
  expect(await field("Hex code").inputValue()).toBe("#ffe100");
  await tab.getByText("From your code").click();
  await press("Browser");
  const code = await tab.getByRole("figure", { name: "In your page" }).locator("pre").textContent();
  const starts = [];
  const site = await startHttpServer(({ method }) => {
    if (method !== "POST") return { text: code, headers: { "content-type": "text/html" } };
    starts.push(method);
    return never;
  });
  const caller = await openTab({ microphone: Buffer.alloc(32_000) });
  await caller.goto(site.url);
  await caller.getByRole("button", { name: "Call" }).dblclick();
  await expect.poll(() => starts, PATIENCE).toHaveLength(1);
});
