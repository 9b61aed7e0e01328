// Follows a guide as its reader would. What a code block means:
// - After a paragraph that ends with "as `NAME`:" or "end of `NAME`:", it is that file, or is added to it.
// - Any other `sh` block is run, and the `text` block after it is all that it prints. The `you>` lines there are typed.
// - A `text` block by itself is a phone call.
// In printed text, "…" stands for anything, and a name such as ASSISTANT_ID for a value that later commands use.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { escapeRegExp } from "../../src/lib/pattern.ts";
import { CLI } from "../support/cli.ts";
import { temporaryDirectory } from "../support/gateway.ts";
import { freePort } from "../support/postgres-server.ts";

const BLOCK = /^(#+ [^\n]+)$|^```(\w+)\n(.*?)^```$/gms;
const FILE = /(\bas|end\sof)\s`([^`]+)`:\s*$/;
const NEVER_ENDS = /^(?:callwright serve|node backend\.mjs)/m;
const COPIED_VALUE = /(?<=")(?:ASSISTANT_ID|ANSWER_URL|STATUS_URL)(?=")/g;

function stepsOf(guide) {
  const markdown = readFileSync(new URL(`../../docs/guides/${guide}`, import.meta.url), "utf8");
  const steps = [];
  let heading = "";
  for (const { 1: title, 2: language, 3: text, index } of markdown.matchAll(BLOCK)) {
    heading = title?.replace(/^#+ /, "") ?? heading;
    if (title) continue;
    const before = markdown.slice(0, index);
    const [, how, file] = FILE.exec(before) ?? [];
    if (file) steps.push({ heading, file, text, isAdded: how !== "as" });
    else if (language === "sh") steps.push({ heading, command: text, prints: "" });
    else if (language !== "text") throw new Error(`${guide}: a ${language} block under "${heading}" names no file.`);
    else if (before.endsWith("```\n\n")) steps.at(-1).prints = text;
    else steps.push({ heading, call: text });
  }
  return steps;
}

function patternFor(shown) {
  const source = escapeRegExp(shown.trim())
    .replace(/^ *…\n/gm, "(?:.*\\n)*?")
    .replaceAll("…", ".*")
    .replace(/\b\d+ ms\b/g, "\\d+ ms")
    .replace(COPIED_VALUE, '(?<$&>[^"]+)');
  return new RegExp(`^${source}$`);
}

/** Someone in an empty folder, with `callwright` on the path. `own` has what they write in place of the guide's samples. */
export async function startReader({ env, own = {} }) {
  const [folder, home, port] = [temporaryDirectory(), temporaryDirectory(), await freePort()];
  const gatewayUrl = `http://127.0.0.1:${port}`;
  const values = { "http://127.0.0.1:8080": gatewayUrl, "https://calls.example.com": gatewayUrl, ...own };
  const filledIn = (text) =>
    text.replace(new RegExp(Object.keys(values).map(escapeRegExp).join("|"), "g"), (sample) => values[sample]);
  writeFileSync(join(home, "callwright"), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, { mode: 0o755 });
  const path = [home, dirname(process.execPath), process.env.PATH].join(":");
  // What one block has exported, the next finds.
  const exported = join(home, "exported");
  writeFileSync(exported, "");

  function start(script, input) {
    const child = spawn("bash", ["-ec", `exec 2>&1\n${script}`], {
      cwd: folder,
      // The guides leave out the gateway's log of ordinary events.
      env: { PATH: path, HOME: home, CALLWRIGHT_LOG_LEVEL: "warn", ...env },
      detached: true,
    });
    const terminal = { printed: "", closed: once(child, "close") };
    child.stdout.setEncoding("utf8").on("data", (chunk) => {
      terminal.printed += chunk;
    });
    child.stdin.on("error", () => {}).end(input);
    onTestFinished(async () => {
      if (child.exitCode === null) process.kill(-child.pid, "SIGKILL");
      await terminal.closed;
    });
    return terminal;
  }

  async function run({ command, prints }) {
    const script = filledIn(command).replace(/^callwright serve/m, `$& --port ${port}`);
    const pattern = patternFor(filledIn(prints));
    const typed = prints.match(/(?<=^you> ).*\n/gm)?.join("");
    const hasOwnTerminal = NEVER_ENDS.test(command);
    const terminal = start(hasOwnTerminal ? script : `. "${exported}"\n${script}export -p > "${exported}"`, typed);
    const printed = () => terminal.printed.trim();
    if (hasOwnTerminal) await expect.poll(printed, { message: command, timeout: 60_000 }).toMatch(pattern);
    else expect((await terminal.closed)[0], `${command}${printed()}`).toBe(0);
    expect(pattern.test(printed()) ? prints : printed(), command).toBe(prints);
    Object.assign(values, pattern.exec(printed()).groups);
  }

  return {
    values,
    gatewayUrl,
    read: (file) => readFileSync(join(folder, file), "utf8"),
    /** `only` picks among the steps. `ring` gets the lines of a phone call, as `[speaker, words]`. */
    async follow(guide, { only = () => true, ring } = {}) {
      for (const step of stepsOf(guide).filter(only)) {
        if (step.file) (step.isAdded ? appendFileSync : writeFileSync)(join(folder, step.file), filledIn(step.text));
        else if (step.command) await run(step);
        else await ring(step.call.match(/.+/g).map((line) => line.split("> ")));
      }
    },
  };
}
