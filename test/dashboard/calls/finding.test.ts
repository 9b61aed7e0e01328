import { expect, test } from "vitest";
import { functionTool } from "../../support/gateway.ts";
import { addMember } from "../../support/people.ts";
import { importDesk, obedient, openDashboard, startWorld } from "../harness.ts";

const QUIET = { CALLWRIGHT_LOG_LEVEL: "silent" };

/** Resolves to a function that tells whether the text has been on the page since, however briefly. */
async function watchFor(tab, text) {
  await tab.evaluate((text) => {
    window.wasSeen = false;
    const look = () => (window.wasSeen ||= document.body.textContent.includes(text));
    new MutationObserver(look).observe(document.body, { childList: true, subtree: true, characterData: true });
  }, text);
  return () => tab.evaluate(() => wasSeen);
}

async function converse(gateway, id, identifier, ...lines) {
  const chat = await gateway.startSession(id, { identifier });
  for (const line of lines) await chat.say(line);
  return chat;
}

test("what was erased or deleted, here or elsewhere, is not shown again on Back", async () => {
  const world = await startWorld();
  const { gateway } = world;
  const { id } = await importDesk(world);
  await converse(gateway, id, "ann", "Secret of ann");
  const bob = await converse(gateway, id, "bob", "Secret of bob");
  await bob.end();
  const { tab, visit, press, follow, dialog, sees } = await openDashboard(gateway);

  await visit("/calls");
  await follow("ann");
  await press("Erase this conversation");
  await dialog.press("Erase");
  await tab.getByRole("link", { name: "bob" }).waitFor();
  const sawAnn = await watchFor(tab, "Secret of ann");
  await tab.goBack();
  await sees("This conversation is not here");
  expect(await sawAnn()).toBe(false);

  await visit(`/calls/${bob.id}`);
  await sees("Secret of bob");
  await visit("/credentials");
  await gateway.call("DELETE", `/api/v1/sessions/${bob.id}`);
  const sawBob = await watchFor(tab, "Secret of bob");
  await tab.goBack();
  await sees("This conversation is not here");
  expect(await sawBob()).toBe(false);

  const hook = await gateway.call("POST", "/api/v1/hooks", { target_url: `${world.backend.url}/old-hook` });
  await visit(`/webhooks/${hook.id}`);
  await sees("/old-hook");
  await gateway.call("DELETE", `/api/v1/hooks/${hook.id}`);
  await tab.evaluate(() => dispatchEvent(new Event("visibilitychange")));
  await expect.poll(() => tab.locator("main").innerText()).not.toContain("/old-hook");
});

test("a caller is erased after a count of what will go, and a hidden caller takes nobody else along", async () => {
  const world = await startWorld();
  const { gateway } = world;
  const { id } = await importDesk(world);
  const clinic = await importDesk(world, { name: "Clinic", public_page: null, privacy: "redacted" });
  await (await converse(gateway, id, "ann", "One")).end();
  const live = await converse(gateway, id, "ann", "Two");
  await converse(gateway, id, "bob", "Three");
  const hidden = await converse(gateway, clinic.id, "+14155550111", "Four");
  await converse(gateway, clinic.id, "+14155550122", "Five");
  const { tab, visit, press, dialog, sees, expectAccessible } = await openDashboard(gateway);
  const callers = () => tab.locator("tbody .subject a").allInnerTexts();

  await visit(`/calls/${live.id}`);
  await press("Erase this caller");
  await dialog.sees(/2 conversations of ann .* 1 is live/);
  await expectAccessible("an erasure");
  await dialog.press("Erase");
  await expect.poll(callers).toEqual(["Hidden caller", "Hidden caller", "bob"]);

  await visit(`/calls/${hidden.id}`);
  await sees("Personal details are hidden");
  await press("Erase this caller");
  await dialog.field("Phone number or identifier").fill("[redacted]");
  await dialog.sees("No conversation is of");
  await dialog.field("Phone number or identifier").fill("+1 (415) 555-0111");
  await dialog.sees("1 conversation of");
  await dialog.press("Erase");
  await expect.poll(callers).toEqual(["Hidden caller", "bob"]);
  expect((await gateway.request("GET", `/api/v1/sessions/${hidden.id}`)).status).toBe(404);
});

test("failures are marked alike under any filter, live or ended, and explained on the page", async () => {
  const answer = ({ path }, response) =>
    path === "/book_ride" ? void response.destroy() : { status: 400, json: { problem: "No such pier" } };
  const script = (request) => {
    const said = request.messages.findLast(({ role }) => role === "user").content;
    if (request.messages.at(-1).role === "tool") return { text: "Hm." };
    return { Break: { status: 400 }, Hush: { text: "" } }[said] ?? obedient(request);
  };
  const world = await startWorld({ script, answer, env: QUIET });
  const { gateway, backend } = world;
  const tools = [functionTool(backend, "quote_fare", { risk_level: "read" }), functionTool(backend, "book_ride")];
  const { id } = await importDesk(world, { steps: undefined, tools });
  const doubtful = await converse(gateway, id, "doubtful", "book_ride {}");
  await (await converse(gateway, id, "refused", "quote_fare {}", "Thanks")).end();
  await converse(gateway, id, "broken", "Break");
  await converse(gateway, id, "silent", "Hush");
  await converse(gateway, id, "fine", "Hello");
  await doubtful.end();
  const { tab, visit, follow, field, press, sees, expectAccessible } = await openDashboard(gateway);
  const rows = () =>
    tab
      .locator("tbody tr")
      .evaluateAll((all) =>
        all.map((row) => [...row.querySelectorAll("a, .badge")].map(({ textContent }) => textContent).join(", ")),
      );

  await visit("/calls");
  const ofTools = ["refused, Tool failed", "doubtful, Unknown write"];
  await expect
    .poll(rows)
    .toEqual(["fine, Live", "silent, Live, Model failed", "broken, Live, Model failed", ...ofTools]);
  expect(await tab.locator("tbody time").first().innerText()).toMatch(/\d:\d\d:\d\d/);
  await follow("silent");
  await sees(/The model failed, at .* The model gave no answer/);
  await tab.goBack();
  await field("Tool outcome").selectOption("A tool failed");
  await expect.poll(rows).toEqual(ofTools);

  await follow("refused");
  await sees(/The tool quote_fare failed, at .* The backend answered HTTP 400.*No such pier/);
  await sees(`POST ${backend.url}/quote_fare`);
  await press("Show");
  expect(await tab.evaluate(() => document.activeElement.textContent)).toContain("This tool failed.");
  expect(await tab.locator(".turn time").allInnerTexts()).toEqual(
    Array(5).fill(expect.stringMatching(/^\d+:\d\d:\d\d/)),
  );
  expect(await tab.locator("main").innerText()).toContain("Ended by you or your app");
  await expectAccessible("a failed tool call");
});

test("filters and page outlast Back, the back link and a reload, in any list", async () => {
  const world = await startWorld();
  const { gateway } = world;
  const history = Array.from({ length: 1000 }, (_, index) => ({ role: "user", text: `Line ${index + 1}` }));
  const long = await importDesk(world, { name: "Long", public_page: null, history });
  await (await converse(gateway, long.id, "oldest", "The last one")).end();
  const { id } = await importDesk(world);
  await Promise.all(Array.from({ length: 50 }, () => gateway.startSession(id)));
  for (let at = 0; at < 51; at++)
    await gateway.call("POST", "/api/v1/assistants", { name: `Spare ${at}`, system_prompt: "Help." });
  const { tab, visit, press, follow, field, dialog, sees } = await openDashboard(gateway);
  const hasRows = (count) => expect.poll(() => tab.locator("tbody tr").count()).toBe(count);
  const isAsLeft = async () => {
    await sees("Page 2");
    await hasRows(1);
    expect(await field("Channel").inputValue()).toBe("chat");
  };

  await visit("/calls");
  await field("Channel").selectOption("Text chat");
  await expect.poll(() => tab.locator(".list").getAttribute("aria-busy")).toBe("false");
  await press("Next");
  await follow("oldest");
  await expect.poll(() => tab.locator(".turn").count()).toBeGreaterThan(1000);
  expect(await tab.locator(".turn").last().textContent()).toContain("Heard: The last one");
  await tab.goBack();
  await isAsLeft();
  await follow("oldest");
  await tab.reload();
  await tab.locator("a.back").click();
  await isAsLeft();

  await follow("oldest");
  await press("Erase this conversation");
  await dialog.press("Erase");
  await hasRows(50);
  expect(await field("Channel").inputValue()).toBe("chat");

  await visit("/agents?q=Spare");
  await press("Next");
  await hasRows(1);
  await tab.locator("tbody .subject a").click();
  await tab.locator("a.back").click();
  await sees("Page 2");
  await hasRows(1);
});

test("a conversation names its side of an experiment, and viewers and analysts are offered only what works", async () => {
  const world = await startWorld();
  const { gateway } = world;
  const { id } = await importDesk(world);
  await gateway.call("PATCH", `/api/v1/assistants/${id}`, { first_message: "New" });
  await gateway.call("POST", `/api/v1/assistants/${id}/experiments`, { version: "draft", share: 1 });
  const chat = await converse(gateway, id, "ann", 'quote_fare {"to": "pier"}');
  const { tab, visit, sees } = await openDashboard(gateway);
  const become = async (role) => {
    const [name, value] = (await addMember(gateway, role)).cookie.split("=");
    await tab.context().clearCookies();
    await tab.context().addCookies([{ name, value, url: gateway.url }]);
    await tab.reload();
  };
  const buttons = () => tab.getByRole("main").getByRole("button", { disabled: false }).allInnerTexts();

  await become("viewer");
  await visit(`/calls/${chat.id}`);
  await sees("Version 2, the candidate of an experiment");
  await expect.poll(async () => (await buttons()).filter(Boolean)).toEqual(["Watch"]);
  await visit("/calls");
  expect(await buttons()).toEqual([]);

  await chat.end();
  await become("analyst");
  for (const page of ["/overview", "/health"]) {
    await visit(page);
    await tab.getByRole("figure", { name: "Volume" }).waitFor();
    expect(await tab.locator('main a[href^="#/calls"], .bars button:not([aria-disabled]), [role=alert]').count()).toBe(
      0,
    );
    expect(await tab.locator("main").innerText()).not.toMatch(/(?<!tool )\bcalls?\b/i);
  }
});
