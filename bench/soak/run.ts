import { mkdtempSync, readdirSync, readlinkSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileAt, percentile, printTable, startServer } from "../processes.ts";
import { agents } from "../turns/agents.ts";
import { CALLWRIGHT, createAt, msToFirstWord, settingsFor, startServices } from "../turns/measure.ts";

const CONVERSATIONS = 1000;
const MINUTES = Number(process.env.SOAK_MINUTES ?? 20);
const SAMPLES = 10;
const TURNS_IN_A_CHAT = 6;
const PAUSE_MS = 9000;

function socketsOf(pid: number): number {
  const isSocket = (fd: string): boolean => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`).startsWith("socket:");
    } catch {
      return false;
    }
  };
  return readdirSync(`/proc/${pid}/fd`).filter(isSocket).length;
}

/** Conversations that come and go, a thousand at a time. One in ten is left without being ended. */
export async function run(): Promise<void> {
  const dataDir = mkdtempSync(join(tmpdir(), "callwright-bench-"));
  const services = await startServices([300, 10, 200]);
  const [node, ...args] = CALLWRIGHT;
  const server = await startServer(
    [node, "--expose-gc", "--import", fileAt("soak/probe.mjs"), ...args],
    settingsFor(services.url, dataDir),
  );
  const assistant_id = await createAt(server.url, "assistants/import", agents.plain(services.url));
  await createAt(server.url, "hooks", { target_url: `${services.url}/events`, events: ["call.ended"] });
  let waits: number[] = [];
  let failures = 0;
  let isOver = false;
  const chat = async (isLeft: boolean): Promise<void> => {
    const id = await createAt(server.url, "sessions", { assistant_id });
    for (let turn = 0; turn < TURNS_IN_A_CHAT && !isOver; turn++) {
      const wait = await msToFirstWord(`${server.url}/api/v1/sessions/${id}/messages`);
      waits.push(wait);
      await sleep(PAUSE_MS);
    }
    if (!isLeft) await createAt(server.url, `sessions/${id}/end`, {});
  };
  const caller = async (_: unknown, index: number): Promise<void> => {
    await sleep((index / CONVERSATIONS) * TURNS_IN_A_CHAT * (PAUSE_MS + 1000));
    while (!isOver)
      await chat(index % 10 === 0).catch((error) => console.error(`Failure ${++failures}: ${error.message}`));
  };
  const callers = Promise.all(Array.from({ length: CONVERSATIONS }, caller));
  const rows = {};
  for (let sample = 1; sample <= SAMPLES; sample++) {
    await sleep((MINUTES * 60_000) / SAMPLES);
    const { residentMb } = server.usage();
    process.kill(server.pid, "SIGUSR2");
    const { heapMb, timers } = JSON.parse(await server.nextOutput());
    rows[`minute ${(sample * MINUTES) / SAMPLES}`] = {
      ...{ turns: waits.length, failures, "first word p50 ms": percentile(waits, 0.5) },
      ...{ "resident MB": residentMb, "live heap MB": heapMb, timers, sockets: socketsOf(server.pid) },
    };
    waits = [];
  }
  isOver = true;
  await callers;
  await Promise.all([server.stop(), services.stop()]);
  rmSync(dataDir, { recursive: true });
  printTable(`Soak, ${CONVERSATIONS} conversations at a time`, rows);
}
