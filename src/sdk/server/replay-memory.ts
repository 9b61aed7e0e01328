const MAX_REPLIES = 10_000;
const MAX_CHARACTERS = 16_000_000;

/** Gives a repeated request the reply of its first run. The oldest replies make room; a run in progress never does. */
export class ReplayMemory {
  readonly #running = new Map<string, Promise<string>>();
  readonly #finished = new Map<string, string>();
  #characters = 0;

  /** A run that rejects is forgotten. */
  async once(key: string, run: () => Promise<string>): Promise<string> {
    const known = this.#finished.get(key) ?? this.#running.get(key);
    if (known !== undefined) return known;
    const running = run();
    this.#running.set(key, running);
    try {
      const reply = await running;
      this.#keep(key, reply);
      return reply;
    } finally {
      this.#running.delete(key);
    }
  }

  #keep(key: string, reply: string): void {
    this.#characters += key.length + reply.length;
    for (const [oldKey, oldReply] of this.#finished) {
      if (this.#finished.size < MAX_REPLIES && this.#characters <= MAX_CHARACTERS) break;
      this.#finished.delete(oldKey);
      this.#characters -= oldKey.length + oldReply.length;
    }
    this.#finished.set(key, reply);
  }
}
