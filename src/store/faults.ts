import { GatewayError, messageOf } from "../definitions/errors.ts";

const SQLITE_FAULT = /^SQLITE_(?:FULL|IOERR|BUSY|READONLY|CANTOPEN)/;

/** The disk or the file is at fault, and not the query. The PostgreSQL driver names such faults itself. */
export function isStoreFault(error: unknown): boolean {
  return SQLITE_FAULT.test(Object(error).code);
}

/** `what` is a sentence without its full stop. */
export function storeUnavailable(what: string, cause: unknown): GatewayError {
  const isNamed = cause instanceof GatewayError && cause.code === "store_unavailable";
  const original = isNamed ? cause.cause : cause;
  return new GatewayError("store_unavailable", {
    problem: `${what}: ${messageOf(original) || Object(original).code}.`,
    fix: "Check the database and its disk, then try again.",
    retryable: true,
    cause: original,
  });
}
