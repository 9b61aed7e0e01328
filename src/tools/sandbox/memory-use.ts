import { readdir, readFile } from "node:fs/promises";

/** What a sandbox's processes hold between them, in MB, as its own /proc tells. `pid` is one of them, seen from outside. */
export async function memoryUse(pid: number): Promise<number> {
  const proc = `/proc/${pid}/root/proc`;
  let kilobytes = 0;
  for (const name of await readdir(proc)) {
    // A process may end meanwhile.
    const status = /^\d+$/.test(name) ? await readFile(`${proc}/${name}/status`, "latin1").catch(() => "") : "";
    for (const [, size] of status.matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm)) kilobytes += Number(size);
  }
  return kilobytes / 1024;
}
