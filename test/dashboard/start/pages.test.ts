import { expect, test } from "vitest";
import { openDashboard, startWorld } from "../harness.ts";
import { furnish, routesOnShow } from "./tour.ts";

const PHONE = { width: 360, height: 740 };
/** Those of axe that a theme or a width can break. */
const RULES_OF_LOOKS = [
  "color-contrast",
  "link-in-text-block",
  "scrollable-region-focusable",
  "button-name",
  "link-name",
];

test("every page is accessible, fits a phone and loads nothing from elsewhere, and the first load is small", async () => {
  const { gateway, items } = await furnish();
  const dashboard = await openDashboard(gateway);
  const { tab, visit, expectAccessible } = dashboard;
  const loaded = () =>
    tab.evaluate(() =>
      [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")].map(
        ({ name, encodedBodySize }) => ({ name, bytes: encodedBodySize }),
      ),
    );
  await visit("/agents");
  const firstLoad = (await loaded()).reduce((sum, { bytes }) => sum + bytes, 0);
  expect(firstLoad).toBeGreaterThan(50_000);
  expect(firstLoad).toBeLessThan(200_000);

  const routes = await routesOnShow(dashboard, items);
  expect(routes).toEqual(expect.arrayContaining(["/start", "/providers", "/workspaces", `${items[0]}/voice`]));
  for (const [colorScheme, viewport, rules] of [
    ["light", tab.viewportSize()],
    ["dark", PHONE, RULES_OF_LOOKS],
  ]) {
    await tab.emulateMedia({ colorScheme });
    await tab.setViewportSize(viewport);
    for (const route of routes) {
      await visit(route);
      expect.soft(await tab.getByRole("alert").allInnerTexts(), route).toEqual([]);
      expect.soft(await tab.evaluate(() => document.documentElement.scrollWidth), route).toBe(viewport.width);
      // What pages have in common is checked on the first that has it.
      const part = [routes[0], `${items[0]}/test`, items[1]].includes(route) ? "html" : ".page";
      await expectAccessible(`${route}, ${colorScheme}`, { part, rules });
    }
  }
  expect((await loaded()).filter(({ name }) => !name.startsWith(gateway.url))).toEqual([]);
}, 300_000);

test("a key is made by keyboard alone, its holder can only read, and revoking it signs them out", async () => {
  const { gateway } = await startWorld();
  const { tab, visit, sees, field, press, dialog, expectAccessible } = await openDashboard(gateway);
  const keys = async (...names) => {
    for (const name of names) await tab.keyboard.press(name);
  };
  await visit("/api-keys");
  await keys("Tab", "Enter");
  await expect.poll(() => dialog.field("Name").evaluate((input) => input === document.activeElement)).toBe(true);
  await tab.keyboard.type("Viewer");
  await keys("Tab", "End", "Tab", "Enter");
  await sees("shown this once");
  await expectAccessible("a dialog");
  const key = await tab.locator("dialog pre").innerText();
  await keys("Enter");
  await expect.poll(() => tab.evaluate(() => document.activeElement.textContent)).toBe("New key");

  await press("Sign out");
  await field("API key").fill("wrong");
  await keys("Enter");
  await sees("This key is not valid");
  await expectAccessible("signing in");
  await field("API key").fill(key);
  await keys("Enter");
  await sees("Read only");
  await visit("/credentials");
  await tab.getByRole("heading", { name: "Credentials", level: 1 }).waitFor();
  expect(await tab.getByRole("button", { name: "New credential" }).count()).toBe(0);

  const [{ id }] = await gateway.call("GET", "/api/v1/api-keys");
  await gateway.call("DELETE", `/api/v1/api-keys/${id}`);
  await tab.goto(`${gateway.url}/#/health`);
  await tab.getByRole("heading", { name: "Sign in" }).waitFor();
});
