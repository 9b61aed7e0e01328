import type { ReactNode } from "react";
import { type Attempt, listIn, type ToolCall, textIn, valuesIn } from "../api/types.ts";
import { Badge, Status } from "../ui/badge.tsx";
import { Code } from "../ui/code.tsx";
import { duration, inWords, readable } from "../ui/format.ts";
import { Disclosure, Facts } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";
import { hasFailed, isInDoubt } from "./turns.ts";
import { causeOf, failureOf } from "./wording.ts";

/** A trial and a replay give less of a call than a record does. */
type ShownCall = Pick<ToolCall, "name" | "arguments" | "status" | "result"> & Partial<ToolCall>;

const PREVIEW_CHARACTERS = 120;

export function CallStatus({ of: call }: { of: Pick<ToolCall, "status" | "may_have_happened"> }): ReactNode {
  return isInDoubt(call) ? <Badge tone="alarm">Unknown write</Badge> : <Status of={call.status} />;
}

function Exchange({
  attempt: { request, reply, error, duration_ms },
  title,
}: {
  attempt: Attempt;
  title: string;
}): ReactNode {
  const headers = Object.entries(request.headers).map(([name, value]) => `\n${name}: ${value}`);
  const sent = `${request.method} ${request.url}${headers.join("")}${request.body ? `\n\n${readable(request.body)}` : ""}`;
  return (
    <>
      <Code label={title} value={sent} />
      <Code
        label={`${reply ? "Reply" : "No reply"}${reply?.status ? `: HTTP ${reply.status}` : ""}${duration_ms ? `, after ${duration(duration_ms)}` : ""}`}
        value={reply?.body ?? error}
      />
    </>
  );
}

/** Each state change or other action in a line. */
function describeAction(action: unknown): string {
  const { type, values, names, name } = valuesIn(action);
  if (type === "set_variables")
    return Object.entries(valuesIn(values))
      .map(([key, value]) => `${key} = ${JSON.stringify(value)}`)
      .join("\n");
  if (type === "unset_variables") return `unset ${names ? listIn(names).join(", ") : "all"}`;
  if (type === "change_step" || type === "change_context") return `${inWords(type)} to ${textIn(name)}`;
  if (typeof type !== "string") return JSON.stringify(action);
  const settings = Object.entries(valuesIn(action)).filter(([key]) => key !== "type");
  return [inWords(type), ...settings.map(([key, value]) => `${key}: ${JSON.stringify(value)}`)].join(" · ");
}

function Details({ call }: { call: ShownCall }): ReactNode {
  const { attempts = [], actions = [], notes = [], confirmation } = call;
  return (
    <>
      {isInDoubt(call) && (
        <Notice level="warning">
          The request left, and no clear answer came. Check with your backend whether it took effect. {causeOf(call)}
        </Notice>
      )}
      {hasFailed(call) && !isInDoubt(call) && (
        <Notice level="error">
          <strong>This tool {failureOf(call)}.</strong> {causeOf(call)}
        </Notice>
      )}
      {notes.length > 0 && <Notice>{notes.join(" ")}</Notice>}
      <Code label="Arguments" value={call.arguments} />
      {call.result !== null && <Code label="What the model got" value={call.result} />}
      {actions.length > 0 && <Code label="State changes and actions" value={actions.map(describeAction).join("\n")} />}
      {attempts.map((attempt, index) => (
        <Exchange
          key={index}
          attempt={attempt}
          title={attempts.length > 1 ? `Request ${index + 1} of ${attempts.length}` : "Request"}
        />
      ))}
      <Facts
        of={{
          "Read back": confirmation?.read_back,
          "The caller said": confirmation?.answer,
          "Idempotency key": call.idempotency_key && <code>{call.idempotency_key}</code>,
          "Not run again": call.repeat_of && "It got the result of the same tool call, earlier",
          "Run ahead": call.prefetched && "Before the model asked for it",
        }}
      />
    </>
  );
}

export function CallCard({ call, startsOpen }: { call: ShownCall; startsOpen?: boolean }): ReactNode {
  const preview = Object.entries(valuesIn(call.arguments)).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  const summary = (
    <>
      <code>{call.name}</code>
      <span className="faint">{preview.join(", ").slice(0, PREVIEW_CHARACTERS)}</span>
      {typeof call.latency_ms === "number" && <small>{duration(call.latency_ms)}</small>}
      <CallStatus of={call} />
    </>
  );
  return (
    <Disclosure
      className={`group call ${hasFailed(call) ? "failed" : ""}`}
      summary={summary}
      needsAttention={startsOpen}
    >
      <Details call={call} />
    </Disclosure>
  );
}
