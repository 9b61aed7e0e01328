import { CallwrightError, type ClientErrorCode } from "./errors.ts";

type Refusal = [ClientErrorCode, string];

const MISSING: Refusal = ["microphone_missing", "No microphone was found. Connect one and try again."];
const BUSY: Refusal = ["microphone_busy", "The microphone could not be opened. Close other apps that use it."];
const REFUSALS: Record<string, Refusal> = {
  NotAllowedError: [
    "microphone_refused",
    "This page may not use the microphone. Allow it in the browser's site settings and try again.",
  ],
  NotFoundError: MISSING,
  OverconstrainedError: MISSING,
};

export async function openMicrophone(constraints: MediaTrackConstraints = {}): Promise<MediaStream> {
  // Without echo cancellation, the agent would hear itself from the loudspeaker and stop.
  const audio = { echoCancellation: true, noiseSuppression: true, autoGainControl: true, ...constraints };
  try {
    return await navigator.mediaDevices.getUserMedia({ audio });
  } catch (cause) {
    throw new CallwrightError(...(REFUSALS[(cause as Error).name] ?? BUSY), cause);
  }
}
