import { CallwrightError } from "./errors.ts";
import type { Frame } from "./events.ts";

const MOST_WAITING_FRAMES = 32;

export interface Waiting {
  /** A typed message or a tool's result. */
  frame: Frame;
  /** The ping that followed it when it was last sent. Absent if it never was. */
  ping?: number;
}

/** Frames that must arrive. Each stays here, and is sent on each new socket, until the gateway says that it has it. */
export class Outbox {
  #waiting: Waiting[];

  constructor(waiting: Waiting[] = []) {
    this.#waiting = waiting;
  }

  get waiting(): readonly Waiting[] {
    return this.#waiting;
  }

  add(frame: Frame): Waiting {
    if (this.#waiting.length >= MOST_WAITING_FRAMES)
      throw new CallwrightError("rate_limited", "Too many messages are waiting. Wait until the line is back.");
    const added = { frame };
    this.#waiting.push(added);
    return added;
  }

  /** A message has a receipt of its own. For a result, the answer to the ping behind it is one. */
  notePong(ping: number): void {
    this.#take((each) => each.frame.type !== "text" && each.ping !== undefined && each.ping <= ping);
  }

  /** Removes the messages that match, and gives them. */
  takeMessages(matches: (message: Waiting) => boolean): Waiting[] {
    return this.#take((each) => each.frame.type === "text" && matches(each));
  }

  #take(matches: (each: Waiting) => boolean): Waiting[] {
    const taken = this.#waiting.filter(matches);
    this.#waiting = this.#waiting.filter((each) => !taken.includes(each));
    return taken;
  }
}
