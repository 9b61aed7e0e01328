import type { ToolOutcome } from "../../conversation/ports.ts";
import type { Signer } from "../http/signing.ts";
import type { BoundCall } from "../tool-kind.ts";

/** One vendor's way to call a function: an envelope to write and a reply to read. */
export interface FunctionProtocol {
  /** Serialised as JSON, so an undefined field is left out. */
  envelope(call: BoundCall): object;
  read(text: string, call: BoundCall, unredacted?: string): ToolOutcome;
  sign: Signer;
}
