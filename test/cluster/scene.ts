import { serveCli } from "../support/cli.ts";
import { newDatabase } from "../support/database.ts";
import { startGateway, temporaryDirectory } from "../support/gateway.ts";
import { startHttpServer } from "../support/http-server.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";

/** The model calls the tool that the caller names, and otherwise, or then, says "Done." */
export const obedient = ({ messages, tools = [] }) => {
  const { role, content } = messages.at(-1);
  const tool = role === "user" && tools.find(({ function: { name } }) => content.startsWith(name));
  return tool ? { toolCall: { name: tool.function.name, arguments: { said: content } } } : { text: "Done." };
};

/** A model, a backend and an empty database, on which `node()` starts a gateway here and `process()` one of its own. */
export async function startCluster({ script = obedient, answer, env: given, origin } = {}) {
  const llm = await startScriptedLlm(script);
  const backend = await startHttpServer(answer);
  const database = await newDatabase(origin);
  const env = { ...llm.env, ...database, CALLWRIGHT_EGRESS_ALLOW: backend.url, ...given };
  return {
    llm,
    backend,
    env,
    node: (more) => startGateway({ env: { ...env, ...more } }),
    process: (more, args = []) =>
      serveCli(args, { env: { ...env, CALLWRIGHT_DATA_DIR: temporaryDirectory(), ...more } }),
  };
}
