import type { BrowserTool } from "../channels/browser-frames.ts";
import type { AgentTool } from "../conversation/agent.ts";
import { ToolSyntax } from "../conversation/tool-syntax.ts";
import { GatewayError, invalid } from "../definitions/errors.ts";
import { parseTool } from "../definitions/tool.ts";
import { type CompiledTool, compileTool } from "../tools/compile-tool.ts";
import type { LiveSession } from "./live-session.ts";
import type { Runnable } from "./versions.ts";

// Each compiles a schema, which a visitor must not be able to ask for without end.
const MOST_COMPILED = 256;
const ANY_ARGUMENTS = { type: "object", properties: {}, additionalProperties: true };

interface OwnCopy {
  runnable: Runnable;
  runs: Map<string, CompiledTool>;
  offered: Map<string, AgentTool>;
}

/** The tools that a browser adds to its own session. No other session of the assistant sees them. */
export class BrowserTools {
  readonly #session: LiveSession;
  /** The session's own copy of its assistant. A handover replaces it. */
  #own: OwnCopy | undefined;
  readonly #registered = new Map<string, string>();
  #compiled = 0;

  constructor(session: LiveSession) {
    this.#session = session;
    if (session.runnable.compiled.agent.definition.browser_tools?.length) this.#copyAssistant();
  }

  /** Registers all that it can, and then rejects if any was refused. */
  async register(tools: readonly BrowserTool[]): Promise<void> {
    const { definition } = this.#session.runnable.compiled.agent;
    const refused: string[] = [];
    for (const tool of tools) {
      const stored = definition.tools.find(({ key }) => key === tool.name);
      if (!stored && definition.browser_tools?.includes(tool.name)) await this.#add(tool);
      else if (stored?.type !== "client_side") refused.push(JSON.stringify(tool.name));
    }
    if (refused.length === 0) return;
    throw new GatewayError("forbidden", {
      problem: `The assistant does not allow a browser to register ${refused.join(", ")}.`,
      fix: "List the name in its browser_tools, or give it a client_side tool of that name.",
    });
  }

  async #add({ name, description, parameters }: BrowserTool): Promise<void> {
    const fields = {
      name,
      type: "client_side",
      description: description || `Runs ${name} in the web page that the caller has open.`,
      parameters_schema: parameters ?? ANY_ARGUMENTS,
    };
    const own = this.#own?.runnable === this.#session.runnable ? this.#own : this.#copyAssistant();
    const text = JSON.stringify(fields);
    if (this.#registered.get(name) === text) return;
    if (!own || ++this.#compiled > MOST_COMPILED) {
      const fix = own ? "Register each tool once." : "Register it again after turn_end.";
      throw new GatewayError("conflict", { problem: `The tool "${name}" cannot be registered now.`, fix });
    }
    const { agent } = own.runnable.compiled;
    const parsed = parseTool(fields);
    const { value, findings } = parsed.value
      ? await compileTool(parsed.value, agent.definition)
      : { ...parsed, value: undefined };
    if (!value) throw invalid(`The tool "${name}"`, findings);
    own.runs.set(name, value);
    own.offered.set(name, value.tool);
    agent.offers.clear();
    this.#registered.set(name, text);
  }

  #copyAssistant(): OwnCopy | undefined {
    const session = this.#session;
    if (session.conversation.isTakingTurn) return undefined;
    const { compiled } = session.runnable;
    const runs = new Map(compiled.tools);
    const offered = new Map(compiled.agent.tools);
    const toolSyntax = new ToolSyntax([...offered.keys(), ...(compiled.agent.definition.browser_tools ?? [])]);
    const agent = { ...compiled.agent, tools: offered, offers: new Map(), toolSyntax };
    session.runnable = session.runnable.withCompiled({ ...compiled, agent, tools: runs });
    session.conversation.extendAgent(agent);
    this.#registered.clear();
    this.#own = { runnable: session.runnable, runs, offered };
    return this.#own;
  }
}
