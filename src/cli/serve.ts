import { once } from "node:events";
import { parseArgs } from "node:util";
import { createServer } from "../api/server.ts";
import { GatewayError, messageOf } from "../definitions/errors.ts";
import { type Gateway, openGateway } from "../gateway/gateway.ts";
import type { ImportResult } from "../gateway/import-assistant.ts";
import { loadAgent, prepareLocalModel } from "./load-agent.ts";
import { ALLOW_OPTION, notify, settingsFor } from "./options.ts";
import { chatInTerminal } from "./terminal-chat.ts";
import { UsageError } from "./usage-error.ts";

const DEFAULT_DATA_DIR = ".callwright";

export async function run(args: string[]): Promise<number> {
  const options = {
    ...ALLOW_OPTION,
    port: { type: "string", default: "8080" },
    host: { type: "string", default: "127.0.0.1" },
    chat: { type: "boolean", default: false },
  } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const port = Number(values.port);
  if (!/^\d+$/.test(values.port) || port > 65_535) throw new UsageError("--port takes a number from 0 to 65535.");

  const gateway = await openGateway(settingsFor(positionals, values.allow, DEFAULT_DATA_DIR), {
    isServer: true,
    notify,
  });
  const server = createServer(gateway);
  try {
    const agents: ImportResult[] = [];
    for (const agent of positionals) {
      const imported = await loadAgent(gateway, agent);
      (await gateway.versions.published(imported.id)).runnable.model();
      agents.push(imported);
    }
    const generatedKey = await gateway.apiKeys.load(gateway.settings.apiKey);
    if (generatedKey) console.log(`Your API key, shown this once: ${generatedKey}`);
    const stopped = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
    const url = await server.listen({ port, host: values.host }).catch((cause: unknown) => {
      throw new GatewayError("bad_setting", {
        problem: `The gateway cannot listen: ${messageOf(cause)}.`,
        fix: "Choose another --port or --host.",
        cause,
      });
    });
    console.log(`Callwright is listening on ${url}`);
    for (const { id, name } of agents)
      console.log(`  ${name}: POST ${url}/api/v1/sessions {"assistant_id":"${id}","channel":"chat"}`);

    const talkTo = values.chat && process.stdin.isTTY ? agents[0] : undefined;
    await Promise.race([stopped, attend(gateway, talkTo)]);
    return 0;
  } finally {
    // New connections stop first; turns in flight then get time to finish on those that are open.
    server.server.close();
    await gateway.close();
    await server.close();
  }
}

/** Resolves only when the person at the terminal has finished talking. */
async function attend(gateway: Gateway, agent: ImportResult | undefined): Promise<void> {
  const hasModel = await prepareLocalModel(gateway).then(
    () => true,
    (error: unknown) => notify(messageOf(error)),
  );
  if (!agent || !hasModel) return new Promise(() => {});
  console.log(`\nYou are talking to ${agent.name}. Ctrl-C stops the gateway.`);
  await chatInTerminal(await gateway.sessions.start({ assistantId: agent.id, channel: "chat" }));
}
