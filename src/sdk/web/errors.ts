export type ClientErrorCode =
  | "insecure_page"
  | "microphone_refused"
  | "microphone_missing"
  | "microphone_busy"
  | "microphone_lost"
  | "audio_unavailable"
  | "session_unavailable"
  | "connection_failed"
  | "connection_lost"
  | "unhandled_tool"
  | "bad_call";

/** The message names the cause and the fix. The code is one of the SDK's own, or the gateway's, such as `rate_limited`. */
export class CallwrightError extends Error {
  override readonly name = "CallwrightError";
  readonly code: ClientErrorCode | (string & {});

  constructor(code: CallwrightError["code"], message: string, cause?: unknown) {
    super(message, { cause });
    this.code = code;
  }
}
