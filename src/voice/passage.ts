import { wordsWithin } from "./clauses.ts";
import type { Rendition } from "./rendition.ts";

/** Slow speech, so that the share heard of a piece whose audio is not all there is not overstated. */
const MS_PER_CHARACTER = 75;

/** What one request to the voice says, or a stretch of a recording. */
export interface Piece {
  text: string;
  previousText?: string;
  rendition?: Rendition;
  sentBytes: number;
  /** While it is with the far end: the playout position of its first byte. */
  startMs?: number;
  /** All of it has been sent, and a mark after it. */
  isMarked?: boolean;
}

/** One thing that the agent says or plays, from its first text to its last sound. */
export class Passage {
  readonly kind: "answer" | "line" | "filler" | "clip";
  /** Those not yet heard. */
  readonly pieces: Piece[] = [];
  readonly heard: Promise<void>;
  /** Written, and not yet in a piece. */
  uncut = "";
  lastPiece: string | undefined;
  isEnded = false;
  hasBegun = false;
  /** When its first piece was ready to be synthesised. */
  readyAt: number | undefined;
  /** A piece ends there, and the listener is told when that piece has been heard. */
  checkpoint: { length: number; listener(): void } | undefined;
  #cutLength = 0;
  #heardText = "";
  #resolve!: () => void;

  constructor(kind: Passage["kind"]) {
    this.kind = kind;
    this.heard = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  get isWhole(): boolean {
    return this.isEnded && this.uncut === "";
  }

  get heardText(): string {
    return this.#heardText.trimEnd();
  }

  /** The text from which the next piece is to be cut. */
  get nextStretch(): { text: string; isEnded: boolean } {
    const untilCheckpoint = (this.checkpoint?.length ?? 0) - this.#cutLength;
    const isBefore = untilCheckpoint > 0 && untilCheckpoint <= this.uncut.length;
    return isBefore
      ? { text: this.uncut.slice(0, untilCheckpoint), isEnded: true }
      : { text: this.uncut, isEnded: this.isEnded };
  }

  cutPiece(length: number): void {
    this.#cutLength += length;
    const text = this.uncut.slice(0, length);
    this.pieces.push({ text, previousText: this.lastPiece, sentBytes: 0 });
    this.lastPiece = text;
    this.uncut = this.uncut.slice(length);
  }

  /** Its first unheard piece has been heard. */
  advance(): void {
    this.#heardText += this.pieces.shift()?.text ?? "";
    if (this.#heardText.length === this.checkpoint?.length) this.checkpoint.listener();
  }

  /** Ends it where playback stands, given that each piece's `sentBytes` is what was heard of it. */
  finish(bytesPerMs: number, listener: () => void): void {
    for (const { text, rendition, sentBytes } of this.pieces.splice(0)) {
      if (!rendition) continue;
      const isSizeKnown = rendition.isDone && !rendition.error;
      const size = Math.max(rendition.bytes, isSizeKnown ? 1 : text.length * MS_PER_CHARACTER * bytesPerMs);
      this.#heardText += wordsWithin(text, sentBytes / size);
      rendition.listeners.delete(listener);
      rendition.abandon();
    }
    this.#resolve();
  }
}
