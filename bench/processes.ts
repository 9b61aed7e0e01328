import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const MS_PER_CLOCK_TICK = 10;

export const fileAt = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

/** Starts a server, and resolves once it has printed its URL. */
export async function startServer(command: string[], env: Record<string, string> = {}) {
  const [program, ...args] = command;
  const child = spawn(program, args, {
    env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  // The gateway logs as it does by default, but only what has gone wrong is shown.
  createInterface(child.stderr).on("line", (line) => line.startsWith('{"level":30') || console.error(line));
  const exited = once(child, "exit");
  let printed = "";
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on("data", (chunk) => {
      printed += chunk;
      const found = /http:\/\/127\.0\.0\.1:\d+(?=\s)/.exec(printed);
      if (found) resolve(found[0]);
    });
    void exited.then(() => reject(new Error(`${command.join(" ")} exited before it listened.`)));
  });
  const stop = async (): Promise<void> => {
    child.kill("SIGKILL");
    await exited;
  };
  const nextOutput = async (): Promise<string> => String((await once(child.stdout, "data"))[0]);
  return { url, stop, nextOutput, pid: child.pid, usage: () => usageOf(child.pid) };
}

/** User and system time of all the process's threads, and its resident memory. */
export function usageOf(pid: number): { cpuMs: number; residentMb: number } {
  const [userTicks, systemTicks] = readFileSync(`/proc/${pid}/stat`, "utf8")
    .split(") ")[1]
    .split(" ")
    .slice(11, 13)
    .map(Number);
  const residentKb = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
  return { cpuMs: (userTicks + systemTicks) * MS_PER_CLOCK_TICK, residentMb: residentKb / 1024 };
}

/** The peers have a package of their own, so that Callwright does not depend on them. */
export function installPeers(): void {
  if (!existsSync(fileAt("peers/node_modules")))
    execSync("npm install --no-package-lock", { cwd: fileAt("peers"), stdio: "inherit" });
}

export const PEERS_PYTHON = fileAt("peers/.venv/bin/python");

export function installPythonPeers(): void {
  const commands = "python3 -m venv .venv && .venv/bin/pip install --quiet -r requirements.txt";
  execSync(commands, { cwd: fileAt("peers"), stdio: "inherit" });
}

/** All of them, or those that BENCH_CONTESTANTS lists, with semicolons between the names. */
export function chosen<T>(contestants: Record<string, T>): [string, T][] {
  const names = process.env.BENCH_CONTESTANTS?.split(";");
  return Object.entries(contestants).filter(([name]) => names?.includes(name) ?? true);
}

export function percentile(values: number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * fraction))];
}

export function printTable(title: string, rows: Record<string, Record<string, number>>): void {
  const rounded = (row: Record<string, number>) =>
    Object.fromEntries(Object.entries(row).map(([name, value]) => [name, Number(value.toFixed(2))]));
  console.log(`\n${title}`);
  console.table(Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, rounded(row)])));
}
