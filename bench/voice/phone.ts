import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { chosen, installPythonPeers, percentile, printTable } from "../processes.ts";
import { callwright } from "./callwright.ts";
import type { Contestant } from "./contestant.ts";
import { Arrivals, Crowd, onSecondCore, p99Of, pin, TURN_EVERY_MS } from "./crowd.ts";
import { peer } from "./peers.ts";
import { startServices } from "./services.ts";

const CROWDS = [10, 30, 40, 50, 60, 100, 200, 250, 280, 320, 360, 400];
const MEASURED_MS = 20_000;
const LATE_MS = 20;

const contestants: Record<string, Contestant> = { callwright, pipecat: peer("pipecat") };

/** Grows the crowd until audio is late, and gives a row for each size. */
async function measure(start: Contestant): Promise<Record<string, number>[]> {
  const arrivals = new Arrivals();
  const services = await startServices(200, arrivals.note);
  const agent = await start(services, { listener: "flux", reply: "model", risk: "read", isOnPhone: true });
  const crowd = new Crowd(agent);
  const rows = [];
  pin(agent.pid, 0);
  try {
    for (const calls of CROWDS) {
      await crowd.growTo(calls);
      await sleep(TURN_EVERY_MS / 2);
      arrivals.lateness.reset();
      crowd.forgetTimes();
      const [before, ownBefore] = [agent.usage(), process.cpuUsage()];
      const stalls = monitorEventLoopDelay();
      stalls.enable();
      await sleep(MEASURED_MS);
      stalls.disable();
      const [after, own] = [agent.usage(), process.cpuUsage(ownBefore)];
      const load = (after.cpuMs - before.cpuMs) / MEASURED_MS;
      const late = [p99Of(arrivals.lateness), p99Of(crowd.underruns)];
      rows.push({
        calls,
        "in late, p99 ms": late[0],
        "out late, p99 ms": late[1],
        "to result, p50 ms": percentile(crowd.waitsMs, 0.5) ?? Infinity,
        "core %": load * 100,
        "calls a core": calls / load,
        MB: after.residentMb,
        "MB an added call": rows.length === 0 ? Number.NaN : (after.residentMb - rows[0].MB) / (calls - rows[0].calls),
        "driver %": (own.user + own.system) / (MEASURED_MS * 10),
        "driver stall ms": stalls.max / 1e6,
      });
      if (rows.length === 1 && crowd.failures > 0)
        throw new Error("Even the first calls got no answer, so the contestant is set up wrongly.");
      if (crowd.failures > 0 || Math.max(...late) >= LATE_MS) break;
    }
    return rows;
  } finally {
    crowd.hangUp();
    await agent.stop();
    services.close();
  }
}

/** Twilio's media streams, with each contestant on one core, and the callers and services on another. */
export async function run(): Promise<void> {
  installPythonPeers();
  await onSecondCore(async () => {
    for (const [name, start] of chosen(contestants))
      printTable(`${name}: phone calls, until p99 lateness reaches ${LATE_MS} ms`, { ...(await measure(start)) });
  });
}
