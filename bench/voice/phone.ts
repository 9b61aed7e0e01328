import { execFileSync } from "node:child_process";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { twilioWire } from "../../test/support/carriers/wires.ts";
import { chosen, installPythonPeers, percentile, printTable } from "../processes.ts";
import { Caller } from "./caller.ts";
import { callwright } from "./callwright.ts";
import type { Contestant, RunningContestant } from "./contestant.ts";
import { peer } from "./peers.ts";
import { startServices } from "./services.ts";

const CROWDS = [10, 20, 40, 60, 100, 150, 200, 250, 300, 350, 400];
const TURN_EVERY_MS = 10_000;
const MEASURED_MS = 20_000;
const LATE_MS = 20;

const contestants: Record<string, Contestant> = { callwright, pipecat: peer("pipecat") };

const pin = (pid: number, cores: number | string) =>
  execFileSync("taskset", ["--all-tasks", "--pid", "--cpu-list", `${cores}`, `${pid}`]);

/** How late audio reaches the transcriber, against the promptest frame of its call. */
class Arrivals {
  latenessMs: number[] = [];
  readonly #promptest = new WeakMap<object, number>();

  note = (connection: object, totalMs: number): void => {
    // The fake keeps all audio for tests to read, and collecting that would stall the driver.
    Object(connection).audio.length = 0;
    const offset = performance.now() - totalMs;
    const promptest = Math.min(offset, this.#promptest.get(connection) ?? offset);
    this.#promptest.set(connection, promptest);
    this.latenessMs.push(offset - promptest);
  };
}

/** Calls that each ask a question every ten seconds. */
class Crowd {
  readonly callers: Caller[] = [];
  waitsMs: number[] = [];
  failures = 0;
  #isOver = false;

  async growTo(size: number, agent: RunningContestant): Promise<void> {
    const pauseMs = TURN_EVERY_MS / (size - this.callers.length);
    while (this.callers.length < size) {
      const id = `CA${this.callers.length}`;
      const [caller] = await Promise.all([
        agent.newCall(id).then((url) => Caller.dial(url, twilioWire, id)),
        sleep(pauseMs),
      ]);
      this.callers.push(caller);
      void this.#converse(caller);
    }
  }

  hangUp(): void {
    this.#isOver = true;
    for (const caller of this.callers) caller.hangUp();
  }

  async #converse(caller: Caller): Promise<void> {
    for (await sleep(2000); !this.#isOver; ) {
      const turn = Promise.all([caller.say(["has my parcel left"]), caller.next("result")]).then(
        ([endedAt, heardAt]) => this.waitsMs.push(heardAt - endedAt),
        () => this.failures++,
      );
      await Promise.all([turn, sleep(TURN_EVERY_MS)]);
    }
  }
}

/** Grows the crowd until audio is late, and gives a row for each size. */
async function measure(start: Contestant): Promise<Record<string, number>[]> {
  const arrivals = new Arrivals();
  const services = await startServices(200, arrivals.note);
  const agent = await start(services, { listener: "flux", reply: "model", risk: "read", isOnPhone: true });
  const crowd = new Crowd();
  const rows = [];
  pin(agent.pid, 0);
  try {
    for (const calls of CROWDS) {
      await crowd.growTo(calls, agent);
      await sleep(TURN_EVERY_MS / 2);
      [arrivals.latenessMs, crowd.waitsMs] = [[], []];
      for (const caller of crowd.callers) caller.underrunsMs.length = 0;
      const [before, ownBefore] = [agent.usage(), process.cpuUsage()];
      const stalls = monitorEventLoopDelay();
      stalls.enable();
      await sleep(MEASURED_MS);
      stalls.disable();
      const [after, own] = [agent.usage(), process.cpuUsage(ownBefore)];
      const load = (after.cpuMs - before.cpuMs) / MEASURED_MS;
      const late = [arrivals.latenessMs, crowd.callers.flatMap(({ underrunsMs }) => underrunsMs)].map(
        (each) => percentile(each, 0.99) ?? Infinity,
      );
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
  // The driver's own pauses count as lateness, so it collects garbage as seldom as it can.
  setFlagsFromString("--heap-growing-percent=2000");
  const ownCores = execFileSync("taskset", ["--pid", "--cpu-list", `${process.pid}`], { encoding: "utf8" })
    .split(": ")[1]
    .trim();
  pin(process.pid, 1);
  for (const [name, start] of chosen(contestants))
    printTable(`${name}: phone calls, until p99 lateness reaches ${LATE_MS} ms`, { ...(await measure(start)) });
  pin(process.pid, ownCores);
}
