import { setImmediate as nextTask } from "node:timers/promises";
import type { Conversation } from "../../engine/conversation.ts";
import { plainAnswer } from "../../language/answers.ts";
import { parseJson } from "../../lib/json.ts";
import { type GatewayFrame, MAX_ID_LENGTH, type TextFrame } from "./browser-frames.ts";
import type { FrameLog } from "./frame-log.ts";

/** Hands a browser's messages to the conversation. For a client that catches up: each once, and with a receipt. */
export class TypedMessages {
  readonly #conversation: Conversation;
  readonly #log: () => FrameLog | undefined;
  readonly #send: (receipt: GatewayFrame) => void;

  constructor(conversation: Conversation, log: () => FrameLog | undefined, send: (receipt: GatewayFrame) => void) {
    this.#conversation = conversation;
    this.#log = log;
    this.#send = send;
  }

  /** False if it has come before. */
  claim({ id }: TextFrame): boolean {
    return !id || (this.#log()?.claim(id) ?? true);
  }

  /** For a frame that was not taken. Without a receipt, its client would send it again for ever. */
  refuse(json: string): void {
    const { type, id } = Object(parseJson(json));
    const isMessage = type === "text" && typeof id === "string" && id.length <= MAX_ID_LENGTH;
    if (isMessage && this.#log()?.claim(id)) this.#send({ type: "refused", id });
  }

  /** Gives its turn, or undefined for a button's answer to a question that is no longer the open one. */
  hear(frame: TextFrame): Promise<unknown> | undefined {
    const turn = this.#begin(frame);
    const { id, text } = frame;
    if (id && this.#log()) this.#send(turn ? { type: "delivered", id, text } : { type: "refused", id });
    return turn;
  }

  #begin({ text, seen, answer }: TextFrame): Promise<unknown> | undefined {
    const conversation = this.#conversation;
    const { held } = conversation.state;
    const isEarly = held && seen !== undefined && this.#log()?.isBeforeQuestion(seen, held);
    // As with speech, words that began before a read-back release nothing.
    if (!answer) return conversation.hear(text, { startedAt: isEarly ? 0 : undefined });
    const asked = conversation.log().calls.find(({ seq }) => seq === held?.seq);
    if (isEarly || asked?.id !== answer.to) return undefined;
    // A button's meaning is known, so a word that is in no list need not be judged by a model.
    const isUnderstood = plainAnswer(text, "", conversation.agent.language) === (answer.yes ? "yes" : "no");
    return conversation.hear(isUnderstood ? text : answer.yes ? "Yes" : "No");
  }
}

/** An answer counts only after the read-back's `turn_end`. */
export async function untilReadBackIsSaved(conversation: Conversation): Promise<void> {
  // The read-back's last mark may have come just ahead of its answer.
  await nextTask();
  if (!conversation.isSavingReadBack) return;
  await new Promise<void>((resolve) => {
    const unsubscribe = conversation.subscribe(({ type }) => {
      if (type !== "turn_end") return;
      unsubscribe();
      resolve();
    });
  });
}
