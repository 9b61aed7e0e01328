import { MIMEType, promisify } from "node:util";
import { brotliDecompress, unzip } from "node:zlib";
import { EgressError } from "./errors.ts";
import { DEFAULT_MAX_BYTES, type OutboundRequest, type Reply } from "./exchange.ts";

const DECOMPRESSORS = new Map([
  ["gzip", promisify(unzip)],
  ["x-gzip", promisify(unzip)],
  ["deflate", promisify(unzip)],
  ["br", promisify(brotliDecompress)],
]);
/** Servers that are set up wrongly put a charset here, or "none". Browsers read such a body as it is. */
const PLAIN_ENCODING = /^(?:identity|none|binary|utf-?8|)$/;
const utf8 = new TextDecoder();

/** No encoding is ever asked for, but some servers and their caches compress whatever they send. */
export function decompressed(reply: Reply, request: Pick<OutboundRequest, "url" | "maxBytes">): Reply | Promise<Reply> {
  const { "content-encoding": declared, ...headers } = reply.headers;
  const encoding = String(declared ?? "identity").toLowerCase();
  if (PLAIN_ENCODING.test(encoding) || reply.body.length === 0) return reply;
  const { url, maxBytes = DEFAULT_MAX_BYTES } = request;
  const unpacked = DECOMPRESSORS.get(encoding)?.(reply.body, { maxOutputLength: maxBytes }) ?? Promise.reject();
  return unpacked.then(
    (body) => ({ ...reply, headers, body }),
    (cause: unknown) => {
      throw Object(cause).code === "ERR_BUFFER_TOO_LARGE"
        ? new EgressError("too_large", `The reply from ${url.host} is over ${maxBytes} bytes.`, { sent: true })
        : new EgressError(
            "bad_reply",
            `The reply from ${url.host} could not be unpacked as ${encoding}. Send it plain, or as gzip.`,
            { sent: true, cause },
          );
    },
  );
}

/** The body, in the charset that it declares. */
export function textOf({ headers, body }: Pick<Reply, "headers" | "body">): string {
  const type = String(headers["content-type"]);
  if (!/charset=(?!["']?(?:utf-?8|binary))/i.test(type)) return utf8.decode(body);
  try {
    // Node 20 takes windows-1252 for Latin-1, and so loses the euro sign, unless it is streaming.
    return new TextDecoder(new MIMEType(type).params.get("charset") ?? undefined).decode(body, { stream: true });
  } catch (cause) {
    throw new EgressError("bad_reply", `The reply's charset is not known (${type}). Send UTF-8.`, {
      sent: true,
      cause,
    });
  }
}
