// Fails if a folder of src/ imports one that it may not. docs/architecture.md gives the reasons.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

const ENGINE = ["definitions", "conversation"];
const BELOW_GATEWAY = [
  ...ENGINE,
  "dialects",
  "egress",
  "tools",
  "providers",
  "voice",
  "channels",
  "store",
  "knowledge",
];

const MAY_IMPORT: Record<string, string[]> = {
  language: [],
  definitions: [],
  egress: [],
  dialects: ["definitions"],
  conversation: ["definitions"],
  store: ["definitions"],
  sdk: ["definitions"],
  page: ["definitions", "sdk"],
  tools: [...ENGINE, "dialects", "egress"],
  providers: [...ENGINE, "egress", "voice"],
  knowledge: ["definitions", "dialects", "egress", "providers"],
  voice: ENGINE,
  channels: [...ENGINE, "voice", "egress"],
  gateway: BELOW_GATEWAY,
  scenarios: [...BELOW_GATEWAY, "gateway"],
  api: [...BELOW_GATEWAY, "gateway", "scenarios"],
  cli: [...BELOW_GATEWAY, "gateway", "scenarios", "api", "sdk"],
  "cli.ts": ["cli"],
};

/** Word lists, and plain arithmetic that is bundled into the Web SDK. */
const FOR_ANY_FOLDER = /^(?:\.\.\/)+(?:language\/|voice\/audio\/(?:resampler|samples)\.ts$)/;

const WITHOUT_IO = ["language", "definitions", "dialects", "conversation"];
const IO_MODULE = /^(?:node:(?:fs|net|tls|https?|dns|child_process|timers)|undici|ws|fastify|kysely|better-sqlite3)\b/;

const root = process.argv[2] ?? "src";
const faults: string[] = [];
for (const file of readdirSync(root, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"))) {
  const [folder = ""] = file.split(sep);
  const allowed = MAY_IMPORT[folder];
  if (!allowed) faults.push(`${file}: add ${folder} to scripts/check-imports.ts.`);
  for (const [, specifier = ""] of readFileSync(join(root, file), "utf8").matchAll(
    /\b(?:from|import) ?\(?"([^"]+)"/g,
  )) {
    const [target = ""] = relative(root, join(root, dirname(file), specifier)).split(sep);
    const isWrong = specifier.startsWith(".")
      ? target !== folder && !allowed?.includes(target) && !FOR_ANY_FOLDER.test(specifier)
      : WITHOUT_IO.includes(folder) && IO_MODULE.test(specifier);
    if (isWrong) faults.push(`${file}: ${folder} may not import ${specifier}.`);
  }
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
