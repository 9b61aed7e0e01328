// The API words its messages for programs. This says the same in the dashboard's terms.
import { inWords } from "../ui/format.ts";
import { placeInWords } from "../ui/place.ts";
import type { Finding } from "./types.ts";

/** By the first part of a route: the address and name of the screen that does the same. */
const SCREENS: Record<string, [href: string, name: string]> = {
  assistants: ["#/agents", "Agents"],
  budget: ["#/alerts", "Alerts and budget"],
  connections: ["#/integrations", "Integrations"],
  credentials: ["#/credentials", "Credentials"],
  hooks: ["#/webhooks", "Webhooks"],
  "knowledge-bases": ["#/knowledge", "Knowledge"],
  mcp: ["#/tools", "Tools"],
  numbers: ["#/numbers", "Numbers"],
  sessions: ["#/calls", "Conversations"],
  tools: ["#/tools", "Tools"],
  workspace: ["#/providers", "Providers"],
};

/** The API's names that messages use, as the forms have them. */
const FIELDS: Record<string, string> = {
  answer_url: "answer URL",
  assistant_id: "an agent",
  caller_identity: "caller identity",
  credential_id: "a credential",
  first_message: "the first message",
  max_risk_level: "the highest risk level",
  opening_hours: "opening hours",
  parameters_schema: "the parameters",
  read_back: "the read-back",
  request_complete: "“when it succeeds”",
  request_start: "“when it starts”",
  required_variables: "required variables",
  requires_confirmation: "“Ask the caller first”",
  risk_level: "the risk level",
  system_prompt: "the prompt",
  time_zone: "the time zone",
  timeout_seconds: "the timeout",
  valid_steps: "the next steps",
};

const ID = String.raw`(?:[a-z]+_)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`;
const ROUTE = /(?:(?:with|at|from) )?(?:(?:GET|POST|PUT|PATCH|DELETE) )?(?<![\w/])\/api\/v1\/([\w-]+)(?:[\w/{}-]*)/g;
const FIELD = new RegExp(String.raw`(?<![\w"{.])(?:${Object.keys(FIELDS).join("|")})(?![\w"}]|\.\w)`, "g");
const DOTTED_FIELD =
  /(?<=\b(?:[Ss]et|[Aa]dd|use|in|agent's) )(?:analysis|call_handling|model|rules|server)(?:\[\d+\]|\.[a-z_]+)+\b/g;

/** Advice for a shell, and what does the same here. */
const ADVICE: [RegExp, string][] = [
  [/POST \/api\/v1\/assistants\/\S+\/publish first/, "Publish it first"],
  [/, or set CALLWRIGHT_CREDENTIAL_\w+/, ""],
  [
    /(?<=is not set up\. )Set [A-Z_]+_API_KEY\b.*?\.(?= |$)(?: In this workspace, .*? for a grant\.)?/,
    "Add its key with PATCH /api/v1/workspace.",
  ],
  [/set variables under provider_keys/, "add a key"],
  [/pass it to callwright convert after [^.,]+/i, "import it together with the agent's file"],
  [/\b[Cc]onvert the file(?: and|,) /, ""],
  [/ as server\.secret\b/, ""],
  [/^Required; add this field\./, "Required."],
  [/, and give the assistant a query tool/, ", from the Tools tab"],
  [/, and use its id or give it this name/, ", and pick it in the tool"],
  [/(?<=risk_level to )"read"/, "“Only reads”"],
  [/(?<=risk_level to )"write"/, "“Changes something”"],
  [/(?<=\b(?:each|the) )session(?= gives)/, "conversation"],
  [/(?<=tool [\w-]+) \(\w+\)(?=[;.])/g, ""],
];

const withOwnAdvice = (message: string): string =>
  ADVICE.reduce((text, [advice, own]) => text.replace(advice, own), message);

export function inPlainWords(message: string): string {
  return withOwnAdvice(message)
    .replace(ROUTE, (route, name: string) => (SCREENS[name] ? `under ${SCREENS[name][1]}` : route))
    .replace(new RegExp(`\\bno ([a-z ]+) "${ID}"`, "g"), "no such $1")
    .replace(new RegExp(` (?:"${ID}"|\\(${ID}\\))`, "g"), "")
    .replace(FIELD, (name) => FIELDS[name] ?? name)
    .replace(/(?<![\w"/])([Aa])ssistant(s?)(?![\w"])/g, "$1gent$2")
    .replace(DOTTED_FIELD, (path) => `“${placeInWords(path)}”`)
    .replace(/(?<=\. )(?:add|import) /g, (verb) => inWords(verb));
}

export function plainFinding(finding: Finding): Finding {
  const [[, name = ""] = []] = withOwnAdvice(finding.message).matchAll(ROUTE);
  return { ...finding, message: inPlainWords(finding.message), screen: SCREENS[name] };
}
