import { chosen, installPythonPeers, printTable } from "../processes.ts";
import { callwright } from "./callwright.ts";
import type { Contestant } from "./contestant.ts";
import { peer } from "./peers.ts";
import { startServices } from "./services.ts";
import { workloads } from "./workloads.ts";

// The peers work ahead only on Flux's eager end of turn, so that is what they listen with.
const contestants: Record<string, Contestant> = {
  callwright: callwright("flux-general-en"),
  "callwright, nova": callwright("nova-3"),
  pipecat: peer("pipecat"),
  livekit: peer("livekit"),
};

/** Voice calls in real time, on scripted services. Takes about five minutes for each contestant. */
export async function run(): Promise<void> {
  installPythonPeers();
  const rows: Record<string, Record<string, number>> = {};
  for (const { plan, toolMs, measure } of workloads) {
    for (const [name, start] of chosen(contestants)) {
      const services = await startServices(toolMs);
      const agent = await start(services, plan);
      try {
        for (const [figure, value] of Object.entries(await measure(agent, services)))
          rows[figure] = { ...rows[figure], [name]: value };
      } catch (error) {
        // On a slow machine a contestant can fall behind for good. The others' figures are still worth having.
        console.error(`${name} has no figures for one workload. ${error.message}`);
        process.exitCode = 1;
      } finally {
        await agent.stop();
        services.close();
      }
    }
  }
  printTable(
    "Voice calls. From the end of speech, the serial path takes 1,870 ms; the limits are 1,270 and 840 ms",
    rows,
  );
}
