import { createInterface } from "node:readline";
import { styleText } from "node:util";
import { capped } from "../conversation/outcomes.ts";
import type { ConversationEvent } from "../definitions/event.ts";
import type { LiveSession } from "../gateway/live-session.ts";

const SHOWN_RESULT_CHARACTERS = 300;

/** Holds a conversation on standard input and output, until either ends. Resolves to false if a turn failed. */
export async function chatInTerminal(session: LiveSession): Promise<boolean> {
  const { conversation } = session;
  const { stdin, stdout } = process;
  const printer = new Printer();
  const lines = createInterface({ input: stdin, output: stdin.isTTY ? stdout : undefined, prompt: "you> " });
  // The iterator buffers piped lines only once it exists.
  const input = lines[Symbol.asyncIterator]();
  session.followers++;
  conversation.subscribe((event) => {
    printer.print(event);
    if (event.type === "session_end") lines.close();
    if (event.type === "turn_end" && stdin.isTTY && !conversation.ended) lines.prompt(true);
  });
  lines.on("SIGINT", () => lines.close());

  await conversation.greet(false);
  for await (const line of input) {
    if (conversation.ended) break;
    if (line.trim() === "") continue;
    if (!stdin.isTTY) stdout.write(`you> ${line}\n`);
    await conversation.hear(line);
  }
  await conversation.end("caller_ended");
  return !printer.sawError;
}

class Printer {
  sawError = false;
  #midLine = false;

  print(event: ConversationEvent): void {
    if (event.type === "text") {
      process.stdout.write(printable(this.#midLine ? event.text : `agent> ${event.text.trimStart()}`));
      this.#midLine = true;
      return;
    }
    this.#endLine();
    if (event.type === "error") {
      this.sawError = true;
      console.error(event.message);
    }
    const aside = asideFor(event);
    if (aside) console.log(`  ${process.stdout.isTTY ? styleText("dim", printable(aside)) : printable(aside)}`);
  }

  #endLine(): void {
    if (this.#midLine) process.stdout.write("\n");
    this.#midLine = false;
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

// A backend's text must not be able to send escape sequences to the terminal.
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "");
}
