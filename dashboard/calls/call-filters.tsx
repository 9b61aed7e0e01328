import type { ReactNode } from "react";
import type { Overview } from "../../src/store/outcomes/overview.ts";
import { useAll, useGet } from "../api/queries.ts";
import type { Version } from "../api/types.ts";
import { useParameters } from "../location.ts";
import { overviewPath } from "../overview/overview-figures.ts";
import { channelName, duration, inWords } from "../ui/format.ts";
import { Disclosure } from "../ui/page.tsx";
import { SearchInput } from "../ui/search-input.tsx";
import { type Option, Picker, Select } from "../ui/select.tsx";
import { CollectedFilter } from "./collected-filter.tsx";
import { FAILURES } from "./turns.ts";
import { CHECKS, ENDINGS } from "./wording.ts";

const named = (names: readonly string[], nameOf: (name: string) => string): Option[] =>
  names.map((name) => [name, nameOf(name)]);

const CHANNELS = named(["chat", "web", "phone_inbound", "phone_outbound", "whatsapp", "instagram"], channelName);
const STATUSES: Option[] = [
  ["active", "Live"],
  ["ended", "Ended"],
];
const TOOL_OUTCOMES: Option[] = [
  [FAILURES.join(), "A tool failed"],
  ["unknown", "A write is unknown"],
  ["rejected", "A tool call was rejected"],
];
const FLAGS: Option[] = [
  ["needs_look", "Needs a look"],
  ["successful", "Successful"],
  ["unsuccessful", "Failed or missed a criterion"],
  ["failed", "Failed"],
  ["unanswered", "Nobody answered"],
  ["cost_unknown", "Cost is unknown"],
];
const WAITS_MS = ["1000", "2000", "3000", "5000"];
const MORE = ["from", "to", "version_id", "end_reason", "check", "verdict", "data", "min_latency_ms"];
const PASSED_ON = ["q", "assistant_id", "channel", "status", "tool_status", "flag", ...MORE];

/** The API's filters for what the address holds. One box takes a conversation's id, a number or an identifier. */
export function useCallFilter(): Record<string, string | undefined> {
  const [{ caller = "", ...given }] = useParameters();
  const isId = /^[\da-f]{8}-[\da-f]{4}-7[\da-f-]{21}$/i.test(caller);
  return {
    ...Object.fromEntries(PASSED_ON.map((name) => [name, given[name]])),
    // It is not sent while it has no value.
    data: given.data?.match(/^[^:]+:.+/)?.[0],
    ...(isId ? { id: caller } : { identifier: caller, number: /^[+\d\s().-]+$/.test(caller) ? caller : undefined }),
  };
}

/** In the browser's own zone, as an input wants it. */
function localTime(iso: string | undefined): string {
  const date = new Date(iso ?? "");
  return date.getTime() ? new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16) : "";
}

function Choice({
  name,
  label,
  none,
  options,
}: {
  name: string;
  label: string;
  none: string;
  options: Option[];
}): ReactNode {
  const [parameters, change] = useParameters();
  return (
    <Select
      aria-label={label}
      {...{ none, options }}
      value={parameters[name]}
      onChange={(next) => change({ [name]: next })}
    />
  );
}

function Versions({ of }: { of: string }): ReactNode {
  const versions = useAll<Version>(`/assistants/${encodeURIComponent(of)}/versions`).data?.data ?? [];
  const options = versions.map(({ id, version }): Option => [id, `Version ${version}`]);
  return <Choice name="version_id" label="Version" none="Any version" options={options} />;
}

function MoreFilters(): ReactNode {
  const [{ assistant_id, min_latency_ms, ...parameters }, change] = useParameters();
  const criteria = Object.keys(useGet<Overview>(overviewPath("Month", assistant_id)).data?.data.verdicts ?? {});
  const verdicts = criteria.flatMap((name): Option[] => [
    [`${name}:fail`, `Missed: ${name}`],
    [`${name}:pass`, `Met: ${name}`],
  ]);
  const waits = named(
    [...new Set([...WAITS_MS, ...(min_latency_ms ? [min_latency_ms] : [])])],
    (ms) => `A wait of ${duration(Number(ms))}+`,
  );
  return (
    <div className="filters">
      {["from", "to"].map((name) => (
        <label key={name}>
          {inWords(name)}
          <input
            type="datetime-local"
            min="2000-01-01T00:00"
            max="2999-12-31T23:59"
            // A year that is half typed must not be written back.
            key={String(parameters[name] === undefined)}
            defaultValue={localTime(parameters[name])}
            onChange={({ target }) =>
              target.validity.valid && change({ [name]: target.value && new Date(target.value).toISOString() })
            }
          />
        </label>
      ))}
      {assistant_id && <Versions of={assistant_id} />}
      <Choice name="end_reason" label="Ending" none="Any ending" options={Object.entries(ENDINGS)} />
      <Choice name="check" label="Check" none="Any check" options={Object.entries(CHECKS)} />
      <Choice
        name="verdict"
        label="Criterion"
        none="Any criterion"
        options={[["fail", "Missed any criterion"], ...verdicts]}
      />
      <Choice name="min_latency_ms" label="Wait" none="Any wait" options={waits} />
      <CollectedFilter />
    </div>
  );
}

export function CallFilters(): ReactNode {
  const [parameters, change] = useParameters();
  return (
    <>
      <div className="filters searches">
        <SearchInput label="Search what was said" value={parameters.q} onChange={(q) => change({ q })} />
        <SearchInput
          label="Number, identifier or conversation ID"
          value={parameters.caller}
          onChange={(caller) => change({ caller })}
        />
      </div>
      <div className="filters">
        <Picker
          aria-label="Agent"
          none="All agents"
          from="/assistants"
          value={parameters.assistant_id}
          onChange={(next) => change({ assistant_id: next, version_id: undefined })}
        />
        <Choice name="channel" label="Channel" none="All channels" options={CHANNELS} />
        <Choice name="status" label="Status" none="Live or ended" options={STATUSES} />
        <Choice name="flag" label="Result" none="Any result" options={FLAGS} />
        <Choice name="tool_status" label="Tool outcome" none="Any tool outcome" options={TOOL_OUTCOMES} />
        {[...PASSED_ON, "caller"].some((name) => parameters[name]) && (
          <a className="button quiet" href="#/calls">
            Clear the filters
          </a>
        )}
      </div>
      <Disclosure summary="More filters" needsAttention={MORE.some((name) => parameters[name])}>
        <MoreFilters />
      </Disclosure>
    </>
  );
}
