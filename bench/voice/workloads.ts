import { setTimeout as sleep } from "node:timers/promises";
import { percentile } from "../processes.ts";
import { Caller } from "./caller.ts";
import type { AgentPlan, RunningContestant } from "./contestant.ts";
import { DELAYS_MS, type Services } from "./services.ts";

export interface Workload {
  plan: AgentPlan;
  toolMs: number;
  measure(agent: RunningContestant, services: Services): Promise<Record<string, number>>;
}

const TURNS = 9;
const FILLER_DELAY_MS = 300;
/** Few enough that no contestant fills a core. */
const CALLS_AT_ONCE = 20;
const QUESTION = ["has my parcel left"];
const HESITANT_QUESTIONS = [
  ["where is my", 500, "parcel"],
  ["find parcel five", 400, "no six"],
  ["has it left", 300, "the second one", 500, "I mean the third"],
  QUESTION,
];
const LOOK_UP: AgentPlan = { reply: "model", risk: "read" };

/** What `turn` measures on each of several turns of one call. */
async function onOneCall(
  agent: RunningContestant,
  turns: number,
  turn: (caller: Caller, index: number) => Promise<number>,
) {
  const caller = await Caller.dial(await agent.newCall());
  const figures: number[] = [];
  try {
    for (let index = 0; index < turns; index++) {
      await caller.untilQuiet();
      figures.push(await turn(caller, index));
    }
    return figures;
  } finally {
    caller.hangUp();
  }
}

async function msToResult(caller: Caller, question: (string | number)[] = QUESTION): Promise<number> {
  const [endedAt, heardAt] = await Promise.all([caller.say(question), caller.next("result")]);
  return heardAt - endedAt;
}

function latency(reply: AgentPlan["reply"]): Workload {
  return {
    plan: { reply, risk: "read" },
    toolMs: 200,
    measure: async (agent) => ({
      [`to result, reply: ${reply}, p50 ms`]: percentile(
        await onOneCall(agent, TURNS, (caller) => msToResult(caller)),
        0.5,
      ),
    }),
  };
}

const hesitation: Workload = {
  plan: LOOK_UP,
  toolMs: 200,
  async measure(agent, { seen }) {
    const turns = HESITANT_QUESTIONS.length * 3;
    const waits = await onOneCall(agent, turns, (caller, index) =>
      msToResult(caller, HESITANT_QUESTIONS[index % HESITANT_QUESTIONS.length]),
    );
    return {
      "hesitant: to result, p50 ms": percentile(waits, 0.5),
      // Each turn needs one request for the call and one for the answer.
      "hesitant: requests for each used": seen.modelRequests / (turns * 2),
    };
  },
};

const fillerAndBargeIn: Workload = {
  plan: { reply: "model", risk: "write", fillerDelayMs: FILLER_DELAY_MS },
  toolMs: 1000,
  async measure(agent, { seen }) {
    const lateness: number[] = [];
    const stops = await onOneCall(agent, 5, async (caller) => {
      const [, fillerAt] = await Promise.all([caller.say(QUESTION), caller.next("filler")]);
      lateness.push(fillerAt - seen.toolAskedAt - FILLER_DELAY_MS);
      await caller.next("result");
      // The transcriber reports the word as it gets the last of these frames.
      const [detectedAt, stoppedAt] = await Promise.all([
        caller.say(["wait", DELAYS_MS.transcribe]),
        caller.next("clear"),
      ]);
      await caller.next("result");
      return stoppedAt - detectedAt;
    });
    return { "filler late by, p50 ms": percentile(lateness, 0.5), "barge-in to stop, p50 ms": percentile(stops, 0.5) };
  },
};

const load: Workload = {
  plan: LOOK_UP,
  toolMs: 200,
  async measure(agent) {
    const crowd = async (turns: number): Promise<{ waits: number[]; callMs: number }> => {
      let callMs = 0;
      const call = async (_: unknown, index: number): Promise<number[]> => {
        await sleep(index * 200);
        const startedAt = performance.now();
        const waits = await onOneCall(agent, turns, (caller) => msToResult(caller));
        callMs += performance.now() - startedAt;
        return waits;
      };
      const waits = (await Promise.all(Array.from({ length: CALLS_AT_ONCE }, call))).flat();
      return { waits, callMs };
    };
    await crowd(2);
    const before = agent.usage();
    const { waits, callMs } = await crowd(4);
    const after = agent.usage();
    return {
      [`${CALLS_AT_ONCE} calls: to result, p50 ms`]: percentile(waits, 0.5),
      [`${CALLS_AT_ONCE} calls: memory MB`]: after.residentMb,
      "calls a core": callMs / (after.cpuMs - before.cpuMs),
    };
  },
};

export const workloads: Workload[] = [latency("model"), latency("message"), hesitation, fillerAndBargeIn, load];
