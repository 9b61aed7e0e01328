// Makes a fresh clone runnable. Plain JavaScript, because it runs before anything is installed.
// With --tests, it also installs the vendors' Python packages that the tests use as real peers.
import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

function unlessCurrent(manifest, stampFile, commands) {
  const stamp = `${process.versions.modules} ${createHash("sha256").update(readFileSync(manifest)).digest("hex")}`;
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp) return;
  for (const command of commands) {
    console.error(`> ${command}`);
    // Standard input belongs to the conversation that follows.
    execSync(command, { stdio: ["ignore", "inherit", "inherit"] });
  }
  writeFileSync(stampFile, stamp);
}

// ONNX Runtime would fetch its GPU libraries. package.json denies that script, but an older npm runs it anyway.
process.env.ONNXRUNTIME_NODE_INSTALL ??= "skip";
unlessCurrent("package-lock.json", "node_modules/.installed", ["npm ci --include=dev"]);

if (process.argv.includes("--tests")) {
  const commands = ["python3 -m venv .venv", ".venv/bin/pip install --quiet -r test/requirements.txt"];
  unlessCurrent("test/requirements.txt", ".venv/.installed", commands);
}
