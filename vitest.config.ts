import { defineConfig } from "vitest/config";

// These run twice, once on each database.
const TOUCH_THE_STORE = [
  "api",
  "connectors",
  "engine",
  "knowledge",
  "monitoring",
  "phone",
  "records",
  "signalwire",
  "tools",
  "webhooks",
];

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 10 } },
    pool: "forks",
    execArgv: ["--expose-gc"],
    maxWorkers: 2,
    projects: [
      { extends: true, test: { name: "sqlite", include: ["test/**/*.test.ts"], exclude: ["test/cluster/**"] } },
      {
        extends: true,
        test: {
          name: "postgres",
          include: [
            `test/{${["cluster", ...TOUCH_THE_STORE]}}/**/*.test.ts`,
            "test/connectors/{connections,threads}.test.ts",
          ],
          env: { TEST_STORE: "postgres" },
          globalSetup: "test/support/postgres-setup.ts",
        },
      },
    ],
  },
});
