import { percentile, printTable } from "../processes.ts";
import { agents } from "./agents.ts";
import { CALLWRIGHT, measure, workloads } from "./measure.ts";

const ROUNDS = 5;

/** The CPU of a SWAIG turn and a DataMap turn, beside a plain one. */
export async function run(): Promise<void> {
  const samples = Object.fromEntries(Object.keys(agents).map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, agent] of Object.entries(agents))
      samples[name].push((await measure(CALLWRIGHT, workloads.burst, agent))["CPU ms a turn"]);
  }
  const median = (name: string): number => percentile(samples[name], 0.5);
  const rows = Object.keys(agents).map((name) => [
    name,
    { "CPU ms a turn": median(name), "times plain": median(name) / median("plain") },
  ]);
  printTable(`Dialects, burst, median of ${ROUNDS}`, Object.fromEntries(rows));
}
