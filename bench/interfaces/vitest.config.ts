import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["bench/interfaces/timings.ts"], testTimeout: 900_000, disableConsoleIntercept: true },
});
