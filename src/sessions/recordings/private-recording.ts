import { randomBytes } from "node:crypto";
import { open, rm } from "node:fs/promises";
import type { Conversation } from "../../engine/conversation.ts";
import { REDACTED } from "../../lib/redactor.ts";
import { cipherAt, findRecordingKey } from "../../store/sessions/recording-keys.ts";
import { readLog } from "../../store/sessions/session-records.ts";
import { WAV_HEADER_BYTES } from "../../voice/audio/wav.ts";
import type { RecordedAt, RecordingSink } from "../../voice/recorder.ts";
import { RecordingFile } from "./recording-file.ts";
import { recordingPath, unsilencedPath } from "./recording-path.ts";
import { FRAME_BYTES, type RecordingServices, whileSilencing } from "./recording-reader.ts";
import { applySilences, type CallTimes, PROGRESS_MS, silencesOf } from "./silences.ts";

const CHUNKS_COPIED_AT_ONCE = 8;

export interface RecordingOptions extends RecordingServices {
  id: string;
  conversation: Conversation;
  sampleRate: number;
  /** Opens the session's stored recording, to add to it. */
  openStored(): RecordingFile;
  onFault(error: unknown): void;
  onClosed(): void;
}

/**
 * Records a call as its privacy allows, which a handoff may change. What is personal may show only turns later, so a
 * redacted call goes to a file whose key is in memory alone, and is copied with its silences once it is over.
 */
export class PrivateRecording implements RecordingSink {
  readonly #options: RecordingOptions;
  readonly #times: CallTimes = { caller: { at: [], audioEnd: [] }, turnEnds: [], heardAt: [] };
  readonly #chunks: { bytes: number; startMs: number }[] = [];
  #stored: RecordingFile | undefined;
  #unsilenced: { file: RecordingFile; path: string; key: Buffer; unwatch(): void } | undefined;
  #closed: Promise<void> | undefined;

  /** Throws if there is nowhere to keep it. */
  constructor(options: RecordingOptions) {
    this.#options = options;
    const { privacy } = options.conversation.state;
    if (!privacy) this.#stored = options.openStored();
    else if (privacy === "redacted") this.#openUnsilenced();
  }

  write(frames: Uint8Array, { startMs, isTranscribed }: RecordedAt): void {
    const { privacy } = this.#options.conversation.state;
    if (!privacy) this.#stored?.write(frames);
    if (privacy !== "redacted" || this.#closed) return;
    this.#chunks.push({ bytes: frames.length, startMs });
    this.#openUnsilenced().write(isTranscribed ? frames : new Uint8Array(frames.length));
  }

  reached(side: "caller" | "agent", audioEnd: number): void {
    if (this.#options.conversation.state.privacy !== "redacted") return;
    const { caller, turnEnds } = this.#times;
    if (side === "agent") turnEnds.push({ at: Date.now(), audioEnd });
    else if (audioEnd >= (caller.audioEnd.at(-1) ?? 0) + PROGRESS_MS) {
      caller.at.push(Date.now());
      caller.audioEnd.push(audioEnd);
    }
  }

  /** Never rejects. */
  close(): Promise<void> {
    const { id, conversation, onFault, onClosed } = this.#options;
    const finish = (): Promise<void> => this.#finish().catch(onFault).finally(onClosed);
    this.#closed ??= conversation.state.privacy ? whileSilencing(id, finish) : finish();
    return this.#closed;
  }

  #openUnsilenced(): RecordingFile {
    if (this.#unsilenced) return this.#unsilenced.file;
    const { settings, id, conversation, sampleRate, onFault } = this.#options;
    const [path, key] = [unsilencedPath(settings.dataDir, id), randomBytes(32)];
    // A call that went over to text and back may still be copying its first part.
    const emptied = whileSilencing(id, () => rm(path, { force: true }));
    const file = new RecordingFile(path, sampleRate, () => emptied.then(() => key), { onFault, async onClosed() {} });
    const unwatch = conversation.watch(
      (event) => {
        if (event.type === "transcript" && event.text.includes(REDACTED)) this.#times.heardAt.push(Date.now());
      },
      (event) => event.type === "transcript" && event.final,
    );
    this.#unsilenced = { file, path, key, unwatch };
    return file;
  }

  async #finish(): Promise<void> {
    const { settings, store, id, conversation } = this.#options;
    const unsilenced = this.#unsilenced;
    unsilenced?.unwatch();
    try {
      await Promise.all([this.#stored?.close(), unsilenced?.file.close()]);
      if (!conversation.state.privacy) return;
      await conversation.save();
      // A handoff to a stricter agent has deleted the key of what was recorded before it.
      if (!(await findRecordingKey(store, id))) await rm(recordingPath(settings.dataDir, id), { force: true });
      if (unsilenced && conversation.state.privacy === "redacted") await this.#copy(unsilenced.path, unsilenced.key);
    } finally {
      if (unsilenced) await rm(unsilenced.path, { force: true });
    }
  }

  async #copy(path: string, key: Buffer): Promise<void> {
    const { store, id, sampleRate, openStored } = this.#options;
    const silences = silencesOf((await readLog(store.database, id)).entries, this.#times);
    const source = await open(path);
    const target = openStored();
    try {
      let position = WAV_HEADER_BYTES;
      const cipher = cipherAt(key, position);
      for (let first = 0; first < this.#chunks.length; first += CHUNKS_COPIED_AT_ONCE) {
        const chunks = this.#chunks.slice(first, first + CHUNKS_COPIED_AT_ONCE);
        const length = chunks.reduce((sum, { bytes }) => sum + bytes, 0);
        const { buffer, bytesRead } = await source.read(Buffer.allocUnsafe(length), 0, length, position);
        // A full disk may have cut the last frame short.
        const frames = cipher.update(buffer.subarray(0, bytesRead - (bytesRead % FRAME_BYTES)));
        let offset = 0;
        for (const { bytes, startMs } of chunks) {
          applySilences(frames.subarray(offset, offset + bytes), startMs, sampleRate, silences);
          offset += bytes;
        }
        target.write(frames);
        await target.written;
        if (bytesRead < length) break;
        position += length;
      }
    } finally {
      await Promise.all([source.close(), target.close()]);
    }
  }
}
