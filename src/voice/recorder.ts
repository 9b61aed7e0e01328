import type { Clock } from "../lib/clock.ts";
import { bytesPerSample, fromSamples } from "./audio/samples.ts";
import { Timeline } from "./audio/timeline.ts";
import type { AudioFormat } from "./ports.ts";

interface Pace {
  flushMs: number;
  /** The caller's frames are laid end to end while they arrive no later than this, and in no longer a burst than the next. */
  jitterMs: number;
}

const FILE_PACE: Pace = { flushMs: 1000, jitterMs: 300 };
const LONGEST_BURST_MS = 10_000;

/** Where some frames lie in their call. */
export interface RecordedAt {
  /** In epoch milliseconds. */
  startMs: number;
  /** False if the transcriber missed any of it, as during a hold or a transfer. */
  isTranscribed: boolean;
}

/** Takes 16-bit samples, the caller's and the agent's by turns. */
export interface RecordingSink {
  write(frames: Uint8Array, at: RecordedAt): void;
  /** Told as the caller's audio comes, and as the agent's turn ends, up to which time that side has been laid. */
  reached?(side: "caller" | "agent", audioEndMs: number): void;
  close(): void;
}

/** Lays both sides of a call on one timeline: the caller as they arrive, the agent as it is played. */
export class Recorder {
  readonly #sink: RecordingSink;
  readonly #format: AudioFormat;
  readonly #clock: Clock;
  readonly #pace: Pace;
  readonly #startedAt: number;
  readonly #caller: Timeline;
  readonly #agent: Timeline;
  #callerEnd = 0;
  #agentEnd = 0;
  #untranscribedEnd = 0;
  #isPaused = false;
  /** How much had been recorded when it was last paused or resumed, and when that was. */
  #before: { ms: number; at: number };
  #cancelTimer: (() => void) | undefined;

  constructor(sink: RecordingSink, format: AudioFormat, clock: Clock, pace: Pace = FILE_PACE) {
    this.#sink = sink;
    this.#format = format;
    this.#clock = clock;
    this.#pace = pace;
    this.#caller = new Timeline(format);
    this.#agent = new Timeline(format);
    this.#startedAt = clock.now();
    this.#before = { ms: 0, at: this.#startedAt };
    this.#flushLater();
  }

  /** Of the file, once all up to now has been written. */
  get lengthMs(): number {
    return this.#before.ms + (this.#isPaused ? 0 : this.#clock.now() - this.#before.at);
  }

  hear(audio: Uint8Array, isTranscribed: boolean = true): void {
    if (this.#isPaused || this.#callerEnd > this.#position(LONGEST_BURST_MS)) return;
    const length = Math.floor(audio.length / bytesPerSample(this.#format));
    const isLate = this.#callerEnd < this.#position(-this.#pace.jitterMs);
    const start = Math.max(this.#caller.start, isLate ? this.#position(0) - length : this.#callerEnd);
    this.#callerEnd = this.#caller.lay(audio, start);
    if (!isTranscribed) this.#untranscribedEnd = this.#callerEnd;
    this.#sink.reached?.("caller", this.#timeOf(this.#callerEnd));
  }

  schedule(audio: Uint8Array, inMs: number): void {
    // The clock counts whole milliseconds, and a gap of less would be a click.
    const start = this.#position(inMs - 2) <= this.#agentEnd ? this.#agentEnd : this.#position(inMs);
    this.#agentEnd = this.#agent.lay(audio, start);
  }

  endTurn(): void {
    this.#sink.reached?.("agent", this.#timeOf(Math.max(this.#agentEnd, this.#position(0))));
  }

  clear(): void {
    const now = this.#position(0);
    this.#agent.silenceFrom(now);
    this.#agentEnd = now;
  }

  /** The time in which it is paused is left out of the file. */
  setPaused(isPaused: boolean): void {
    if (isPaused === this.#isPaused) return;
    this.#flush(this.#position(0));
    this.#before = { ms: this.lengthMs, at: this.#clock.now() };
    this.#isPaused = isPaused;
  }

  close(): void {
    this.#cancelTimer?.();
    this.#flush(Math.max(this.#position(0), this.#callerEnd));
    this.#sink.close();
  }

  #position(inMs: number): number {
    return Math.round(((this.#clock.now() + inMs - this.#startedAt) * this.#format.sampleRate) / 1000);
  }

  #timeOf(position: number): number {
    return this.#startedAt + (position * 1000) / this.#format.sampleRate;
  }

  #flushLater(): void {
    this.#cancelTimer = this.#clock.after(this.#pace.flushMs, () => {
      this.#flush(this.#position(-this.#pace.jitterMs));
      this.#flushLater();
    });
  }

  #flush(until: number): void {
    const from = this.#caller.start;
    if (until <= from) return;
    const frames = new Int16Array((until - from) * 2);
    this.#caller.takeInto(frames, 0);
    this.#agent.takeInto(frames, 1);
    if (this.#isPaused) return;
    this.#sink.write(fromSamples(frames, "pcm16"), {
      startMs: this.#timeOf(from),
      isTranscribed: this.#untranscribedEnd <= from,
    });
  }
}
