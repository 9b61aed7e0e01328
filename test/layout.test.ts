import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { temporaryDirectory } from "./support/gateway.ts";

/** The rules that a source tree breaks. Each file imports a type from each of the files listed for it. */
function brokenRules(files) {
  const root = temporaryDirectory();
  for (const [file, imports] of Object.entries(files)) {
    mkdirSync(dirname(join(root, "src", file)), { recursive: true });
    writeFileSync(
      join(root, "src", file),
      imports.map((from, at) => `import type { T${at} } from "${from}";\n`).join(""),
    );
  }
  const args = ["src", "--config", resolve(".dependency-cruiser.mjs")];
  const { stdout, status } = spawnSync(resolve("node_modules/.bin/depcruise"), args, { cwd: root, encoding: "utf8" });
  const rules = [...stdout.matchAll(/error\S* (\S+):/g)].map(([, name]) => name);
  expect(status).toBe(rules.length);
  return rules.sort();
}

test("the import check names each rule that is broken, by type imports too", () => {
  const rules = brokenRules({
    "app.ts": [],
    "engine/tools/run.ts": ["../turn/turn.ts", "node:net"],
    "engine/turn/turn.ts": [],
    "misc/stray.ts": ["../app.ts"],
    "platforms/retell/a.ts": ["../vapi/a.ts"],
    "platforms/vapi/a.ts": [],
    "sessions/a.ts": ["./b.ts", "../app.ts"],
    "sessions/b.ts": ["./a.ts", "../platforms/vapi/a.ts", "../store/database/kysely.ts"],
    "store/database/kysely.ts": [],
  });

  expect(rules).toEqual([
    "core-does-no-io",
    "every-folder-has-a-layer",
    "no-cycle",
    "no-platform-imports-another",
    "platforms-only-through-a-registry",
    "sessions-imports-only-lower-layers",
    "sql-only-in-store",
    "tool-run-needs-no-text-model",
  ]);
});

test("no folder of code has more than 25 files of its own", () => {
  const counts = new Map();
  const tracked = execFileSync("git", ["ls-files", "-z", "src", "dashboard", "test", "bench"], { encoding: "utf8" });
  for (const folder of tracked.split("\0").filter(Boolean).map(dirname))
    counts.set(folder, (counts.get(folder) ?? 0) + 1);

  expect(counts.get("src")).toBeGreaterThan(0);
  expect([...counts].filter(([, count]) => count > 25)).toEqual([]);
});
