import { readdirSync, readFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import { defineConfig } from "vitest/config";

// These run twice, once on each database.
const TOUCH_THE_STORE = [
  "api",
  "connectors",
  "cost",
  "engine",
  "experiments",
  "finding",
  "knowledge",
  "monitoring",
  "people",
  "phone",
  "records",
  "signalwire",
  "tools",
  "webhooks",
  "workspaces",
];

// `npm run test:quick` runs these folders, in about a minute and with nothing but `npm ci`.
const QUICK = [
  "api",
  "egress",
  "engine",
  "language",
  "platforms",
  "providers",
  "simulation",
  "tools",
  "voice",
  "webhooks",
];

// Files in those folders that need another program, or that take long.
const NOT_QUICK = [
  "api/curl-scripts",
  "api/openapi",
  "tools/code",
  "tools/every-type",
  "tools/mcp",
  "tools/mcp-conformance",
  "voice/browser-voice",
];

// Files that run the command line need the build, whether they do so themselves or through a helper.
const TESTS = `${import.meta.dirname}/test`;
const SOURCES = readdirSync(TESTS, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".ts"))
  .map((file) => ({ file, text: readFileSync(`${TESTS}/${file}`, "utf8") }));
const NEED_THE_BUILD = new Set(["support/cli.ts"]);
// The loop also visits the files that it adds.
for (const needing of NEED_THE_BUILD)
  for (const { file, text } of SOURCES)
    if (text.includes(`${relative(dirname(file), needing)}"`)) NEED_THE_BUILD.add(file);

const quick = {
  name: "quick",
  include: QUICK.map((folder) => `test/${folder}/**/*.test.ts`),
  exclude: [...NOT_QUICK.map((name) => `${name}.test.ts`), ...NEED_THE_BUILD].map((file) => `test/${file}`),
  // Loading the gateway anew for each file would double the time.
  isolate: false,
  env: { SIMULATION_RUNS: process.env.SIMULATION_RUNS ?? "500" },
};
const sqlite = { name: "sqlite", include: ["test/**/*.test.ts"], exclude: ["test/cluster/**"] };
const postgres = {
  name: "postgres",
  include: [`test/{${["cluster", ...TOUCH_THE_STORE]}}/**/*.test.ts`, "test/connectors/{connections,threads}.test.ts"],
  env: { TEST_STORE: "postgres" },
  globalSetup: "test/support/postgres-setup.ts",
};

export default defineConfig(({ mode }) => ({
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 10 } },
    pool: "forks",
    execArgv: ["--expose-gc"],
    maxWorkers: 2,
    projects: (mode === "quick" ? [quick] : [sqlite, postgres]).map((test) => ({ extends: true, test })),
  },
}));
