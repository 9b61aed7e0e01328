import { printTable } from "../processes.ts";
import { callwright } from "./callwright.ts";
import type { Contestant } from "./contestant.ts";
import { startServices } from "./services.ts";
import { workloads } from "./workloads.ts";

const contestants: Record<string, Contestant> = { callwright };

/** Voice calls in real time, on scripted services. Takes about four minutes for each contestant. */
export async function run(): Promise<void> {
  const rows: Record<string, Record<string, number>> = {};
  for (const { plan, toolMs, measure } of workloads) {
    for (const [name, start] of Object.entries(contestants)) {
      const services = await startServices(toolMs);
      const agent = await start(services, plan);
      try {
        const figures = agent ? await measure(agent, services) : {};
        for (const [figure, value] of Object.entries(figures)) rows[figure] = { ...rows[figure], [name]: value };
      } finally {
        await agent?.stop();
        services.close();
      }
    }
  }
  printTable(
    "Voice calls. From the end of speech, the serial path takes 1,870 ms; the limits are 1,270 and 840 ms",
    rows,
  );
}
