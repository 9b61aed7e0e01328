import type { CallClient, ClientAnswer, ClientCall } from "../../definitions/event.ts";
import { asText, isJsonObject, type Json } from "../../lib/json.ts";

/** The tool calls that a browser has been asked to run, and has not answered. */
export class ClientCalls {
  readonly #send: (event: { type: "client_tool" } & ClientCall) => boolean;
  readonly #open = new Map<string, (answer: ClientAnswer) => void>();

  /** `send` returns false if no browser is there. */
  constructor(send: (event: { type: "client_tool" } & ClientCall) => boolean) {
    this.#send = send;
  }

  readonly call: CallClient = (call, { signal, onSent }) =>
    new Promise((resolve) => {
      // A speculative read can have the id of a later call.
      let { id } = call;
      while (this.#open.has(id)) id += "_";
      if (signal.aborted || !this.#send({ type: "client_tool", ...call, id })) return resolve("absent");
      onSent();
      const lose = (): void => settle("lost");
      const settle = (answer: ClientAnswer): void => {
        this.#open.delete(id);
        signal.removeEventListener("abort", lose);
        resolve(answer);
      };
      signal.addEventListener("abort", lose);
      this.#open.set(id, settle);
    });

  /** An answer that is late, repeated or for no call is ignored: the browser cannot know that a call has timed out. */
  answer({ id, result = null, error }: { id: string; result?: Json; error?: Json }): void {
    const settle = this.#open.get(id);
    if (error === undefined || error === null || error === false) settle?.({ result });
    else settle?.({ error: asText(isJsonObject(error) ? (error.message ?? error) : error) || "The tool failed." });
  }

  isAwaited(id: string): boolean {
    return this.#open.has(id);
  }

  abandonAll(): void {
    for (const settle of this.#open.values()) settle("lost");
  }
}
