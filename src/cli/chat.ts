import { parseArgs } from "node:util";
import { openGateway } from "../gateway/gateway.ts";
import { loadAgent, prepareLocalModel } from "./load-agent.ts";
import { ALLOW_OPTION, notify, settingsFor, variablesFrom } from "./options.ts";
import { chatInTerminal } from "./terminal-chat.ts";
import { theOneAgent } from "./usage-error.ts";

export async function run(args: string[]): Promise<number> {
  const options = { ...ALLOW_OPTION, identifier: { type: "string" }, var: { type: "string", multiple: true } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const agent = theOneAgent(positionals);
  const variables = variablesFrom(values.var);
  const gateway = await openGateway(settingsFor([agent], values.allow), {
    isServer: false,
    fallBackToLocal: true,
    notify,
  });
  try {
    const { id } = await loadAgent(gateway, agent);
    const session = await gateway.sessions.start({
      assistantId: id,
      channel: "chat",
      identifier: values.identifier,
      variables,
    });
    await prepareLocalModel(gateway);
    return (await chatInTerminal(session)) ? 0 : 1;
  } finally {
    await gateway.close();
  }
}
