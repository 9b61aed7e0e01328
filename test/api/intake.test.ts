import { createServer } from "node:http";
import { expect, test } from "vitest";
import { Connections } from "../../src/sessions/stopping/connections.ts";
import { drain } from "../../src/sessions/stopping/drain.ts";
import { functionTool, startScene } from "../support/gateway.ts";
import { gate } from "../support/http-server.ts";

async function startDesk(options) {
  const scene = await startScene({ script: () => ({ text: "Here." }), ...options });
  const { gateway, assistant } = scene;
  return {
    ...scene,
    start: (channel) => gateway.request("POST", "/api/v1/sessions", { assistant_id: assistant.id, channel }),
    readiness: async () => (await gateway.request("GET", "/readyz")).status,
    runLate(ms, samples = 12) {
      for (let sample = 0; sample < samples; sample++) gateway.internals.intake.noteLateness(ms);
    },
  };
}

test("lateness that a caller would hear refuses new conversations, if it lasts and there are calls to protect", async () => {
  const { gateway, runLate, start } = await startDesk();
  const { intake } = gateway.internals;
  runLate(200);
  expect(intake.isOverloaded).toBe(false);
  await start("web");

  runLate(0, 1);
  runLate(200, 11);
  expect(intake.isOverloaded).toBe(false);
  runLate(200, 1);
  expect(() => intake.admit("chat")).toThrow(/overloaded/);
  runLate(0, 1);
  expect((await start("web")).status).toBe(201);
});

test("a call beyond CALLWRIGHT_MAX_CALLS is told when to try again, and a chat is not counted", async () => {
  const { start, gateway } = await startDesk({ env: { CALLWRIGHT_MAX_CALLS: "1" } });
  const first = await start("web");

  const refused = await start("web");

  expect([refused.status, refused.headers.get("retry-after"), refused.body.error.type]).toEqual([
    503,
    "1",
    "unavailable",
  ]);
  expect((await start("chat")).status).toBe(201);
  await gateway.session(first.body.data.id).end();
  await expect.poll(async () => (await start("web")).status).toBe(201);
});

test("a draining gateway is not ready and starts nothing, but finishes its turn", async () => {
  const slow = gate();
  const { gateway, chat, backend, start, readiness } = await startDesk({
    script: [{ toolCall: { name: "book" } }, { text: "Booked." }],
    answer: () => slow.opened,
    tools: (backend) => [functionTool(backend, "book")],
  });
  const turn = chat.say("Book.");
  await expect.poll(() => backend.requests.length).toBe(1);
  expect(await readiness()).toBe(200);

  const drained = drain(gateway.internals.host, new Connections(createServer()), new AbortController().signal);
  expect([await readiness(), (await start("chat")).status, (await gateway.request("GET", "/healthz")).status]).toEqual([
    503, 503, 200,
  ]);
  slow.open({ text: "Ok." });

  expect((await turn).text).toBe("Booked.");
  await drained;
});
