export type EgressFailure =
  | "blocked"
  | "bad_request"
  | "unreachable"
  | "connection_lost"
  | "too_large"
  | "bad_reply"
  | "too_many_redirects"
  | "aborted";

export class EgressError extends Error {
  override readonly name = "EgressError";
  readonly code: EgressFailure;
  /** False only when the request provably never left. */
  readonly sent: boolean;

  constructor(code: EgressFailure, message: string, detail: { sent?: boolean; cause?: unknown } = {}) {
    super(message, { cause: detail.cause });
    this.code = code;
    this.sent = detail.sent ?? false;
  }
}
