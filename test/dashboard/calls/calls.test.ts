import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { objectSchema } from "../../support/gateway.ts";
import { startFakeDeepgram } from "../../support/providers/fake-deepgram.ts";
import { quiet } from "../../support/providers/fake-speech-audio.ts";
import { importDesk, openDashboard, startWorld } from "../harness.ts";

const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';

test("a live conversation fills in as it goes, markup stays text, and an unknown write stands out everywhere", async () => {
  const answer = ({ path }, response) => (path === "/book_ride" ? void response.destroy() : { json: { note: MARKUP } });
  const world = await startWorld({ answer, env: { CALLWRIGHT_LOG_LEVEL: "error" } });
  const { gateway } = world;
  const { id } = await importDesk(world, { name: MARKUP });
  const calm = await gateway.startSession(id, { identifier: "calm" });
  await calm.say('quote_fare {"to": "pier"}');
  const chat = await gateway.startSession(id, { identifier: "troubled" });
  const { tab, visit, press, field, sees, expectAccessible } = await openDashboard(gateway);
  await visit(`/calls/${chat.id}`);
  await sees("Nothing has been said yet");

  await chat.say(`quote_fare ${JSON.stringify({ to: MARKUP })}`);
  await tab.locator("summary", { hasText: "quote_fare" }).click();
  await sees(/^quote = .*<b>bold/);
  await chat.say("book_ride {}");
  await chat.say("Yes");
  await sees("1 write may or may not have happened");
  await press("Show");
  await sees("Idempotency key");
  expect(await tab.locator("main img, main b").count()).toBe(0);
  await expectAccessible("an open tool call");

  await visit("/calls");
  const rows = tab.locator("tbody tr");
  await expect
    .poll(() => rows.allInnerTexts())
    .toEqual([expect.stringContaining("Unknown write"), expect.not.stringContaining("Unknown")]);
  await field("Tool outcome").selectOption("unknown");
  await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining("troubled")]);

  await visit("/health");
  const bar = tab.getByRole("figure", { name: "Volume" }).getByRole("button", { name: /Failed 1$/ });
  await bar.focus();
  await tab.keyboard.press("ArrowLeft");
  await tab.keyboard.press("Enter");
  await bar.click();
  await press("Failed");
  const behind = tab.getByRole("region", { name: "The tool calls behind it" }).getByRole("link");
  await expect.poll(() => behind.allInnerTexts()).toEqual(["book_ride"]);
  await behind.click();
  await sees("Idempotency key");
});

test("the gateway's own post-prompt report opens in the same view", async () => {
  const world = await startWorld({ answer: () => ({ json: { fare: "$27" } }) });
  const { gateway, backend } = world;
  const { id } = await importDesk(world, { post_prompt: { prompt: "Summarise.", url: `${backend.url}/report` } });
  const chat = await gateway.startSession(id);
  await chat.say('quote_fare {"to": "pier"}');
  await chat.end();
  await expect.poll(() => backend.requests.at(-1).path).toBe("/report");

  const { tab, visit, press, field, sees } = await openDashboard(gateway);
  await visit("/calls/report");
  await field("Report").fill("{}");
  await press("Open");
  await sees("This is not a post-prompt report");
  await field("Report").fill(backend.requests.at(-1).text);
  await press("Open");
  await tab.locator("summary", { hasText: 'to: "pier"' }).click();
  await sees(`POST ${backend.url}/quote_fare`);
  await sees("Answered in");
  expect(await tab.getByRole("region", { name: "Summary" }).innerText()).toContain("Heard:");
});

test("a turn whose model failed says why, in the test panel and in the record", async () => {
  const world = await startWorld({ script: [{ status: 401 }], env: { CALLWRIGHT_LOG_LEVEL: "silent" } });
  const { id } = await importDesk(world);
  const { tab, visit, press, follow, sees, tester, say } = await openDashboard(world.gateway);
  await visit(`/agents/${id}/test?start=text`);
  await say("Hello");
  await tester.sees("Sorry");
  await tester.sees("Check OPENAI_API_KEY");
  await press("End");
  await follow("View record");
  await sees(/The model failed, at \d+:\d\d:\d\d.*Check OPENAI_API_KEY/);
  expect(await tab.locator(".turn").innerText()).toMatch(/Hello.*Sorry.*Check OPENAI_API_KEY/s);
});

test("a replay against an edited draft shows the turn that differs, sends nothing, and gives its scenario", async () => {
  const world = await startWorld();
  const { gateway, backend } = world;
  const { id } = await importDesk(world);
  const chat = await gateway.startSession(id);
  for (const text of ["Hello", 'quote_fare {"to": "pier"}']) await chat.say(text);
  await chat.end();
  const [quote, book] = (await gateway.call("GET", `/api/v1/assistants/${id}`)).tools;
  await gateway.call("PATCH", `/api/v1/assistants/${id}`, {
    tools: [{ ...quote, parameters_schema: objectSchema({ to: "integer" }) }, book],
  });

  const { tab, visit, press, dialog, expectAccessible } = await openDashboard(gateway);
  await visit(`/calls/${chat.id}`);
  await press("Replay");
  await dialog.press("Run");
  await dialog.sees("It first differs in turn 2");
  await dialog.sees(/^Invalid$/);
  await expectAccessible("a replay");
  const [download] = await Promise.all([tab.waitForEvent("download"), dialog.press("Download the scenario")]);
  expect(download.suggestedFilename()).toMatch(/\.scenario\.yaml$/);
  expect(readFileSync(await download.path(), "utf8")).toMatch(/caller: Hello.*quote_fare/s);
  await dialog.field("Against").selectOption("Version 1");
  await dialog.press("Run");
  await dialog.sees("The same tool calls");
  expect(backend.requests).toHaveLength(1);
});

test("a test by voice uses the microphone, and its record has a recording and the voice's stages", async () => {
  const deepgram = await startFakeDeepgram();
  const world = await startWorld({ env: deepgram.env });
  const { id } = await importDesk(world, { first_message: "Hello.", call_handling: { record: true } });
  const { tab, visit, press, follow, sees, tester, say } = await openDashboard(world.gateway, {
    microphone: quiet(1000),
  });
  await visit(`/agents/${id}`);
  await press("Start by voice");
  await tester.sees("Hello.");
  await say("Hi");
  await tester.sees("Heard: Hi");
  await tab.getByRole("img", { name: "The agent is answering" }).waitFor({ state: "detached" });
  await press("End");
  await follow("View record");
  await sees("Speaking");
  await expect.poll(() => tab.locator("audio").evaluate(({ duration }) => duration)).toBeGreaterThan(0);
});
