import { LRUCache } from "lru-cache";
import type { AssistantDefinition } from "../definitions/assistant.ts";
import type { Context } from "../definitions/flow.ts";
import { compileTemplate, type Template } from "../definitions/template/template.ts";
import { DEFAULT_TIMEOUT_SECONDS } from "../definitions/tool.ts";
import type { ToolMessage } from "../definitions/tool-message.ts";
import { contextsOf } from "./flow/position.ts";
import type { LiquidPrompt } from "./liquid.ts";
import type { ModelTool } from "./model-port.ts";
import type { ToolContract } from "./ports.ts";
import { type Condition, compileCondition } from "./rejection-conditions.ts";
import { type StockLines, stockLines } from "./stock-lines.ts";
import { ToolSyntax } from "./tool-syntax.ts";

/** A backstop: what takes the line speaks, rings and waits, each under a limit of its own. */
const LONGEST_HOLD_MS = 600_000;

export interface SpokenMessage extends ToolMessage {
  template: Template;
}

export interface AgentTool extends ToolContract {
  name: string;
  isGated: boolean;
  /** No step or risk ceiling keeps it from the model. */
  isExempt?: boolean;
  timeoutMs: number;
  messages: SpokenMessage[];
  readBack?: Template;
  rejectionLine?: Template;
  rejects?: Condition;
}

/** An assistant with all per-version work done. Shared by its conversations, and holds none of their state. */
export interface Agent {
  definition: AssistantDefinition;
  language: string;
  prompt: Template | LiquidPrompt;
  firstMessage?: Template | LiquidPrompt;
  /** It has something to say or do before the caller speaks, apart from asking the model. */
  hasOpening: boolean;
  tools: ReadonlyMap<string, AgentTool>;
  /** One array for each set of tools that has been on offer, so that providers can cache its encoding. */
  offers: Map<string, readonly ModelTool[]>;
  contexts: Readonly<Record<string, Context>>;
  /** The texts of steps, and of the resets that backends send, each compiled when first needed. */
  templates: LRUCache<string, Template>;
  lines: StockLines;
  toolSyntax: ToolSyntax;
}

/** Rejects with the parser's error if a rejection condition is malformed. */
export async function compileAgentTool(contract: ToolContract): Promise<AgentTool> {
  const { definition, argumentNames } = contract;
  const compile = (source: string): Template => compileTemplate(source, argumentNames);
  const { message, conditions } = definition.rejection_plan ?? {};
  return {
    ...contract,
    name: contract.offer.name,
    isGated: definition.requires_confirmation || contract.risk === "financial",
    timeoutMs: contract.takesLine ? LONGEST_HOLD_MS : (definition.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000,
    messages: definition.messages.map((spoken) => ({ ...spoken, template: compile(spoken.content) })),
    readBack: definition.read_back ? compile(definition.read_back) : undefined,
    rejectionLine: message ? compile(message) : undefined,
    rejects: conditions?.length ? await compileCondition({ type: "group", operator: "AND", conditions }) : undefined,
  };
}

export function compileAgent(
  definition: AssistantDefinition,
  tools: readonly AgentTool[],
  liquid: Partial<Record<"system_prompt" | "first_message", LiquidPrompt>>,
): Agent {
  const language = definition.language ?? "en-US";
  return {
    definition,
    language,
    prompt: liquid.system_prompt ?? compileTemplate(definition.system_prompt),
    firstMessage: definition.first_message
      ? (liquid.first_message ?? compileTemplate(definition.first_message))
      : undefined,
    hasOpening:
      Boolean(definition.first_message || definition.on_start) ||
      tools.some((tool) => tool.definition.trigger === "start"),
    tools: new Map(tools.map((tool) => [tool.name, tool])),
    offers: new Map(),
    contexts: contextsOf(definition),
    templates: new LRUCache({
      maxSize: 2_000_000,
      sizeCalculation: (_, source) => source.length,
      memoMethod: (source) => compileTemplate(source),
    }),
    lines: { ...stockLines(language), ...definition.lines },
    toolSyntax: new ToolSyntax(tools.map((tool) => tool.name)),
  };
}
