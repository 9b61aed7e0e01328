import { GatewayError, messageOf } from "../definitions/errors.ts";
import { UsageError } from "./usage-error.ts";

interface Command {
  usage: string;
  summary: string;
  /** Each command loads only what it needs. */
  load(): Promise<{ run(args: string[]): Promise<number> }>;
}

const commands: Record<string, Command> = {
  serve: {
    usage: "serve [AGENT…] [--port 8080] [--host 127.0.0.1] [--allow ORIGIN] [--chat]",
    summary: "Run the gateway. With --chat, on a terminal, also talk to the first agent.",
    load: () => import("./serve.ts"),
  },
  chat: {
    usage: "chat AGENT [--allow ORIGIN] [--identifier ID] [--var NAME=VALUE]",
    summary: "Talk to an agent in the terminal, and see each tool call. Reads piped lines too.",
    load: () => import("./chat.ts"),
  },
  check: {
    usage: "check AGENT [--json] [--allow ORIGIN]",
    summary: "List an agent's tools and findings. Exits with 1 if a finding is an error.",
    load: () => import("./check.ts"),
  },
};

const HELP = `Callwright: a gateway for voice and text agents that call tools.

${Object.values(commands)
  .map(({ usage, summary }) => `  callwright ${usage}\n      ${summary}`)
  .join("\n")}

AGENT is a JSON or YAML file (native, Telenow or SWML), or an SWML URL.`;

/** Returns the exit code: 1 for a failure, 2 for a misused command. */
export async function main([name = "help", ...args]: string[]): Promise<number> {
  const command = Object.hasOwn(commands, name) ? commands[name] : undefined;
  if (!command) {
    const wantsHelp = ["help", "--help", "-h"].includes(name);
    if (wantsHelp) console.log(HELP);
    else console.error(`"${name}" is not a command.\n\n${HELP}`);
    return wantsHelp ? 0 : 2;
  }
  if (args[0] === "--help" || args[0] === "-h") {
    console.log(`callwright ${command.usage}\n${command.summary}`);
    return 0;
  }
  try {
    return await (await command.load()).run(args);
  } catch (error) {
    if (error instanceof UsageError || String(Object(error).code).startsWith("ERR_PARSE_ARGS")) {
      console.error(`${messageOf(error)}\nUsage: callwright ${command.usage}`);
      return 2;
    }
    console.error(error instanceof GatewayError ? error.message : error);
    return 1;
  }
}
