import type { BrowserTool } from "../channels/browser-frames.ts";
import { GatewayError, invalid } from "../definitions/errors.ts";
import { parseTool } from "../definitions/tool.ts";
import { compileTool } from "../tools/compile-tool.ts";
import type { LiveSession } from "./live-session.ts";
import { type OwnTools, openOwnTools } from "./own-tools.ts";

// Each compiles a schema, which a visitor must not be able to ask for without end.
const MOST_COMPILED = 256;
const ANY_ARGUMENTS = { type: "object", properties: {}, additionalProperties: true };

/** The tools that a browser adds to its own session. No other session of the assistant sees them. */
export class BrowserTools {
  readonly #session: LiveSession;
  /** A handover replaces it. */
  #own: OwnTools | undefined;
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
    own.add(value);
    this.#registered.set(name, text);
  }

  #copyAssistant(): OwnTools | undefined {
    const session = this.#session;
    if (session.conversation.isTakingTurn) return undefined;
    this.#registered.clear();
    this.#own = openOwnTools(session, session.runnable.compiled.agent.definition.browser_tools ?? []);
    return this.#own;
  }
}
