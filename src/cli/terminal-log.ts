import { appendFileSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Writable } from "node:stream";
import type { Settings } from "../settings.ts";
import { notify } from "./options.ts";
import { printable } from "./printable.ts";

const LOG_FILE = "callwright.log";
const WARN = 40;
const ERROR = 50;

interface LogLine {
  level: number;
  msg: string;
  session_id?: string;
  tool?: string;
  code?: string;
  err?: { message: string };
  error?: string;
  reason?: string;
  paused_reason?: string;
}

/** The log while a terminal shows a conversation: its JSON goes to a file, and its warnings are shown as sentences. */
export class TerminalLog {
  /** There turned out to be no conversation, so the lines go to standard error, as a service's do. */
  isBypassed = false;
  /** The conversation that the terminal shows, and how to get a sentence in between its lines. */
  chat: { sessionId: string; show(sentence: string): void } | undefined;
  #path: string | undefined;
  #unwritten = "";
  #hasNamedFile = false;

  readonly open = (settings: Settings): Writable =>
    new Writable({
      decodeStrings: false,
      write: (line: string, _encoding, done) => {
        if (this.isBypassed) return void process.stderr.write(line, () => done());
        this.#take(line, settings);
        done();
      },
    });

  #take(text: string, { dataDir, env }: Settings): void {
    const line: LogLine = JSON.parse(text);
    const show = this.chat?.show ?? notify;
    // The conversation shows its own failed tool calls and errors, in more detail.
    const isShownAlready = line.level === WARN && line.session_id === this.chat?.sessionId && (line.tool ?? line.code);
    if (line.level >= WARN && !isShownAlready) show(printable(sentenceOf(line)));

    const isOfInterest = line.level >= WARN || env.CALLWRIGHT_LOG_LEVEL !== undefined;
    this.#unwritten += text;
    // With no data directory, a run that went well leaves nothing behind.
    if (!dataDir && !this.#path && !isOfInterest) return;
    const lines = this.#unwritten;
    this.#unwritten = "";
    try {
      this.#path ??= join(dataDir ?? mkdtempSync(join(tmpdir(), "callwright-")), LOG_FILE);
      appendFileSync(this.#path, lines, { mode: 0o600 });
    } catch {
      // Better in the conversation than lost.
      return void process.stderr.write(lines);
    }
    if (!isOfInterest || this.#hasNamedFile) return;
    this.#hasNamedFile = true;
    show(`The log is in ${this.#path}`);
  }
}

function sentenceOf({ level, msg, tool, err, error, reason, paused_reason }: LogLine): string {
  const detail = err?.message ?? error ?? paused_reason ?? reason ?? (tool && `The tool was ${tool}.`);
  return [level >= ERROR ? "Error:" : "Warning:", msg, detail].filter(Boolean).join(" ");
}
