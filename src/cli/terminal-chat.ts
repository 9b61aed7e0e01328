import { createInterface } from "node:readline";
import { styleText } from "node:util";
import type { ConversationEvent } from "../definitions/event.ts";
import { capped } from "../engine/tools/outcomes.ts";
import type { LiveSession } from "../sessions/live-session.ts";
import { printable } from "./printable.ts";
import type { TerminalLog } from "./terminal-log.ts";

const SHOWN_RESULT_CHARACTERS = 300;
const CLEAR_LINE = "\r\x1b[K";

/**
 * Holds a conversation on standard input and output, until the input or the conversation ends, or `signal` aborts.
 * Resolves to false if a turn failed.
 */
export async function chatInTerminal(session: LiveSession, signal: AbortSignal, log: TerminalLog): Promise<boolean> {
  const { conversation } = session;
  const { stdin, stdout } = process;
  const printer = new Printer();
  const lines = createInterface({ input: stdin, output: stdin.isTTY ? stdout : undefined, prompt: "you> " });
  // The iterator buffers piped lines only once it exists.
  const input = lines[Symbol.asyncIterator]();
  let isOpen = true;
  const prompt = (): void => {
    if (stdin.isTTY && isOpen && !conversation.ended) lines.prompt(true);
  };
  const hangUp = (): void => void conversation.end("caller_ended").catch(() => {});
  log.chat = {
    sessionId: session.id,
    show(sentence) {
      printer.interject(sentence);
      if (!conversation.isTakingTurn) prompt();
    },
  };
  session.followers++;
  conversation.subscribe((event) => {
    printer.print(event);
    if (event.type === "session_end") lines.close();
    if (event.type === "turn_end") prompt();
  });
  lines.on("close", () => {
    isOpen = false;
  });
  // Readline takes Ctrl-C for itself.
  lines.on("SIGINT", () => process.emit("SIGINT"));
  signal.addEventListener("abort", hangUp);
  if (signal.aborted) hangUp();

  await conversation.greet(false);
  prompt();
  for await (const line of input) {
    if (conversation.ended) break;
    const text = line.trim();
    if (text === "") {
      prompt();
      continue;
    }
    if (!stdin.isTTY) stdout.write(`you> ${printable(text)}\n`);
    await conversation.hear(text);
  }
  await conversation.end("caller_ended");
  return !printer.sawError;
}

class Printer {
  sawError = false;
  #midLine = false;

  /** A reply that is under way goes on below it. */
  interject(sentence: string): void {
    if (this.#midLine) process.stdout.write("\n");
    else if (process.stdout.isTTY) process.stdout.write(CLEAR_LINE);
    this.#midLine = false;
    console.error(sentence);
  }

  print(event: ConversationEvent): void {
    // The prompt gives way to whatever is said unasked.
    if (process.stdout.isTTY && !this.#midLine) process.stdout.write(CLEAR_LINE);
    if (event.type === "text") {
      process.stdout.write(printable(this.#midLine ? event.text : `agent> ${event.text.trimStart()}`));
      this.#midLine = true;
      return;
    }
    if (this.#midLine) process.stdout.write("\n");
    this.#midLine = false;
    if (event.type === "error") {
      this.sawError = true;
      console.error(printable(event.message));
    }
    const aside = asideFor(event);
    if (aside) console.log(`  ${process.stdout.isTTY ? styleText("dim", printable(aside)) : printable(aside)}`);
  }
}

function asideFor(event: ConversationEvent): string | undefined {
  switch (event.type) {
    case "filler":
      return `(${event.text})`;
    case "tool_started":
      return `→ ${event.name}(${JSON.stringify(event.arguments)})`;
    case "confirmation_requested":
      return `? ${event.name}(${JSON.stringify(event.arguments)}) awaits confirmation`;
    case "tool_finished":
      return `← ${event.name} ${event.status} in ${event.latency_ms} ms: ${capped(event.result ?? "", SHOWN_RESULT_CHARACTERS)}`;
    case "session_end":
      return `The conversation has ended (${event.reason}).`;
    default:
      return undefined;
  }
}
