import * as z from "zod";
import { GatewayError } from "../../lib/errors.ts";

const schema = z.object({
  /** The `seq` of the last frame that the client has had. */
  seen: z.coerce.number().int().min(0),
  /** Why it is back. After a reload it has lost what it showed, and needs all of it again. */
  after: z.enum(["drop", "reload"]).optional(),
  /** It comes back after its page has been left, so leaving is no hang-up. */
  keep: z.stringbool().default(false),
  /** Names the client, which numbers its sockets in `attempt`. */
  instance: z.string().max(64).optional(),
  attempt: z.coerce.number().default(0),
});

/** What a client that catches up after a drop adds to its socket's URL. */
export type Resumption = z.infer<typeof schema>;

export function resumptionIn(query: URLSearchParams): Resumption | undefined {
  if (!query.has("seen")) return undefined;
  const { data, error } = schema.safeParse(Object.fromEntries(query));
  if (data) return data;
  throw new GatewayError("bad_request", {
    problem: `The socket's "${error.issues[0]?.path.join()}" is not valid.`,
    fix: "Use seen=NUMBER, after=drop or after=reload, keep=true and attempt=NUMBER.",
  });
}

/** A network can hold up a socket that its client has given up on, until after the next one has opened. */
export function isOvertaken(socket: Resumption | undefined, latest: Resumption | undefined): boolean {
  return socket?.instance !== undefined && socket.instance === latest?.instance && socket.attempt < latest.attempt;
}
