import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { API_KEY } from "../../test/support/client.ts";
import { fileAt, percentile, startServer } from "../processes.ts";
import { agents } from "./agents.ts";

export interface Workload {
  /** To the first token, between tokens, and of the tool. */
  delaysMs: [number, number, number];
  conversations: number;
  turns: number;
  warmUpTurns: number;
  /** The caller's pause between turns. */
  pauseMs: number;
  tools?: number;
}

export const workloads = {
  burst: { delaysMs: [0, 0, 0], conversations: 40, turns: 15, warmUpTurns: 10, pauseMs: 0 },
  quiet: { delaysMs: [300, 10, 200], conversations: 5, turns: 6, warmUpTurns: 3, pauseMs: 500 },
  busy: { delaysMs: [300, 10, 200], conversations: 300, turns: 4, warmUpTurns: 3, pauseMs: 2000 },
  short: { delaysMs: [100, 5, 50], conversations: 320, turns: 2, warmUpTurns: 1, pauseMs: 2000, tools: 20 },
} satisfies Record<string, Workload>;

export const CALLWRIGHT = [process.execPath, fileAt("../dist/cli.js"), "serve", "--port", "0"];

const WARM_UP_CONVERSATIONS = 20;
const connections = new Agent({ keepAlive: true });

export async function post(url: string, body: object, accept = "application/json") {
  const headers = { "x-api-key": API_KEY, "content-type": "application/json", accept };
  const [response] = await once(
    request(url, { method: "POST", headers, agent: connections }).end(JSON.stringify(body)),
    "response",
  );
  if (response.statusCode >= 300) throw new Error(`${url} answered ${JSON.stringify(await json(response))}`);
  return response;
}

export async function msToFirstWord(messagesUrl: string): Promise<number> {
  const askedAt = performance.now();
  let firstWordAt: number;
  let events = "";
  for await (const chunk of (await post(messagesUrl, { text: "Has my parcel left?" }, "text/event-stream")).setEncoding(
    "utf8",
  )) {
    events += chunk;
    if (events.includes('"type":"text"')) firstWordAt ??= performance.now();
  }
  if (!/"text":"[^"]*shipped/.test(events)) throw new Error(`The answer does not hold the tool's result: ${events}`);
  return firstWordAt - askedAt;
}

export function startServices(delaysMs: number[]) {
  return startServer([process.execPath, "--import", "tsx", fileAt("turns/services.ts"), ...delaysMs.map(String)]);
}

export const settingsFor = (servicesUrl: string, dataDir: string): Record<string, string> => ({
  OPENAI_BASE_URL: `${servicesUrl}/v1`,
  OPENAI_API_KEY: "scripted",
  CALLWRIGHT_API_KEY: API_KEY,
  CALLWRIGHT_DATA_DIR: dataDir,
  CALLWRIGHT_EGRESS_ALLOW: servicesUrl,
});

export const createAt = async (origin: string, path: string, body: object): Promise<string> =>
  (await json(await post(`${origin}/api/v1/${path}`, body))).data.id;

/** Starts a fresh server and fresh services, drives one workload through them, and reports what the server spent. */
export async function measure(command: string[], workload: Workload, agent = agents.plain) {
  const dataDir = mkdtempSync(join(tmpdir(), "callwright-bench-"));
  const services = await startServices(workload.delaysMs);
  const server = await startServer(command, settingsFor(services.url, dataDir));
  const create = (path: string, body: object) => createAt(server.url, path, body);
  try {
    const assistant_id = await create("assistants/import", agent(services.url, workload.tools));
    const crowd = async (size: number, turns: number, arrivalSpreadMs: number): Promise<number[]> => {
      const waits: number[] = [];
      const converse = async (_: unknown, index: number): Promise<void> => {
        await sleep((index / size) * arrivalSpreadMs);
        const id = await create("sessions", { assistant_id, channel: "chat" });
        for (let turn = 0; turn < turns; turn++) {
          waits.push(await msToFirstWord(`${server.url}/api/v1/sessions/${id}/messages`));
          if (workload.pauseMs > 0) await sleep(workload.pauseMs);
        }
      };
      await Promise.all(Array.from({ length: size }, converse));
      return waits;
    };
    await crowd(WARM_UP_CONVERSATIONS, workload.warmUpTurns, 0);
    const before = server.usage();
    const waits = await crowd(workload.conversations, workload.turns, workload.pauseMs * 1.5);
    const after = server.usage();
    return {
      "CPU ms a turn": (after.cpuMs - before.cpuMs) / waits.length,
      "first word p50 ms": percentile(waits, 0.5),
      "first word p99 ms": percentile(waits, 0.99),
      "memory MB": after.residentMb,
    };
  } finally {
    await Promise.all([server.stop(), services.stop()]);
    rmSync(dataDir, { recursive: true });
  }
}
