import { expect, onTestFinished, test, vi } from "vitest";
import { Intake } from "../../src/sessions/intake.ts";
import { readSettings } from "../../src/settings.ts";
import { openBrowser } from "../support/browser.ts";
import { startDesk } from "./harness.ts";

async function visit(page, init) {
  const response = await fetch(`${page}/sessions`, { method: "POST", ...init });
  return { status: response.status, headers: response.headers, ...(await response.json()) };
}
const from = (address) => ({ headers: { "x-forwarded-for": address } });
const chatAt = async (page, init) => openBrowser(`${(await visit(page, init)).data.socket_url}&mode=text`);
const BEHIND_PROXY = { CALLWRIGHT_TRUSTED_PROXIES: "127.0.0.1" };

test("a page exists only while the published version has one", async () => {
  const { gateway } = await startDesk();
  const { id } = await gateway.call("POST", "/api/v1/assistants", { name: "Shop", public_page: { slug: "shop" } });
  const page = `${gateway.url}/p/shop`;
  const statuses = async () => [(await fetch(page)).status, (await visit(page)).status];

  expect(await statuses()).toEqual([404, 404]);
  await gateway.call("POST", `/api/v1/assistants/${id}/publish`);
  expect(await statuses()).toEqual([200, 201]);
  await gateway.call("PATCH", `/api/v1/assistants/${id}`, { public_page: null });
  await gateway.call("POST", `/api/v1/assistants/${id}/publish`);
  expect(await statuses()).toEqual([404, 404]);
});

test("a visitor cannot bring an identifier or variables", async () => {
  const { page, lastRecord, backend } = await startDesk({
    script: [{ toolCall: { name: "quote_fare", arguments: { to: "airport" } } }, { text: "Done." }],
    settings: { caller_identity: { enabled: true } },
  });
  const body = JSON.stringify({ identifier: "claimed", variables: { role: "claimed" } });
  const { data, findings } = await visit(page, { body });
  await (await openBrowser(`${data.socket_url}&mode=text&identifier=claimed`)).type("Hello");

  expect(findings.map(({ path }) => path)).toEqual(["identifier", "variables"]);
  expect(backend.requests[0].text + JSON.stringify(await lastRecord())).not.toContain("claimed");
});

test("a visitor's token is no API key", async () => {
  const { page } = await startDesk();
  const socket = new URL((await visit(page)).data.socket_url);
  const headers = { authorization: `Bearer ${socket.searchParams.get("token")}` };

  expect((await fetch(new URL(socket.pathname.replace(/\/socket$/, ""), page), { headers })).status).toBe(401);
});

test("nothing private is shown: not on the pages, and not when a start fails", async () => {
  const settings = { description: "private", system_prompt: "private", required_variables: ["private"] };
  const { gateway, page, assistant } = await startDesk({ settings, env: { CALLWRIGHT_LOG_LEVEL: "silent" } });
  const [home, ...others] = await Promise.all(
    [gateway.url, page, `${page}/about`].map(async (url) => (await fetch(url)).text()),
  );
  const refused = await visit(page);

  expect(refused).toMatchObject({ status: 424, error: { message: expect.stringContaining("not available") } });
  expect(JSON.stringify([home, others, refused])).not.toMatch(new RegExp(`private|quote_fare|${assistant.id}`));
  expect(home).toContain("dashboard.js");
  expect(home).not.toMatch(/Front desk|\/p\/desk/);
});

test("origins names the sites that may start sessions or frame the page", async () => {
  const public_page = { slug: "desk", origins: ["https://shop.example/"] };
  const { gateway, page } = await startDesk({ settings: { public_page } });
  const statusFrom = async (origin) => (await visit(page, { headers: { origin } })).status;

  expect(await statusFrom("https://shop.example")).toBe(201);
  expect(await statusFrom(gateway.url)).toBe(201);
  expect(await statusFrom("https://shop.example.other.example")).toBe(403);
  expect((await fetch(page)).headers.get("content-security-policy")).toMatch(
    /ancestors 'self' https:\/\/shop\.example$/,
  );
  await expect(
    gateway.parseAgentDocument({ name: "Other", public_page: { slug: "other", origins: ["https://*.shop.example"] } }),
  ).rejects.toThrow(/no wildcard/);
});

test("one address has five sessions at once, whatever it says it is", async () => {
  const { page } = await startDesk();
  const replies = await Promise.all([1, 2, 3, 4, 5, 6, 7].map((host) => visit(page, from(`203.0.113.${host}`))));

  expect(replies.map(({ status }) => status).sort()).toEqual([201, 201, 201, 201, 201, 429, 429]);
  expect(replies.find(({ status }) => status === 429).headers.get("retry-after")).toBe("30");
});

test("behind a trusted proxy each visitor has ten starts a minute, and an IPv6 network is one visitor", async () => {
  const { page } = await startDesk({ env: BEHIND_PROXY });
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  for (let host = 1; host <= 10; host++) {
    const chat = await chatAt(page, from(`2001:db8::${host}`));
    chat.send({ type: "end" });
    await chat.closed;
  }

  expect((await visit(page, from("2001:db8::99"))).status).toBe(429);
  expect((await visit(page, from("2001:db8:1::1"))).status).toBe(201);
});

test("a page's place is given back when its session ends, or nobody comes", async () => {
  const { page, lastRecord } = await startDesk({ settings: { public_page: { slug: "desk", max_sessions: 1 } } });
  const chat = await chatAt(page);
  expect((await visit(page)).status).toBe(429);
  chat.send({ type: "end" });
  await chat.closed;

  vi.useFakeTimers({ toFake: ["setTimeout"] });
  const unused = await visit(page);
  vi.advanceTimersByTime(30_000);
  vi.useRealTimers();

  expect(unused.status).toBe(201);
  await expect.poll(lastRecord).toMatchObject({ end_reason: "never_connected" });
  expect((await visit(page)).status).toBe(201);
});

test("a flood of messages ends the session", async () => {
  const { page } = await startDesk({ script: () => ({ text: "Yes." }) });
  const chat = await chatAt(page);
  const send = () => chat.send({ type: "text", text: "Again" });
  chat.socket.on("message", (frame) => frame.includes("turn_end") && send());
  send();

  expect(await chat.next("session_end")).toMatchObject({ reason: "rate_limited" });
});

/** Moves the clock that budgets refill by. */
function pausing() {
  const now = performance.now.bind(performance);
  let skippedMs = 0;
  const spy = vi.spyOn(performance, "now").mockImplementation(() => now() + skippedMs);
  // The skipped time would pass for an overloaded event loop, on a machine that takes seconds over a test.
  const load = vi.spyOn(Intake.prototype, "noteLateness").mockReturnValue();
  for (const each of [spy, load]) onTestFinished(() => each.mockRestore());
  return (seconds) => {
    skippedMs += seconds * 1000;
  };
}

test("long messages from one address reach the model only within its budget", async () => {
  const { page, llm } = await startDesk({ script: () => ({ text: "Yes." }), env: BEHIND_PROXY });
  const [first, second] = [await chatAt(page, from("203.0.113.1")), await chatAt(page, from("203.0.113.1"))];

  first.send({ type: "text", text: "a".repeat(4001) });
  expect(await first.next("error")).toMatchObject({ message: expect.stringContaining("at most 4,000 characters") });
  for (let count = 0; count < 3; count++) await first.type("b".repeat(4000));
  second.send({ type: "text", text: "c".repeat(4000) });
  expect(await second.next("error")).toMatchObject({ code: "rate_limited" });
  await (await chatAt(page, from("203.0.113.2"))).type("d".repeat(4000));

  expect(llm.requests.map(({ messages }) => messages.at(-1).content[0])).toEqual(["b", "b", "b", "d"]);
});

test.each([
  // The opening is a turn too.
  ["turns", "Hello.", 3, [199, 199, 199]],
  ["text", "a".repeat(4000), 21, [10, 10, 5]],
])(
  "a patient visitor runs out of %s in each conversation, and then for the day",
  async (_, text, seconds, expected) => {
    const pause = pausing();
    const { page, llm } = await startDesk({ script: () => ({ text: "Yes." }), env: BEHIND_PROXY });
    const turns = [];

    while (turns.length < 9) {
      const visited = await visit(page, from("203.0.113.1"));
      if (visited.status === 429) break;
      const before = llm.requests.length;
      const chat = await openBrowser(`${visited.data.socket_url}&mode=text`);
      const send = () => {
        pause(seconds);
        chat.send({ type: "text", text });
      };
      chat.socket.on("message", (frame) => frame.includes("turn_end") && send());
      send();
      await chat.closed;
      expect(chat.events.at(-1)).toEqual({ type: "session_end", reason: "rate_limited" });
      turns.push(llm.requests.length - before);
    }

    expect(turns.slice(0, 3)).toEqual(expected);
    // What has refilled meanwhile may allow a short one more.
    expect(turns.length).toBeLessThan(6);
    expect((await visit(page, from("203.0.113.2"))).status).toBe(201);
  },
);

test("a page that has had its turns for the day takes nobody until they refill", async () => {
  const pause = pausing();
  const settings = { public_page: { slug: "desk", max_turns_per_day: 3 } };
  const { page } = await startDesk({ script: () => ({ text: "Yes." }), settings, env: BEHIND_PROXY });
  const chat = await chatAt(page, from("203.0.113.1"));
  await chat.type("One.");
  await chat.type("Two.");
  await chat.closed;

  expect(await visit(page, from("203.0.113.2"))).toMatchObject({
    status: 429,
    error: { message: expect.stringContaining("budget for the day") },
  });
  pause(86_400);
  expect((await visit(page, from("203.0.113.2"))).status).toBe(201);
});

test("the SDK's files are compressed and revalidated, and no other file is served", async () => {
  const { gateway } = await startDesk();
  const { headers } = await fetch(`${gateway.url}/web/callwright.js`);
  const again = await fetch(`${gateway.url}/web/callwright.js`, { headers: { "if-none-match": headers.get("etag") } });

  expect([headers.get("content-encoding"), again.status]).toEqual(["gzip", 304]);
  expect((await fetch(`${gateway.url}/web/..%2Fcli.js`)).status).toBe(404);
});

test("a bad list of proxies is refused by name", () => {
  expect(() => readSettings({ CALLWRIGHT_TRUSTED_PROXIES: "true" })).toThrow(/CALLWRIGHT_TRUSTED_PROXIES: List/);
});
