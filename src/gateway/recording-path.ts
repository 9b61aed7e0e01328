import { join } from "node:path";
import { GatewayError } from "../definitions/errors.ts";

export function recordingPath(dataDir: string | undefined, sessionId: string): string {
  if (dataDir) return join(dataDir, "recordings", `${sessionId}.wav`);
  throw new GatewayError("bad_setting", {
    problem: "There is nowhere to keep recordings.",
    fix: "Set CALLWRIGHT_DATA_DIR.",
  });
}
