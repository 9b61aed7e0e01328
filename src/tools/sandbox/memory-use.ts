import { readdir, readFile } from "node:fs/promises";

// A process may end while it is being read.
const read = (path: string): Promise<string> => readFile(path, "latin1").catch(() => "");

/** What a process and its descendants hold between them, in MB. An orphan stays a descendant inside a sandbox. */
export async function memoryUse(root: number): Promise<{ megabytes: number; processes: number }> {
  const pids = new Set([String(root)]);
  let kilobytes = 0;
  for (const pid of pids) {
    const status = await read(`/proc/${pid}/status`);
    for (const [, size] of status.matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm)) kilobytes += Number(size);
    const threads = /^Threads:\s*1$/m.test(status) ? [pid] : await readdir(`/proc/${pid}/task`).catch(() => []);
    for (const thread of threads)
      for (const child of (await read(`/proc/${pid}/task/${thread}/children`)).match(/\d+/g) ?? []) pids.add(child);
  }
  return { megabytes: kilobytes / 1024, processes: pids.size };
}
