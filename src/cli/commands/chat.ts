import { parseArgs } from "node:util";
import { openGatewayToTry, prepareLocalModel } from "../load-agent.ts";
import { ALLOW_OPTION, notify, variablesFrom } from "../options.ts";
import { stopNotice } from "../stop-notice.ts";
import { listenForStop } from "../stop-signal.ts";
import { chatInTerminal } from "../terminal-chat.ts";
import { TerminalLog } from "../terminal-log.ts";
import { theOneAgent } from "../usage-error.ts";

export async function run(args: string[]): Promise<number> {
  const options = { ...ALLOW_OPTION, identifier: { type: "string" }, var: { type: "string", multiple: true } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const agent = theOneAgent(positionals);
  const variables = variablesFrom(values.var);
  const log = new TerminalLog();
  const { gateway, agentId } = await openGatewayToTry(agent, values.allow, {
    fallBackToLocal: true,
    notify,
    openLogOutput: log.open,
  });
  try {
    const { signal, stopped } = listenForStop();
    const { identifier } = values;
    const session = await gateway.sessions.start({ agentId, channel: "chat", identifier, variables });
    await Promise.race([stopped, prepareLocalModel(gateway)]);
    return (await chatInTerminal(session, signal, log)) ? 0 : 1;
  } finally {
    const notice = stopNotice(gateway.host, true);
    if (notice) notify(notice);
    await gateway.close();
  }
}
