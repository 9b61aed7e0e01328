import type { WebSocket } from "ws";
import { z } from "zod";
import type { Conversation } from "../conversation/conversation.ts";
import { GatewayError } from "../definitions/errors.ts";
import type { ConversationEvent } from "../definitions/event.ts";
import { parseJson } from "../definitions/json.ts";
import { utteranceSchema } from "../definitions/record.ts";

const MAX_UNSENT_BYTES = 1024 * 1024;

const frameSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: utteranceSchema }),
  z.object({ type: z.literal("end") }),
]);

/** Joins a browser's socket to a conversation until either ends. */
export function attachBrowser(socket: WebSocket, conversation: Conversation): void {
  const send = (event: object): void => {
    // A reader that has stopped reading must not make us keep all that it misses.
    if (socket.bufferedAmount > MAX_UNSENT_BYTES) socket.terminate();
    else socket.send(JSON.stringify(event));
  };
  const unsubscribe = conversation.subscribe((event) => {
    send(forBrowser(event));
    if (event.type === "session_end") socket.close(1000);
  });
  socket.on("close", unsubscribe);
  socket.on("message", async (data, isBinary) => {
    const frame = isBinary ? undefined : frameSchema.safeParse(parseJson(data.toString())).data;
    try {
      if (!frame)
        throw new GatewayError("bad_request", {
          problem: "The frame was not understood.",
          fix: 'Send {"type":"text","text":"…"} or {"type":"end"}.',
        });
      await (frame.type === "end" ? conversation.end("caller_ended") : conversation.hear(frame.text));
    } catch (error) {
      if (error instanceof GatewayError) send({ type: "error", code: error.code, message: error.message });
    }
  });
}

/** A browser is the caller's, so it sees neither tools' data nor the operator's errors. */
function forBrowser(event: ConversationEvent): object {
  if (event.type === "error") return { ...event, message: "The agent could not finish this turn." };
  if (!("arguments" in event)) return event;
  const { arguments: given, result, ...rest } = event;
  return rest;
}
