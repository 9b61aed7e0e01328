import { open } from "node:fs/promises";
import type { Readable } from "node:stream";
import * as z from "zod";
import { GatewayError, HeldElsewhere } from "../../definitions/errors.ts";
import { grantingAccess } from "../../definitions/finding.ts";
import { recordingPath } from "../../gateway/recording-path.ts";
import { sessionClaim } from "../../store/cluster/claims.ts";
import { readRecording } from "../../store/recordings.ts";
import { defineRoute } from "../route.ts";
import { socketUrl } from "../session-socket.ts";

const socket = defineRoute({
  method: "POST",
  url: "/api/v1/sessions/:id/socket",
  summary: "Get a fresh socket_url. A dashboard's socket also shows tools' arguments and results",
  access: "sessions",
  body: grantingAccess(z.strictObject({ view: z.enum(["caller", "dashboard"]).default("caller") })),
  data: z.object({ socket_url: z.string() }),
  async handle({ gateway, key, body, params, request }) {
    const { id, conversation } = await gateway.sessions.get(params.id ?? "");
    if (conversation.ended)
      throw new GatewayError("session_ended", { problem: "This session has ended.", fix: "Start a new one." });
    return { socket_url: socketUrl(gateway, id, request.host, key, body.view) };
  },
});

const recordingState = z.strictObject({ state: z.enum(["on", "paused", "off"]) });

const record = defineRoute({
  method: "POST",
  url: "/api/v1/sessions/:id/recording",
  summary: "Start, pause or stop the recording of a live voice call",
  access: "sessions",
  body: recordingState,
  data: recordingState,
  async handle({ gateway, body, params }) {
    const { line } = await gateway.sessions.get(params.id ?? "");
    const { status, reason } = await line.control({ type: "record", state: body.state });
    if (status === "done") return body;
    throw new GatewayError("conflict", {
      problem: reason ?? "This session has no voice call in progress.",
      fix: reason ? "" : "To record calls from their start, set call_handling.record.",
    });
  },
});

async function fileOf(path: string): Promise<{ size: number; stream: Readable } | undefined> {
  const file = await open(path).catch(() => undefined);
  const size = (await file?.stat())?.size;
  // A live call's file is still growing.
  if (file && size) return { size, stream: file.createReadStream({ end: size - 1 }) };
  await file?.close();
  return undefined;
}

const download = defineRoute({
  method: "GET",
  url: "/api/v1/sessions/:id/recording",
  summary: "Download a call's recording: the caller on the left channel, the agent on the right",
  access: "read",
  contentType: "audio/wav",
  data: z.unknown(),
  async handle({ gateway, params, reply }) {
    const { id } = await gateway.sessions.record(params.id ?? "");
    const { database, cluster } = gateway.store;
    const holder = await cluster.holderOf(sessionClaim(id));
    if (holder) throw new HeldElsewhere(holder);
    const recording =
      (await fileOf(recordingPath(gateway.settings.dataDir, id))) ?? (await readRecording(database, id));
    if (!recording) {
      throw new GatewayError("not_found", {
        problem: "This session has no recording.",
        fix: "Recording is off unless call_handling.record is set.",
      });
    }
    void reply.headers({ "content-length": recording.size, "content-disposition": `inline; filename="${id}.wav"` });
    return recording.stream;
  },
});

export const voiceRoutes = [socket, record, download];
