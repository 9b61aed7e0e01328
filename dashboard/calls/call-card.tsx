import type { ReactNode } from "react";
import { type Attempt, listIn, type ToolCall, textIn, valuesIn } from "../api/types.ts";
import { Badge, Status } from "../ui/badge.tsx";
import { Code } from "../ui/code.tsx";
import { duration, readable } from "../ui/format.ts";
import { Disclosure, Facts } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";
import { isInDoubt } from "./turns.ts";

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

/** Each state change in a line, and any other action as it is. */
function describeAction(action: unknown): string {
  const { type, values, names, name } = valuesIn(action);
  if (type === "set_variables")
    return Object.entries(valuesIn(values))
      .map(([key, value]) => `${key} = ${JSON.stringify(value)}`)
      .join("\n");
  if (type === "unset_variables") return `unset ${names ? listIn(names).join(", ") : "all"}`;
  return type === "change_step" || type === "change_context" ? `${type} → ${textIn(name)}` : JSON.stringify(action);
}

function Details({ call }: { call: ShownCall }): ReactNode {
  const { attempts = [], actions = [], notes = [], confirmation } = call;
  return (
    <>
      {isInDoubt(call) && (
        <Notice level="warning">
          The request left, and no answer came. Check with your backend whether it took effect.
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
          "Not run, as it repeats": call.repeat_of,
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
      className={`group call ${isInDoubt(call) ? "in-doubt" : ""}`}
      summary={summary}
      needsAttention={startsOpen}
    >
      <Details call={call} />
    </Disclosure>
  );
}
