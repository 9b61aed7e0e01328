import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { query, startPostgres } from "../test/support/postgres-server.ts";
import { percentile, printTable, startServer, usageOf } from "./processes.ts";
import { agents } from "./turns/agents.ts";
import { CALLWRIGHT, createAt, msToFirstWord, settingsFor, startServices } from "./turns/measure.ts";

const TURNS_IN_A_CHAT = 12;
/** PostgreSQL's processes report their statistics within this long of going idle. */
const STATISTICS_LAG_MS = 11_000;

const CASES = {
  "1 node, 100 turns a second": { nodes: 1, chats: 100, pauseMs: 1000 },
  "1 node, flat out": { nodes: 1, chats: 200, pauseMs: 0 },
  "3 nodes, sticky, flat out": { nodes: 3, chats: 200, pauseMs: 0 },
  "3 nodes, relayed by NOTIFY, 100 turns a second": { nodes: 3, chats: 100, pauseMs: 1000, isRelayed: true },
};

const COUNTERS = `
  select pg_wal_lsn_diff(pg_current_wal_lsn(), '0/0')::float as wal, pg_database_size(current_database())::float as size,
    (select wal_sync::float from pg_stat_wal) as syncs,
    (select sum(n_tup_ins + n_tup_upd + n_tup_del)::float from pg_stat_user_tables) as rows`;

function cpuMsOfFamily(pid: number): number {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number);
  return [pid, ...children].reduce((sum, each) => sum + usageOf(each).cpuMs, 0);
}

async function measure({ nodes: count, chats, pauseMs, isRelayed = false }): Promise<Record<string, number>> {
  const [postgres, services] = await Promise.all([startPostgres(), startServices([0, 0, 0])]);
  const dataDir = mkdtempSync(join(tmpdir(), "callwright-bench-"));
  const url = `${postgres.origin}/postgres`;
  const env = {
    ...settingsFor(services.url, dataDir),
    CALLWRIGHT_DATABASE_URL: url,
    CALLWRIGHT_SECRET_KEY: "k".repeat(32),
  };
  const nodes = await Promise.all(Array.from({ length: count }, () => startServer(CALLWRIGHT, env)));
  const counters = () => sleep(STATISTICS_LAG_MS).then(async () => (await query(url, COUNTERS)).rows[0]);
  const cpu = () => ({
    gateway: nodes.reduce((sum, node) => sum + node.usage().cpuMs, 0),
    database: cpuMsOfFamily(postgres.pid),
  });
  try {
    const assistant_id = await createAt(nodes[0].url, "assistants/import", agents.plain(services.url));
    const crowd = async (pause: number): Promise<number[]> => {
      const converse = async (_: unknown, index: number): Promise<number[]> => {
        await sleep((index / chats) * pause);
        const [home, next] = [nodes[index % count].url, nodes[(index + 1) % count].url];
        const id = await createAt(home, "sessions", { assistant_id });
        const waits: number[] = [];
        for (let turn = 0; turn < TURNS_IN_A_CHAT; turn++)
          waits.push(
            (
              await Promise.all([
                msToFirstWord(`${isRelayed ? next : home}/api/v1/sessions/${id}/messages`),
                sleep(pause),
              ])
            )[0],
          );
        await createAt(home, `sessions/${id}/end`, {});
        return waits;
      };
      return (await Promise.all(Array.from({ length: chats }, converse))).flat();
    };
    for (let round = 0; round < count; round++) await crowd(0);
    const before = await counters();
    const [cpuBefore, startedAt] = [cpu(), performance.now()];
    const waits = await crowd(pauseMs);
    const [cpuAfter, seconds] = [cpu(), (performance.now() - startedAt) / 1000];
    const after = await counters();
    const each = (name: string, from = before, to = after): number => (to[name] - from[name]) / waits.length;
    return {
      "turns a second": waits.length / seconds,
      "first word p50 ms": percentile(waits, 0.5),
      "gateway CPU ms": each("gateway", cpuBefore, cpuAfter),
      "database CPU ms": each("database", cpuBefore, cpuAfter),
      "rows written": each("rows"),
      "log flushes": each("syncs"),
      "log kB": each("wal") / 1000,
      "stored kB": each("size") / 1000,
    };
  } finally {
    await Promise.all([...nodes, services].map((server) => server.stop()));
    await postgres.remove();
    rmSync(dataDir, { recursive: true });
  }
}

/** What a turn with one write costs the gateway and a PostgreSQL server with its default settings. */
export async function run(): Promise<void> {
  const rows = {};
  for (const [name, load] of Object.entries(CASES)) rows[name] = await measure(load);
  printTable("On PostgreSQL, for each turn", rows);
}
