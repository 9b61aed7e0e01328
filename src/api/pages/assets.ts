import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { gzipSync } from "node:zlib";
import type { FastifyReply, FastifyRequest } from "fastify";
import { notFound } from "../../definitions/errors.ts";

/** What scripts/build-web.mjs writes. */
const NAMES = ["callwright.js", "widget.js", "worklet.js", "page.js", "page.css"];

const loaded = new Map<string, { bytes: Buffer; gzipped: Buffer; etag: string }>();

export function sendAsset(name: string, { headers }: FastifyRequest, reply: FastifyReply): FastifyReply {
  if (!NAMES.includes(name)) throw notFound("file", name);
  let asset = loaded.get(name);
  if (!asset) {
    const bytes = readFileSync(createRequire(import.meta.url).resolve(`#web/${name}`));
    asset = { bytes, gzipped: gzipSync(bytes), etag: `W/"${createHash("sha256").update(bytes).digest("base64url")}"` };
    loaded.set(name, asset);
  }
  void reply.headers({
    "content-type": `text/${name.endsWith(".css") ? "css" : "javascript"}; charset=utf-8`,
    // A worklet is fetched as a module, so another site needs this.
    "access-control-allow-origin": "*",
    "cross-origin-resource-policy": "cross-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
    vary: "accept-encoding",
    etag: asset.etag,
  });
  if (headers["if-none-match"] === asset.etag) return reply.code(304).send();
  if (!/\bgzip\b(?!;\s*q=0(?![.\d]*[1-9]))/.test(`${headers["accept-encoding"]}`)) return reply.send(asset.bytes);
  return reply.header("content-encoding", "gzip").send(asset.gzipped);
}
