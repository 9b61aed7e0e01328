import { LRUCache } from "lru-cache";
import { type AssistantDefinition, MAX_TOOLS } from "../definitions/assistant.ts";
import { messageOf } from "../definitions/errors.ts";
import { describeFinding, hasErrors } from "../definitions/finding.ts";
import { asText, isJsonObject, type Json, type JsonObject, parseJson } from "../definitions/json.ts";
import { entriesOf, parseTool, type ToolDefinition } from "../definitions/tool.ts";
import { MAX_AGENT_BYTES } from "../dialects/agent-text.ts";
import { Translation } from "../dialects/dialect.ts";
import { liftForeignSecrets } from "../dialects/foreign-secrets.ts";
import type { SecretValues } from "../dialects/inline-secrets.ts";
import { listOf } from "../dialects/swml/fields.ts";
import { translateDeclarations } from "../dialects/swml/function.ts";
import { isSuccess } from "../egress/exchange.ts";
import { compileTool } from "../tools/compile-tool.ts";
import type { ToolServices } from "../tools/tool-kind.ts";
import { giveWay } from "./give-way.ts";
import { compileServer } from "./server-request.ts";
import { signalWirePost } from "./signalwire-request.ts";
import { withSecretsRevealed } from "./starting-state.ts";

type Include = NonNullable<AssistantDefinition["includes"]>[number];

/** What one include gave. `problems` say what was left out, and why. */
interface Included {
  tools: ToolDefinition[];
  scopes: Record<string, JsonObject>;
  secrets: SecretValues;
  problems: string[];
}

const TIMEOUT_SECONDS = 5;
const NOTES_ON_AN_INCLUDE = 20;

// Most conversations get the same declarations, which need checking only once.
const faultsOfTools = new LRUCache<string, string>({ maxSize: 4_000_000, sizeCalculation: (_, key) => key.length });

/** Asks all of an assistant's includes for their functions, side by side. What fails is left out, with a note. */
export async function withIncludes(
  { includes = [], ...own }: AssistantDefinition,
  services: ToolServices,
): Promise<{ definition: AssistantDefinition; secrets: SecretValues; notes: string[] }> {
  const answers = await Promise.all(
    includes.map((include, index) =>
      askForSignatures(include, own, services)
        .then((reply) => readSignatures(reply, include, `include_${index}`, own))
        .catch((error: unknown): Included => {
          return {
            tools: [],
            scopes: {},
            secrets: {},
            problems: [`Its functions were not loaded. ${messageOf(error)}`],
          };
        }),
    ),
  );
  const definition = { ...own, tools: [...own.tools] };
  const notes: string[] = [];
  for (const [index, { tools, scopes, problems }] of answers.entries()) {
    for (const tool of tools) {
      await giveWay();
      const obstacle = await obstacleTo(tool, definition);
      if (obstacle) problems.push(`"${tool.name}" was left out. ${obstacle}`);
      else definition.tools.push(tool);
    }
    for (const [scope, values] of Object.entries(scopes))
      definition.scoped_variables = {
        ...definition.scoped_variables,
        [scope]: { ...values, ...definition.scoped_variables?.[scope] },
      };
    const place = `The include ${includes[index]?.url.replace(/\?.*/s, "")}`;
    for (const problem of problems.slice(0, NOTES_ON_AN_INCLUDE))
      notes.push(services.secrets.redactor.text(`${place}: ${problem}`));
  }
  return { definition, secrets: Object.assign({}, ...answers.map(({ secrets }) => secrets)), notes };
}

/** Empty if the assistant can take the tool. */
export async function obstacleTo(tool: ToolDefinition, { tools }: AssistantDefinition): Promise<string> {
  if (tools.some(({ key }) => key === tool.key)) return "Another function has that name.";
  if (tools.length >= MAX_TOOLS) return `An assistant has at most ${MAX_TOOLS} tools.`;
  const text = JSON.stringify(tool);
  const known = faultsOfTools.get(text);
  if (known !== undefined) return known;
  const { findings } = await compileTool(tool, {});
  const faults = findings
    .filter(({ level }) => level === "error")
    .map(describeFinding)
    .join(" ");
  faultsOfTools.set(text, faults);
  return faults;
}

async function askForSignatures(
  include: Include,
  { signing_secret }: AssistantDefinition,
  { egress, secrets }: ToolServices,
): Promise<Json> {
  const body = {
    action: "get_signature",
    functions: include.functions ?? [],
    meta_data: (await withSecretsRevealed(include.meta_data, secrets)).revealed,
    content_type: "text/swaig",
    content_disposition: "function signature request",
    version: "2.0",
  };
  const address = await compileServer({ url: include.url, headers: include.headers }, { url: "", headers: "" }).address(
    secrets,
  );
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const reply = await egress
    .send({
      ...(await signalWirePost(address, body, secrets, signing_secret)),
      signal,
      maxBytes: MAX_AGENT_BYTES,
      maxRedirects: 5,
      bodyIsSecret: include.meta_data !== undefined,
    })
    .catch((error: unknown) =>
      Promise.reject(signal.aborted ? new Error(`It did not answer in ${TIMEOUT_SECONDS} seconds.`) : error),
    );
  if (!isSuccess(reply.status)) throw new Error(`It answered HTTP ${reply.status}.`);
  const parsed = parseJson(new TextDecoder().decode(reply.body));
  if (typeof parsed !== "object" || parsed === null) throw new Error("Its answer is not a JSON list of functions.");
  return parsed;
}

function readSignatures(reply: Json, include: Include, prefix: string, definition: AssistantDefinition): Included {
  const { functions, defaults }: JsonObject =
    isJsonObject(reply) && "functions" in reply ? reply : { functions: reply };
  const translation = new Translation();
  const appName =
    definition.post_prompt?.app_name ?? definition.tools.find(({ config }) => config.app_name)?.config.app_name;
  const problems: string[] = [];
  const declared = translateDeclarations(admitted(listOf(functions), include, problems), "functions", translation, {
    defaults,
    config: appName ? { app_name: appName } : {},
  });
  const { definition: lifted, secrets } = liftForeignSecrets(declared, prefix);
  problems.push(...translation.findings.map(describeFinding));
  const tools = lifted.tools.flatMap((input) => {
    const { value: tool, findings } = parseTool(input);
    const lacksUrl = tool?.type === "function" && !tool.config.url;
    if (tool && !hasErrors(findings) && !lacksUrl) return [withCredentialsOf(include, tool)];
    const reason = lacksUrl ? "Give it web_hook_url or data_map." : findings.map(describeFinding).join(" ");
    problems.push(`"${input.name}" was left out. ${reason}`);
    return [];
  });
  const scopes = tools
    .filter(({ config }) => include.meta_data && isSameOrigin(config.url, include.url))
    .map(({ config: { scope } }) => [scope, { ...include.meta_data, ...lifted.scopes[String(scope)] }]);
  return { tools, scopes: { ...lifted.scopes, ...Object.fromEntries(scopes) }, secrets, problems };
}

/** The declarations that were asked for and have a description. An include that names no function asks for all. */
function admitted(declarations: Json[], { functions = [] }: Include, problems: string[]): Json[] {
  const nameOf = (entry: Json): string => asText(Object(entry).function);
  const [asked, given] = [new Set(functions), new Set(declarations.map(nameOf))];
  const isAsked = (name: string): boolean => asked.size === 0 || asked.has(name);
  const unasked = [...given].filter((name) => !isAsked(name)).slice(0, NOTES_ON_AN_INCLUDE);
  if (unasked.length > 0) problems.push(`Left out, as its functions do not name them: "${unasked.join('", "')}".`);
  for (const name of asked) if (!given.has(name)) problems.push(`It did not declare "${name}".`);
  return declarations
    .filter((entry) => isAsked(nameOf(entry)))
    .slice(0, MAX_TOOLS + 1)
    .filter((entry) => {
      const isDescribed = asText(Object(entry).description ?? Object(entry).purpose).trim() !== "";
      if (!isDescribed) problems.push(`"${nameOf(entry)}" was left out. Give it a description.`);
      return isDescribed;
    });
}

function isSameOrigin(one: Json | undefined, other: string): boolean {
  return (
    typeof one === "string" && URL.canParse(one) && URL.canParse(other) && new URL(one).origin === new URL(other).origin
  );
}

/** A function on the include's own server is sent the same headers, unless it brings its own. */
function withCredentialsOf(include: Include, tool: ToolDefinition): ToolDefinition {
  if (!include.headers || tool.config.headers || !isSameOrigin(tool.config.url, include.url)) return tool;
  return { ...tool, config: { ...tool.config, headers: Object.fromEntries(entriesOf(include.headers)) } };
}
