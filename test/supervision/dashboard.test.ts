import { expect, test } from "vitest";
import { startPhones } from "../phone/scene.ts";
import { superviseInChromium } from "./in-chromium.ts";
import { supervise } from "./scene.ts";

test("a Twilio call is listened to and taken over in the dashboard, and leaving the page gives it back", async () => {
  const { gateway, callIn, sessions, llm } = await startPhones("twilio", { script: () => ({ text: "Done." }) });
  const phone = await callIn();
  const [{ id }] = await sessions();
  const { tab, press, sees } = await superviseInChromium(gateway, id, phone, llm);

  await press("Take over by text");
  await sees("reads out what you type");
  await tab.keyboard.type("One moment");
  await tab.keyboard.press("Enter");
  await phone.hears("One moment");
  await tab.getByRole("main").getByRole("link", { name: "Conversations" }).click();

  await phone.hears("One moment Done.");
  expect(await supervise(gateway, id).state()).toEqual({ audio: "on", takeover: null, listeners: 0 });
});
