import { hash, randomBytes } from "node:crypto";
import { register } from "node:module";
import { pathToFileURL } from "node:url";
import { messageOf } from "../definitions/errors.ts";
import type { Finding } from "../definitions/finding.ts";
import { type Json, type JsonObject, mapStrings } from "../definitions/json.ts";
import { secretReference } from "../definitions/secret-reference.ts";
import { Translation } from "../dialects/dialect.ts";
import { swml } from "../dialects/swml/swml.ts";
import { credentialVariable } from "../gateway/vault.ts";
import { Agent } from "../sdk/server/index.ts";

/** Stands for the module's address until it has one. Nothing is sent to it. */
export const UNSERVED_ORIGIN = "https://agent-module.invalid";

export interface ServedModule {
  /** A native assistant that is the same on every run. */
  document: Json;
  findings: Finding[];
  origin: string;
  /** The credentials that `document` refers to, as environment variables. */
  env: Record<string, string>;
  close(): Promise<void>;
}

let hasTypeScript = false;

/** Runs the file, and returns its agent or why there is none. */
export async function importAgentModule(path: string): Promise<Agent | string> {
  if (!hasTypeScript && path.endsWith("ts")) {
    (await import("tsx/esm/api")).register();
    hasTypeScript = true;
  }
  register("./module-hooks.js", import.meta.url);
  const { href } = pathToFileURL(path);
  let exported: Record<string, unknown>;
  try {
    exported = await import(href);
  } catch (error) {
    const frames = String(Object(error).stack).split("\n");
    const place = frames.find((frame) => /^\s+at /.test(frame) && (frame.includes(path) || frame.includes(href)));
    return `It threw while loading: ${messageOf(error)}${place ? `\n${place}` : ""}`;
  }
  if (exported.default instanceof Agent) return exported.default;
  const [agent, another] = Object.values(exported).filter((value) => value instanceof Agent);
  if (another) return "It exports several agents. Make one of them the default export.";
  return agent ?? "It exports no agent. Write `export default defineAgent({…})`, with defineAgent of callwright/server.";
}

/**
 * Serves the agent on a private port. The port and the secret are new on each run, so the assistant names them
 * as credentials: a chat that an earlier run began finds the new ones.
 */
export async function serveAgentModule(agent: Agent, path: string): Promise<ServedModule> {
  const stem = `module_${hash("sha256", path).slice(0, 12)}`;
  const [originName, secretName] = [`${stem}_origin`, `${stem}_secret`];
  const translation = new Translation();
  swml.translate(agent.swml(`${UNSERVED_ORIGIN}/`), translation);
  const assistant: JsonObject = JSON.parse(JSON.stringify(translation.assistant ?? {}));
  const document = {
    ...mapStrings(assistant, (text) => text.replace(UNSERVED_ORIGIN, secretReference(originName))),
    signing_secret: secretReference(secretName),
  };

  const secret = randomBytes(32).toString("hex");
  const { url, close } = await agent.listen({ port: 0, secret, publicUrl: "" });
  const env = { [credentialVariable(originName)]: url, [credentialVariable(secretName)]: secret };
  return { document, findings: translation.findings, origin: url, env, close };
}
