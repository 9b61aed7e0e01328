import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryDirectory } from "./support/gateway.ts";

test("the import check refuses an engine that reaches for the store or a socket", () => {
  const root = temporaryDirectory();
  mkdirSync(join(root, "conversation"));
  const imports = ["../definitions/json.ts", "../store/store.ts", "node:net"];
  writeFileSync(
    join(root, "conversation", "turn.ts"),
    imports.map((specifier) => `import { x } from "${specifier}";\n`).join(""),
  );

  const { status, stderr } = spawnSync(process.execPath, ["--import", "tsx", "scripts/check-imports.ts", root], {
    encoding: "utf8",
  });

  expect(status).toBe(1);
  expect(stderr.match(/may not import \S+(?=\.\n)/g)).toEqual([
    "may not import ../store/store.ts",
    "may not import node:net",
  ]);
});
