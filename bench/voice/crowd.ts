import { execFileSync } from "node:child_process";
import { createHistogram, type RecordableHistogram } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { tuneRuntime } from "../../src/lib/runtime.ts";
import { twilioWire } from "../../test/support/carriers/wires.ts";
import { Caller } from "./caller.ts";
import type { RunningContestant } from "./contestant.ts";

export const TURN_EVERY_MS = 10_000;

export const pin = (pid: number, cores: number | string) =>
  execFileSync("taskset", ["--all-tasks", "--pid", "--cpu-list", `${cores}`, `${pid}`]);

/** The first core is left to the contestant. */
export async function onSecondCore(drive: () => Promise<void>): Promise<void> {
  // The driver's own pauses count as lateness, so it is tuned as the gateway is, and collects garbage more seldom still.
  tuneRuntime();
  setFlagsFromString("--heap-growing-percent=2000");
  const [, ownCores] = execFileSync("taskset", ["--pid", "--cpu-list", `${process.pid}`], { encoding: "utf8" }).split(
    ": ",
  );
  pin(process.pid, 1);
  await drive().finally(() => pin(process.pid, ownCores.trim()));
}

// In microseconds, from 1.
const record = (histogram: RecordableHistogram, ms: number): void => histogram.record(1 + Math.round(ms * 1000));
export const p99Of = (histogram: RecordableHistogram): number =>
  histogram.count > 0 ? (histogram.percentile(99) - 1) / 1000 : Infinity;

/** How late audio reaches the transcriber, against the promptest frame of its call. */
export class Arrivals {
  readonly lateness = createHistogram();
  readonly #promptest = new WeakMap<object, { offset: number }>();

  note = (connection: object, totalMs: number): void => {
    // The fake keeps all audio for tests to read, and collecting that would stall the driver.
    Object(connection).audio.pop();
    const offset = performance.now() - totalMs;
    const promptest = this.#promptest.get(connection);
    if (!promptest) this.#promptest.set(connection, { offset });
    else if (offset < promptest.offset) promptest.offset = offset;
    record(this.lateness, offset - (promptest?.offset ?? offset));
  };
}

/** Calls that each say `question` every ten seconds. After `turnsInACall`, one hangs up and another rings. */
export class Crowd {
  readonly underruns = createHistogram();
  waitsMs: number[] = [];
  failures = 0;
  readonly #agent: RunningContestant;
  readonly #question: string;
  readonly #turnsInACall: number;
  readonly #callers = new Set<Caller>();
  #size = 0;
  #serial = 0;
  #isOver = false;

  constructor(agent: RunningContestant, { question = "has my parcel left", turnsInACall = Infinity } = {}) {
    this.#agent = agent;
    this.#question = question;
    this.#turnsInACall = turnsInACall;
  }

  async growTo(size: number): Promise<void> {
    const pauseMs = TURN_EVERY_MS / (size - this.#size);
    for (; this.#size < size; this.#size++) {
      const [caller] = await Promise.all([this.#dial(), sleep(pauseMs)]);
      // The first calls differ in length, so that they do not all end together.
      void this.#converse(caller, this.#turnsInACall - (this.#size % this.#turnsInACall));
    }
  }

  forgetTimes(): void {
    this.waitsMs = [];
    this.underruns.reset();
  }

  hangUp(): void {
    this.#isOver = true;
    for (const caller of this.#callers) caller.hangUp();
  }

  async #dial(): Promise<Caller> {
    const id = `CA${this.#serial++}`;
    const caller = await Caller.dial(await this.#agent.newCall(id), twilioWire, id);
    caller.onUnderrun = (ms) => record(this.underruns, ms);
    this.#callers.add(caller);
    return caller;
  }

  async #converse(caller: Caller, turns: number): Promise<void> {
    await sleep(2000);
    for (let left = turns; left > 0 && !this.#isOver; left--) {
      const turn = Promise.all([caller.say([this.#question]), caller.next("result")]).then(
        ([endedAt, heardAt]) => this.waitsMs.push(heardAt - endedAt),
        () => this.failures++,
      );
      await Promise.all([turn, sleep(TURN_EVERY_MS)]);
    }
    caller.hangUp();
    this.#callers.delete(caller);
    if (this.#isOver) return;
    // An overloaded gateway refuses the next call.
    await this.#dial().then(
      (next) => this.#converse(next, this.#turnsInACall),
      () => this.failures++,
    );
  }
}
