import { execFileSync } from "node:child_process";
import { fileAt } from "../processes.ts";

/** The timings use the tests' scenes, which only vitest can run. */
export async function run(): Promise<void> {
  execFileSync(fileAt("../node_modules/.bin/vitest"), ["run", "--config", fileAt("interfaces/vitest.config.ts")], {
    stdio: "inherit",
  });
}
