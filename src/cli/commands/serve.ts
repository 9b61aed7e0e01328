import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTask } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { ImportResult } from "../../agents/import-agent.ts";
import { createServer } from "../../api/server.ts";
import type { Gateway } from "../../app.ts";
import type { AgentDefinition } from "../../definitions/agent.ts";
import { GatewayError, messageOf } from "../../lib/errors.ts";
import { tuneRuntime } from "../../lib/runtime.ts";
import { Connections } from "../../sessions/stopping/connections.ts";
import { drain } from "../../sessions/stopping/drain.ts";
import { issueToken, LIFETIME_MS } from "../../store/sign-ins.ts";
import { openGatewayWith, prepareLocalModel } from "../load-agent.ts";
import { ADDRESS_FILE, ALLOW_OPTION, notify } from "../options.ts";
import { stopNotice } from "../stop-notice.ts";
import { listenForStop } from "../stop-signal.ts";
import { chatInTerminal } from "../terminal-chat.ts";
import { TerminalLog } from "../terminal-log.ts";
import { UsageError } from "../usage-error.ts";

const FOREVER = new Promise<never>(() => {});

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
  // Node would take an empty host, such as an unset variable leaves, for every interface.
  if (values.host.trim() === "") throw new UsageError("--host takes an address, such as 127.0.0.1 or 0.0.0.0.");
  if (values.chat && positionals.length === 0) throw new UsageError("--chat needs an agent to talk to.");

  tuneRuntime();
  const log = new TerminalLog();
  const { gateway, agents } = await openGatewayWith(positionals, values.allow, {
    isServer: true,
    notify,
    openLogOutput: values.chat ? log.open : undefined,
  });
  const server = createServer(gateway);
  const connections = new Connections(server.server);
  const addressFile = gateway.settings.dataDir && join(gateway.settings.dataDir, ADDRESS_FILE);
  try {
    const withPages = new Map<string, AgentDefinition>();
    for (const { id } of agents) {
      const { runnable } = await gateway.versions.published(id);
      const { definition } = runnable.compiled.agent;
      runnable.model();
      if (definition.public_page) withPages.set(id, definition);
    }
    const { signal, stopped, hurry } = listenForStop({ waitsForCalls: true });
    const generatedKey = await gateway.apiKeys.load(gateway.settings.apiKey);
    if (generatedKey) console.log(`Your API key, shown this once: ${generatedKey}`);
    const url = await server.listen({ port, host: values.host }).catch((cause: unknown) => {
      throw new GatewayError("bad_setting", {
        problem: `The gateway cannot listen: ${messageOf(cause)}.`,
        fix: "Choose another --port or --host.",
        cause,
      });
    });
    if (addressFile) writeFileSync(addressFile, `${url}\n`);
    console.log(`Callwright is listening on ${url}`);
    // A link is as good as an admin key, so a service does not write one into its log.
    console.log(await dashboardLine(gateway, url, values.chat || process.stdout.isTTY));
    for (const { id, name } of agents) {
      const slug = withPages.get(id)?.public_page?.slug;
      if (slug) console.log(`  Talk to ${name} at ${gateway.settings.publicUrl ?? url}/p/${slug}`);
      console.log(`  ${name}: POST ${url}/api/v1/sessions {"assistant_id":"${id}","channel":"chat"}`);
    }

    const attending = attend(gateway, values.chat ? agents[0] : undefined, [...withPages.values()], signal, log);
    const ending = await Promise.race([stopped, attending]);
    if (typeof ending === "number") return ending;
    // The terminal's own conversation is ending, and is not worth a notice.
    await nextTask();
    const notice = stopNotice(gateway.host, hurry.aborted);
    if (notice && (ending === "SIGINT" || process.stderr.isTTY)) notify(notice);
    else if (notice) gateway.log.info(notice);
    await drain(gateway.host, connections, hurry);
    return 0;
  } finally {
    if (addressFile) rmSync(addressFile, { force: true });
    // New connections stop first; turns in flight then get time to finish on those that are open.
    server.server.close();
    await gateway.close();
    await server.close();
  }
}

async function dashboardLine({ apiKeys, store, settings }: Gateway, url: string, signsIn: boolean): Promise<string> {
  const base = settings.publicUrl ?? url;
  const keyDigest = signsIn && apiKeys.adminDigest();
  if (!keyDigest) return `  Dashboard: ${base}/`;
  const token = await issueToken(store, "link", keyDigest);
  return `  Dashboard: ${base}/#/sign-in/${token} (signs you in, once, within ${LIFETIME_MS.link / 60_000} minutes)`;
}

/** Resolves, to the exit code, only when piped lines have all been answered. */
async function attend(
  gateway: Gateway,
  agent: ImportResult | undefined,
  withPages: readonly AgentDefinition[],
  signal: AbortSignal,
  log: TerminalLog,
): Promise<number> {
  const report = (error: unknown): unknown => signal.aborted || notify(messageOf(error));
  const hasModel = await prepareLocalModel(gateway).then(() => true, report);
  const { stdin, stdout } = process;
  // With its output sent to a file, it may be a background job, which reading the terminal would stop.
  const hasCaller = agent && (stdin.isTTY ? stdout.isTTY : await hasPipedInput());
  log.isBypassed = !hasCaller;
  // A page's first caller should not wait for a download. Piped lines end the run, so it has no such caller.
  for (const definition of hasCaller && !stdin.isTTY ? [] : withPages)
    if (!signal.aborted) await gateway.voices.fetchModels(definition).catch(report);
  if (!hasCaller || signal.aborted) return FOREVER;
  if (!hasModel) return stdin.isTTY ? FOREVER : 1;

  if (stdin.isTTY) console.log(`\nYou are talking to ${agent.name}. Ctrl-C stops the gateway.`);
  const session = await gateway.sessions.start({ agentId: agent.id, channel: "chat" });
  const wentWell = await chatInTerminal(session, signal, log);
  if (!stdin.isTTY) return wentWell ? 0 : 1;
  if (!signal.aborted) console.log("The gateway goes on serving. Ctrl-C stops it.");
  return FOREVER;
}

/** Waits for the first input, or for the end of an empty one, and consumes nothing. */
function hasPipedInput(): Promise<boolean> {
  const { stdin } = process;
  return new Promise((resolve) => {
    stdin.once("readable", () => resolve(stdin.readableLength > 0)).once("error", () => resolve(false));
  });
}
