import { expect, test } from "vitest";
import { API_KEY } from "../../support/client.ts";
import { openTab } from "../../web/harness.ts";
import { importDesk, startWorld } from "../harness.ts";

test("the first load is under 200 kB, whichever screen the dashboard opens on", async () => {
  const world = await startWorld();
  const { gateway } = world;
  const bytesUntil = async (text) => {
    const tab = await openTab();
    await tab.request.post(`${gateway.url}/api/v1/sign-in`, { headers: { "x-api-key": API_KEY } });
    await tab.goto(gateway.url);
    await tab.getByText(text).first().waitFor();
    await tab.waitForLoadState("networkidle");
    return tab.evaluate(() => performance.getEntries().reduce((sum, entry) => sum + (entry.encodedBodySize ?? 0), 0));
  };

  const checklist = await bytesUntil("of 8 done");
  const chat = await gateway.startSession((await importDesk(world)).id);
  await chat.say("Hello");
  await chat.end();
  await expect.poll(async () => (await gateway.call("GET", "/api/v1/overview")).calls).toBe(1);
  const overview = await bytesUntil("Volume");

  expect(Math.min(checklist, overview)).toBeGreaterThan(100_000);
  expect(Math.max(checklist, overview)).toBeLessThan(200_000);
});
