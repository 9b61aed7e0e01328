// Deepgram's /v1/speak as a socket, which only the peers use.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { WebSocket } from "ws";
import type { AudioFormat } from "../../src/voice/ports.ts";
import { inFrames } from "../../test/support/providers/fake-speech-audio.ts";

const CHUNK_MS = 100;

/** The real service begins at a flush or at the end of a sentence. */
export function speakOverSocket(
  socket: WebSocket,
  format: AudioFormat,
  firstAudioMs: number,
  audioOf: (text: string, format: AudioFormat) => Uint8Array,
): void {
  let text = "";
  let sequence = 0;
  let clears = 0;
  let queue = Promise.resolve();
  const send = (message: object) => socket.send(JSON.stringify(message));
  const inOrder = (wait: unknown, act: () => void) => {
    const clearsBefore = clears;
    queue = Promise.all([wait, queue]).then(() => void (clears === clearsBefore && act()));
  };
  const speak = () => {
    if (!text.trim()) return;
    const delay = sleep(firstAudioMs);
    const frames = inFrames(audioOf(text, format), format, CHUNK_MS);
    text = "";
    inOrder(delay, () => frames.map((frame) => socket.send(frame)));
  };
  send({ type: "Metadata", request_id: randomUUID(), model_name: "aura-2", model_version: "1" });
  socket.on("message", (data) => {
    const message = JSON.parse(`${data}`);
    if (message.type === "Speak") {
      text += message.text;
      if (/[.!?]\s*$/.test(text)) speak();
    } else if (message.type === "Flush") {
      speak();
      inOrder(undefined, () => send({ type: "Flushed", sequence_id: sequence++ }));
    } else if (message.type === "Clear") {
      [text, queue] = ["", Promise.resolve()];
      clears++;
      send({ type: "Cleared", sequence_id: sequence++ });
    } else socket.close(message.type === "Close" ? 1000 : 1008);
  });
}
