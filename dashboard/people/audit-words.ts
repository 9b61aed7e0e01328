import type { AuditEntry } from "../../src/store/schema/people.ts";
import { count, inWords, money } from "../ui/format.ts";

/** By an action's parts before its last. */
const THINGS: Record<string, string> = {
  assistant: "an agent",
  agent: "an agent",
  "assistant.version": "a version of an agent",
  "assistant.experiment": "an experiment",
  "tool.version": "a version of a tool",
  session: "a conversation",
  api_key: "an API key",
  "workspace.api_key": "a key for a workspace",
  connection: "an integration",
  hook: "a webhook",
  "hook.delivery": "a webhook's delivery",
  "knowledge_base.document": "a document",
  alert: "an alert",
  mcp: "an MCP server",
  budget: "the budget",
  price: "the prices",
  doctor: "the doctor",
  "member.password": "a password",
};

const VERBS: Record<string, string> = {
  create: "Made",
  update: "Changed",
  set: "Set",
  reset: "Reset",
  run: "Ran",
  read: "Read",
  resend: "Resent",
  verify: "Checked",
  listen: "Listened to",
  whisper: "Whispered in",
  take_over: "Took over",
  hand_back: "Handed back",
  rollback: "Rolled back",
  authorize: "Authorised",
  load_fields: "Loaded the fields of",
  add_contacts: "Added contacts to",
  preview_contacts: "Previewed contacts for",
  retry_contacts: "Retried contacts of",
  remove_contact: "Removed a contact from",
  test_tool: "Ran a tool of",
};

const WHOLE: Record<string, string> = {
  sign_in: "Signed in",
  "sign_in.fail": "Failed to sign in",
  sign_out: "Signed out",
  "member.join": "Joined",
  "member.link": "Made a link for a member",
  "session.analysis.create": "Analysed a conversation again",
  "assistant.analysis.create": "Analysed an agent's conversations again",
  "do_not_call.create": "Added to the do-not-call list",
  "do_not_call.delete": "Removed from the do-not-call list",
  "do_not_call.import": "Added a file to the do-not-call list",
  "number.point": "Set a number up at its carrier",
  "provider.set": "Tried a provider's key",
};

/** `assistant.publish` becomes "Published an agent". */
export function actionInWords(action: string): string {
  const [, thing = "", verb = action] = /^(.*)\.(\w+)$/.exec(action) ?? [];
  const done = VERBS[verb] ?? `${inWords(verb).replace(/e$/, "")}ed`;
  return WHOLE[action] ?? `${done} ${THINGS[thing] ?? `a ${inWords(thing).toLowerCase()}`}`;
}

const percent = (share: unknown): string => `${Number((Number(share) * 100).toFixed(2))}%`;
const METHODS: Record<string, string> = {
  key: "With an API key",
  sso: "By single sign-on",
  switch: "From another workspace",
};

/** An empty one is left out. */
const DETAILS: Record<string, (value: unknown) => string> = {
  parent_id: () => "",
  session_ids: () => "",
  email: () => "",
  ids: (ids) => `Tools: ${Object(ids).length}`,
  fields: (names) =>
    [names]
      .flat()
      .map((name) => inWords(String(name)))
      .join(", "),
  method: (method) => METHODS[String(method)] ?? `With a ${method}`,
  version: (version) => `Version ${version}`,
  control_version: (version) => `Published: version ${version}`,
  candidate_version: (version) => `Tried: version ${version}`,
  share: (share) => `${percent(share)} of callers`,
  amount: (amount) => `${money(Number(amount))} a month`,
  warn_at: (share) => `Warns at ${percent(share)}`,
  set_by: (who) => (who === "operator" ? "Set by the operator" : ""),
  is_saved: (isSaved) => (isSaved ? "Saved" : "Not saved"),
  is_applied: (isApplied) => (isApplied ? "" : "Nothing was changed"),
  dry_run: (isDry) => (isDry ? "Only a preview" : ""),
};

function valueInWords(value: unknown): string {
  if (Array.isArray(value)) return count(value.length);
  return typeof value === "boolean"
    ? value
      ? "Yes"
      : "No"
    : /^[a-z_]+$/.test(String(value))
      ? inWords(String(value))
      : String(value);
}

export function detailsOf({ details }: AuditEntry): string {
  return Object.entries(details)
    .map(([name, value]) => DETAILS[name]?.(value) ?? `${inWords(name)}: ${valueInWords(value)}`)
    .filter(Boolean)
    .join(" · ");
}
