const MINUTE_MS = 60_000;

/** A token bucket: a minute's worth may be spent at once, and it refills evenly. */
export class Allowance {
  readonly perMinute: number;
  #left: number;
  #filledAt = performance.now();

  constructor(perMinute: number) {
    this.perMinute = perMinute;
    this.#left = perMinute;
  }

  /** The whole seconds until one is left. Zero if one is left now. */
  wait(): number {
    const now = performance.now();
    this.#left = Math.min(this.perMinute, this.#left + ((now - this.#filledAt) * this.perMinute) / MINUTE_MS);
    this.#filledAt = now;
    return this.#left >= 1 ? 0 : Math.ceil(((1 - this.#left) * 60) / this.perMinute);
  }

  /** Spends one if it can. Returns what `wait` would have. */
  spend(): number {
    const seconds = this.wait();
    if (seconds === 0) this.#left--;
    return seconds;
  }
}
