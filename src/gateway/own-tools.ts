import type { AgentTool } from "../conversation/agent.ts";
import { ToolSyntax } from "../conversation/tool-syntax.ts";
import type { CompiledTool } from "../tools/compile-tool.ts";
import type { LiveSession } from "./live-session.ts";
import type { Runnable } from "./versions.ts";

/** A session's own copy of its assistant, to which tools can be added that no other session sees. */
export class OwnTools {
  readonly runnable: Runnable;
  readonly #runs: Map<string, CompiledTool>;
  readonly #offered: Map<string, AgentTool>;

  /** Only between turns. `names` are those that may be added. */
  constructor(session: LiveSession, names: readonly string[]) {
    const { compiled } = session.runnable;
    this.#runs = new Map(compiled.tools);
    this.#offered = new Map(compiled.agent.tools);
    const toolSyntax = new ToolSyntax([...this.#offered.keys(), ...names]);
    const agent = { ...compiled.agent, tools: this.#offered, offers: new Map(), toolSyntax };
    this.runnable = session.runnable.withCompiled({ ...compiled, agent, tools: this.#runs });
    session.runnable = this.runnable;
    session.conversation.extendAgent(agent);
  }

  add(compiled: CompiledTool): void {
    this.#runs.set(compiled.tool.name, compiled);
    this.#offered.set(compiled.tool.name, compiled.tool);
    this.runnable.compiled.agent.offers.clear();
  }
}
