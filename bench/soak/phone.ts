import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../../test/support/client.ts";
import { percentile, printTable } from "../processes.ts";
import { agents } from "../turns/agents.ts";
import { callwright } from "../voice/callwright.ts";
import { Arrivals, Crowd, onSecondCore, p99Of, pin } from "../voice/crowd.ts";
import { startServices } from "../voice/services.ts";

const CALLS = 150;
const MINUTES = Number(process.env.SOAK_MINUTES ?? 20);
const SAMPLES = 10;
const CHORE_EVERY_MS = 3000;

const settings = {
  call_handling: { record: true },
  privacy: "redacted",
  analysis: { criteria: [{ name: "told", prompt: "Was the caller told where the parcel is?" }] },
};

async function soak(): Promise<void> {
  const arrivals = new Arrivals();
  const services = await startServices(200, arrivals.note);
  const agent = await callwright(services, {
    listener: "flux",
    reply: "model",
    risk: "read",
    isOnPhone: true,
    settings,
  });
  pin(agent.pid, 0);
  const api = connect(agent.url);
  const crowd = new Crowd(agent, { question: "has parcel 415 555 0134 left", turnsInACall: 12 });
  const chores = [
    () => api.request("POST", "/api/v1/assistants/import", agents.plain(new URL(services.toolUrl).origin)),
    () => api.request("GET", "/api/v1/sessions?q=parcel&limit=50"),
    () => api.request("GET", "/api/v1/sessions/export?format=csv"),
  ];
  let isOver = false;
  const doChores = async (): Promise<void> => {
    for (let done = 0; !isOver; done++) {
      const [{ status, text }] = await Promise.all([chores[done % chores.length](), sleep(CHORE_EVERY_MS)]);
      if (status >= 300) throw new Error(text);
    }
  };
  try {
    await crowd.growTo(CALLS);
    const working = doChores();
    const rows = {};
    for (let sample = 1; sample <= SAMPLES; sample++) {
      arrivals.lateness.reset();
      crowd.forgetTimes();
      const [before, lengthMs] = [agent.usage(), (MINUTES * 60_000) / SAMPLES];
      await sleep(lengthMs);
      const after = agent.usage();
      rows[`minute ${(sample * MINUTES) / SAMPLES}`] = {
        turns: crowd.waitsMs.length,
        failures: crowd.failures,
        "in late, p99 ms": p99Of(arrivals.lateness),
        "out late, p99 ms": p99Of(crowd.underruns),
        "to result, p50 ms": percentile(crowd.waitsMs, 0.5) ?? Infinity,
        "core %": ((after.cpuMs - before.cpuMs) / lengthMs) * 100,
        "resident MB": after.residentMb,
      };
    }
    isOver = true;
    await working;
    printTable(`Soak, ${CALLS} phone calls at a time`, rows);
    const [{ id }] = await api.call("GET", "/api/v1/sessions?verdict=told:pass&limit=1");
    const record = JSON.stringify(await api.call("GET", `/api/v1/sessions/${id}`));
    if (record.includes("555 0134")) throw new Error("The number was not redacted, so that work was not measured.");
  } finally {
    crowd.hangUp();
    await agent.stop();
    services.close();
  }
}

/** Calls of two minutes that are recorded, analysed and redacted, while someone imports, searches and exports. */
export const run = (): Promise<void> => onSecondCore(soak);
