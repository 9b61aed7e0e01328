import { expect, test } from "vitest";
import { startFakeDeepgram } from "../../support/providers/fake-deepgram.ts";
import { importDesk, openDashboard, startWorld } from "../harness.ts";

test("the doctor shows what fails first, with its fix", async () => {
  const deepgram = await startFakeDeepgram({ key: "deepgram-key-0123456789" });
  const world = await startWorld({ env: { ...deepgram.env, DEEPGRAM_API_KEY: "wrong-key-0123456789" } });
  await importDesk(world);
  const { tab, follow, field, press, sees, expectAccessible } = await openDashboard(world.gateway);

  await follow("Doctor");
  await field("Agent").selectOption({ label: "Front desk" });
  await press("Run checks");

  await sees("2 of 4 checks failed.");
  await expect
    .poll(() => tab.getByRole("row").nth(1).innerText())
    .toMatch(/Transcriber: Deepgram.*DEEPGRAM_API_KEY.*Front desk.*Failed/s);
  await expectAccessible("the doctor's report");
  await tab.getByRole("link", { name: "Front desk" }).first().click();
  expect(tab.url()).toMatch(/agents\/[\w-]+\/voice$/);
});
