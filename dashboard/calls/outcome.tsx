import { RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import { request } from "../api/client.ts";
import { isValues, type SessionRecord } from "../api/types.ts";
import { Badge, type Tone } from "../ui/badge.tsx";
import { ActionButton, Button } from "../ui/button.tsx";
import { clock, duration, inWords, readable } from "../ui/format.ts";
import { Card, Facts } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";
import type { Spot } from "./transcript.tsx";
import { checkName } from "./wording.ts";

const TONES: Record<string, Tone> = { pass: "good", fail: "bad" };
const RESULTS = { pass: "Met", fail: "Missed", unknown: "Could not tell" };

function shownValue(value: unknown): string {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (Array.isArray(value)) return value.map(shownValue).join(", ");
  if (!isValues(value)) return String(value ?? "Not given");
  return Object.entries(value)
    .map(([name, inner]) => `${inWords(name)}: ${shownValue(inner)}`)
    .join("; ");
}

/** What the model made of the conversation. A report that was pasted in has only a summary. */
export function AnalysisCard({ record: { id, analysis, summary, privacy } }: { record: SessionRecord }): ReactNode {
  const path = `/sessions/${id}`;
  const isPending = analysis?.status === "pending";
  const ownSummary = summary && summary !== analysis?.summary && (
    <Card title={analysis ? "Post-prompt" : "Summary"}>
      <p className="prose">{readable(summary)}</p>
    </Card>
  );
  if (!analysis) return ownSummary;
  const again = !isPending && privacy !== "none" && (
    <ActionButton tone="quiet" icon={RefreshCw} label="Analyse again" run={() => request("POST", `${path}/analysis`)} />
  );
  const fields = Object.entries(analysis.data ?? {}).map(([name, value]) => [inWords(name), shownValue(value)]);
  return (
    <>
      <Card title="Analysis" actions={again}>
        {isPending && (
          <p className="faint" role="status">
            The model is reading the conversation…
          </p>
        )}
        {analysis.error && <Notice level="error">The analysis failed. {analysis.error}</Notice>}
        {analysis.summary && (
          <p className="prose" dir="auto">
            {readable(analysis.summary)}
          </p>
        )}
        {analysis.verdicts.length > 0 && (
          <ul className="outcomes" aria-label="Criteria">
            {analysis.verdicts.map(({ name, result, rating, reason }) => (
              <li key={name}>
                <strong>{name}</strong>
                <Badge tone={TONES[result]}>{[RESULTS[result], rating].filter(Boolean).join(" · ")}</Badge>
                {reason && <p dir="auto">{reason}</p>}
              </li>
            ))}
          </ul>
        )}
        {(fields.length > 0 || analysis.sentiment) && (
          <Facts of={{ Sentiment: analysis.sentiment && inWords(analysis.sentiment), ...Object.fromEntries(fields) }} />
        )}
      </Card>
      {ownSummary}
    </>
  );
}

/** Each check leads to its place in the conversation. */
export function ChecksCard({
  record: { checks },
  onShow,
}: {
  record: SessionRecord;
  onShow(spot: Spot): void;
}): ReactNode {
  if (!checks) return null;
  if (checks.length === 0)
    return <Card title="Checks" about="No sign of silences, talking over, repeats or false claims." />;
  return (
    <Card title="Checks">
      <ul className="outcomes">
        {checks.map(({ name, message, at, line, tool_call_id: call, duration_ms }, index) => (
          <li key={index}>
            <strong>
              {checkName(name)}
              {duration_ms !== undefined && `, ${duration(duration_ms)}`}
            </strong>
            <Button label={`Show ${clock(at)}: ${checkName(name)}`} onClick={() => onShow({ call, line: line ?? 0 })}>
              {clock(at)}
            </Button>
            <p>{message}</p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
