import { folderWith, runCli } from "../support/cli.ts";
import { objectSchema } from "../support/gateway.ts";

export const BACKEND = "https://backend.invalid";

export function tool(name, fields = {}) {
  const config = { url: `${BACKEND}/${name}`, protocol: "telenow", ...fields.config };
  const parameters_schema = objectSchema({ id: "string" }, []);
  return { name, description: `Runs ${name}.`, type: "function", parameters_schema, ...fields, config };
}

export function desk(tools, settings = {}) {
  return { name: "Desk", system_prompt: "Help the caller.", ...settings, tools };
}

/** Runs `callwright test` on a folder with the agent and these scenarios, by name. */
export async function runScenarios(agent, scenarios, { args = [], env, files } = {}) {
  const written = Object.entries(scenarios).map(([name, scenario]) => [
    `${name}.scenario.yaml`,
    typeof scenario === "string" ? scenario : { agent: "agent.json", ...scenario },
  ]);
  const cwd = folderWith({ "agent.json": agent, ...Object.fromEntries(written), ...files });
  const run = await runCli(["test", ".", ...args], { cwd, env });
  const reportOf = (name) =>
    run.stdout.split(/^(?=[A-Z]{4,5} {2})/m).find((part) => part.includes(`  ${name}.scenario`));
  return { ...run, cwd, reportOf };
}

/** The whole output is compared, so that a failure shows why. */
export function allPassed(scenarios) {
  const names = Object.keys(scenarios).sort();
  return `${names.map((name) => `PASS  ${name}.scenario.yaml\n`).join("")}${names.length} passed\n`;
}
