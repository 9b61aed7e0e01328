import { fileAt, installPeers, printTable } from "../processes.ts";
import { CALLWRIGHT, measure, workloads } from "./measure.ts";

const PEERS = ["openai-agents", "vercel-ai", "livekit"];

/** One tool turn on Callwright, three libraries and a bare loop. */
export async function run(): Promise<void> {
  installPeers();
  for (const [title, workload] of Object.entries(workloads)) {
    const rows = { callwright: await measure(CALLWRIGHT, workload) };
    for (const name of ["bare-loop", ...PEERS])
      rows[name] = await measure([process.execPath, fileAt("peers/host.mjs"), name], workload);
    const ratios = Object.entries(rows.callwright).map(([figure, own]) => [
      figure,
      own / Math.min(...PEERS.map((name) => rows[name][figure])),
    ]);
    printTable(`Tool turns, ${title}: ${workload.conversations} conversations of ${workload.turns} turns`, {
      ...rows,
      "callwright / best peer": Object.fromEntries(ratios),
    });
  }
}
