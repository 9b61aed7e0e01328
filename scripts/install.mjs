// Makes a fresh clone runnable. Plain JavaScript, because it runs before anything is installed.
// With --tests, it also installs the programs and Python packages that the tests use as real peers.
import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Each program, and its Debian package. */
const TEST_PROGRAMS = {
  chromium: "chromium",
  "espeak-ng": "espeak-ng",
  sox: "sox",
  curl: "curl",
  ip: "iproute2",
  kamailio: "kamailio",
  baresip: "baresip-core",
  sipp: "sip-tester",
  bwrap: "bubblewrap",
  Xvfb: "xvfb",
  xdotool: "xdotool",
  scrot: "scrot",
  xterm: "xterm",
  pg_ctlcluster: "postgresql",
  pgbouncer: "pgbouncer",
  openssl: "openssl",
  strace: "strace",
};

function run(command) {
  console.error(`> ${command}`);
  // Standard input belongs to the conversation that follows.
  execSync(command, { stdio: ["ignore", "inherit", "inherit"] });
}

function installTestPrograms() {
  const folders = [...process.env.PATH.split(delimiter), "/usr/sbin", "/sbin"];
  const isInstalled = (program) => folders.some((folder) => existsSync(join(folder, program)));
  const packages = Object.entries(TEST_PROGRAMS).flatMap(([program, name]) => (isInstalled(program) ? [] : name));
  if (packages.length === 0) return;
  const install = `apt-get install -y -qq ${packages.join(" ")}`;
  // Left as installed, Kamailio would listen on every interface. The tests start their own.
  const masks = packages.includes("kamailio") && existsSync("/run/systemd/system");
  const command = `${masks ? "systemctl mask kamailio && " : ""}${install}`;
  if (process.getuid?.() === 0 && isInstalled("apt-get"))
    return run(`export DEBIAN_FRONTEND=noninteractive && apt-get update -qq && ${command}`);
  console.error(`The tests need programs that are not installed. On Debian, run as root:\n\n  ${command}`);
  process.exit(1);
}

function unlessCurrent(manifest, stampFile, commands) {
  const stamp = `${process.versions.modules} ${createHash("sha256").update(readFileSync(manifest)).digest("hex")}`;
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp) return;
  for (const command of commands) run(command);
  writeFileSync(stampFile, stamp);
}

// ONNX Runtime would fetch its GPU libraries. package.json denies that script, but an older npm runs it anyway.
process.env.ONNXRUNTIME_NODE_INSTALL ??= "skip";
unlessCurrent("package-lock.json", "node_modules/.installed", ["npm ci --include=dev"]);

if (process.argv.includes("--tests")) {
  installTestPrograms();
  const commands = ["python3 -m venv .venv", ".venv/bin/pip install --quiet -r test/requirements.txt"];
  unlessCurrent("test/requirements.txt", ".venv/.installed", commands);
}
