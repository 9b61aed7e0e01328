// Runs on the audio thread, so a busy page causes no gap in either direction.
import { clampSample } from "../../voice/audio/samples.ts";
import { type FromWorklet, PROCESSOR_NAME, type ToWorklet } from "./worklet-messages.ts";

declare const sampleRate: number;
declare function registerProcessor(name: string, processor: new () => AudioWorkletProcessor): void;
declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}

const FULL_SCALE = 32_768;
const FRAME_SAMPLES = Math.round(sampleRate * 0.02);

class CallProcessor extends AudioWorkletProcessor {
  #queue: Exclude<ToWorklet, { clear: true }>[] = [];
  /** Of the first in the queue. */
  #playedSamples = 0;
  #isSpeaking = false;
  readonly #captured = new Int16Array(FRAME_SAMPLES);
  #capturedSamples = 0;
  #levels = { microphone: 0, agent: 0 };

  constructor() {
    super();
    this.port.onmessage = ({ data }: MessageEvent<ToWorklet>) => {
      if ("clear" in data) {
        this.#queue = [];
        this.#playedSamples = 0;
      } else this.#queue.push(data);
    };
  }

  process([input]: Float32Array[][], [output]: Float32Array[][]): boolean {
    const played = output?.[0] as Float32Array;
    const isSpeaking = this.#play(played) > 0;
    if (isSpeaking !== this.#isSpeaking) this.#post({ speaking: isSpeaking });
    this.#isSpeaking = isSpeaking;
    for (let at = 0; at < played.length; at++) this.#capture(input?.[0]?.[at] ?? 0, played[at] as number);
    return true;
  }

  /** Returns how many samples it had. */
  #play(output: Float32Array): number {
    let at = 0;
    for (let next = this.#queue[0]; next && at < output.length; next = this.#queue[0]) {
      if ("mark" in next) this.#post(next);
      else {
        while (at < output.length && this.#playedSamples < next.samples.length)
          output[at++] = (next.samples[this.#playedSamples++] as number) / FULL_SCALE;
        if (this.#playedSamples < next.samples.length) break;
      }
      this.#queue.shift();
      this.#playedSamples = 0;
    }
    return at;
  }

  #capture(sample: number, played: number): void {
    const levels = this.#levels;
    levels.microphone = Math.min(1, Math.max(levels.microphone, sample));
    levels.agent = Math.max(levels.agent, played);
    this.#captured[this.#capturedSamples++] = clampSample(sample * FULL_SCALE);
    if (this.#capturedSamples < FRAME_SAMPLES) return;
    this.#post({ captured: this.#captured, levels });
    this.#capturedSamples = levels.microphone = levels.agent = 0;
  }

  #post(message: FromWorklet): void {
    this.port.postMessage(message);
  }
}

registerProcessor(PROCESSOR_NAME, CallProcessor);
