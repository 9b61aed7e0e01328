import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { writeWav } from "../../src/voice/audio/wav.ts";
import { findChromium } from "../support/chromium.ts";
import { functionTool, objectSchema, startGateway, temporaryDirectory } from "../support/gateway.ts";
import { startHttpServer } from "../support/http-server.ts";
import { WIDEBAND } from "../support/providers/fake-speech-audio.ts";
import { MODEL_DIR } from "../support/real-speech.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";

// The gateway serves the built files: `npm test` builds them first.

export const PATIENCE = { timeout: 45_000, interval: 50 };
export const LOCAL_SPEECH = { voice: { provider: "local" }, transcriber: { provider: "local" } };

let sharedBrowser: ReturnType<typeof launch> | undefined;
afterAll(async () => (await sharedBrowser)?.close());

function launch(microphone?: Int16Array) {
  const args = ["--disable-gpu", "--disable-quic", "--use-fake-device-for-media-stream", "--deny-permission-prompts"];
  if (microphone) {
    const file = join(temporaryDirectory(), "microphone.wav");
    writeFileSync(file, writeWav(microphone, WIDEBAND));
    args.push(`--use-file-for-fake-audio-capture=${file}`);
  }
  return chromium.launch({ executablePath: findChromium(), args });
}

/** A tab with its own storage. `microphone` is audio that plays in a loop; without it, the browser refuses to give one. */
export async function openTab({ microphone, ...options } = {}) {
  // A microphone is set as the browser starts. Other tabs share one, as starting it takes longer than most tests.
  if (!microphone) sharedBrowser ??= launch();
  const browser = await (microphone ? launch(microphone) : sharedBrowser);
  const tab = await browser.newPage({ permissions: microphone && ["microphone"], ...options });
  const faults = [];
  tab.setDefaultTimeout(PATIENCE.timeout);
  tab.on("pageerror", (error) => faults.push(error.message));
  tab.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
  onTestFinished(async () => {
    await (microphone ? browser : tab).close();
    expect(faults).toEqual([]);
  });
  return tab;
}

/** A published assistant with a page at /p/desk, and the tool quote_fare. */
export async function startDesk({ script = [], settings = {}, tools = () => [], env, answer } = {}) {
  const llm = await startScriptedLlm(script);
  const backend = await startHttpServer(answer ?? (() => ({ json: { fare: "$27" } })));
  const gateway = await startGateway({
    env: { ...llm.env, CALLWRIGHT_MODEL_DIR: MODEL_DIR, ...env },
    allow: [backend.url],
  });
  const quote = functionTool(backend, "quote_fare", { parameters_schema: objectSchema({ to: "string" }) });
  const assistant = await gateway.parseAgentDocument({
    name: "Front desk",
    public_page: { slug: "desk" },
    ...settings,
    tools: [quote, ...tools(backend)],
  });
  const lastRecord = async () => gateway.session((await gateway.call("GET", "/api/v1/sessions"))[0].id).record();
  return { llm, backend, gateway, assistant, page: `${gateway.url}/p/desk`, lastRecord };
}

/** Someone else's site, on an origin of its own. */
export async function startSite(html, headers = {}) {
  const answer = () => ({ text: `<!doctype html>${html}`, headers: { "content-type": "text/html", ...headers } });
  return (await startHttpServer(answer)).url;
}

/** Opens a site that has the SDK's script tag, with a `client` whose events are kept. */
export async function openClient(gateway, options, tabOptions) {
  const tab = await openTab(tabOptions);
  await tab.goto(await startSite(`<script src="${gateway.url}/web/callwright.js"></script>`));
  await tab.evaluate((options) => {
    const names = "state text transcript speaking tool-started tool-finished turn-end session-end error".split(" ");
    window.client = new Callwright.CallwrightClient(options);
    window.seen = [];
    for (const type of names)
      client.on(type, (event) =>
        seen.push(type === "error" ? { type, code: event.code, message: event.message } : { type, ...event }),
      );
  }, options);
  const seen = (type) => tab.evaluate((type) => seen.filter((event) => event.type === type), type);
  const next = async (type, count = 1) => {
    await expect.poll(async () => (await seen(type)).length, PATIENCE).toBeGreaterThanOrEqual(count);
    return (await seen(type)).at(-1);
  };
  return {
    tab,
    seen,
    /** Resolves to the latest, once there are `count` of them. */
    next,
    /** Resolves to the error, if it fails. */
    start: (options) =>
      tab.evaluate((options) => client.start(options).catch(({ code, message }) => ({ code, message })), options),
    async type(text) {
      const turns = (await seen("turn-end")).length;
      await tab.evaluate((text) => client.send(text), text);
      await next("turn-end", turns + 1);
    },
    untilState: (state) => expect.poll(() => tab.evaluate(() => client.state), PATIENCE).toBe(state),
    answers: async () => (await seen("text")).map(({ text }) => text).join(""),
  };
}

/** A network between the browser and the gateway, which the test can take down. */
export async function startNetwork(gateway) {
  const sockets = new Set();
  let isDown = false;
  let swallows = [];
  const server = createServer((near) => {
    if (isDown) return near.destroy();
    const far = connect(Number(new URL(gateway.url).port), "127.0.0.1");
    for (const [from, to, way] of [
      [near, far, "up"],
      [far, near, "down"],
    ]) {
      // A stream with a gap in it can never go on.
      let hasGap = false;
      const passes = () => {
        hasGap ||= swallows.includes(way);
        return !hasGap;
      };
      sockets.add(from.on("error", () => {}));
      from.on("data", (bytes) => passes() && to.write(bytes)).on("close", () => passes() && to.end());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    isDown = true;
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    cut,
    /** Drops what goes "up" to the gateway or "down" from it, and closes nothing. */
    swallow(...ways) {
      swallows = ways;
    },
    restore() {
      isDown = false;
      swallows = [];
    },
  };
}

export async function say(tab, text) {
  await tab.getByRole("textbox").fill(text);
  await tab.keyboard.press("Enter");
}

export const logOf = (tab) => expect.poll(() => tab.getByRole("log").textContent(), PATIENCE);
