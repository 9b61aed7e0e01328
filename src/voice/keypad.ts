import type { Clock } from "../conversation/ports.ts";

export interface DigitRequest {
  max_digits?: number;
  terminators?: string;
  timeout_seconds?: number;
}

const BETWEEN_KEYS_MS = 2500;
const FIRST_KEY_SECONDS = 5;
const MOST_DIGITS = 64;

/** Gathers key presses into entries. An entry ends at `#`, or after a pause. */
export class Keypad {
  readonly #clock: Clock;
  readonly #onEntry: (digits: string) => void;
  #digits = "";
  #request: (DigitRequest & { resolve(digits: string): void }) | undefined;
  #cancelTimer: (() => void) | undefined;

  constructor(clock: Clock, onEntry: (digits: string) => void) {
    this.#clock = clock;
    this.#onEntry = onEntry;
  }

  /** An entry that the model will get is under way. */
  get isGathering(): boolean {
    return this.#digits !== "" && !this.#request;
  }

  press(key: string): void {
    const { terminators = "#", max_digits = MOST_DIGITS } = this.#request ?? {};
    const isEnd = terminators.includes(key);
    // By itself, `#` is an answer too: "press pound to go on".
    if (!isEnd || (this.#digits === "" && !this.#request)) this.#digits += key;
    if (isEnd || this.#digits.length >= max_digits) this.#finish();
    else this.#finishAfter(BETWEEN_KEYS_MS);
  }

  /** Takes the next entry, which the model then does not get. Empty if no key is pressed in time. */
  collect(request: DigitRequest): Promise<string> {
    this.#finish();
    return new Promise((resolve) => {
      this.#request = { ...request, resolve };
      this.#finishAfter((request.timeout_seconds ?? FIRST_KEY_SECONDS) * 1000);
    });
  }

  close(): void {
    this.#digits = "";
    this.#finish();
  }

  #finishAfter(ms: number): void {
    this.#cancelTimer?.();
    this.#cancelTimer = this.#clock.after(ms, () => this.#finish());
  }

  #finish(): void {
    const digits = this.#digits;
    const request = this.#request;
    this.#cancelTimer?.();
    this.#digits = "";
    this.#request = undefined;
    if (request) request.resolve(digits);
    else if (digits !== "") this.#onEntry(digits);
  }
}
