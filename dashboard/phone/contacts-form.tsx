import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import type { ContactPreview } from "../../src/campaigns/replies.ts";
import { request, withQuery } from "../api/client.ts";
import { listIn, type Values } from "../api/types.ts";
import { Form } from "../forms/form.tsx";
import { useKept } from "../forms/kept.ts";
import { SourceField } from "../forms/source-field.tsx";
import { count, counted } from "../ui/format.ts";
import { Select } from "../ui/select.tsx";
import { Failure, Findings, Notice } from "../ui/states.tsx";
import { type Column, Subject, Table } from "../ui/table.tsx";
import { toast } from "../ui/toast.tsx";

type PreviewColumn = ContactPreview["columns"][number] & { at: number };

const PAUSE_MS = 400;
/** The names by which the API is told what a column is. */
const NAME_OF_ROLE = { number: "phone", name: "name", time_zone: "time_zone", none: "-" };

function useSettled<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

function Columns({
  preview,
  given,
  onChange,
}: {
  preview: ContactPreview;
  given: string[];
  onChange(names: string[]): void;
}): ReactNode {
  const required = preview.required_variables;
  const choice = ({ at, role, variable, heading }: PreviewColumn): ReactNode => {
    const isPlain = role === "variable" ? !required.includes(variable ?? "") : role === "none" && !given[at];
    const options = new Map([
      ["phone", "Phone number"],
      ["name", "Name"],
      ["time_zone", "Time zone"],
      ...required.map((name): [string, string] => [name, `{{${name}}}, required`]),
      ["-", "Leave out"],
    ]);
    const isRequired = role !== "number" && role !== "time_zone" && required.includes(variable ?? "");
    const read = isRequired ? variable : role === "variable" ? "" : NAME_OF_ROLE[role];
    return (
      <Select
        aria-label={`Use ${heading || `column ${at + 1}`} as`}
        none={isPlain ? (variable ? "Variable" : "Choose…") : given[at] ? "As its heading says" : undefined}
        options={[...options]}
        value={given[at] || (isPlain ? "" : (read ?? ""))}
        onChange={(name = "") =>
          onChange(
            preview.columns.map((_, other) =>
              other === at ? name : given[other] === name && name !== "-" ? "" : (given[other] ?? ""),
            ),
          )
        }
      />
    );
  };
  const columns: Column<PreviewColumn>[] = [
    {
      name: "Column",
      cell: ({ at, heading, examples }) => (
        <Subject detail={examples.join(", ")}>{heading || `Column ${at + 1}`}</Subject>
      ),
    },
    { name: "Use as", cell: choice },
    { name: "In the prompt", kind: "minor", cell: ({ variable }) => variable && <code>{`{{${variable}}}`}</code> },
  ];
  return (
    <div className="list contact-columns">
      <Table
        items={preview.columns.map((column, at) => ({ ...column, at }))}
        columns={columns}
        keyOf={({ at }) => `${at}`}
      />
    </div>
  );
}

function summaryOf({ rows }: ContactPreview): string {
  return [
    `${counted(rows.new, "contact")} can be added.`,
    rows.bad > 0 && `${counted(rows.bad, "bad row")} will be skipped.`,
    rows.repeated > 0 && `${counted(rows.repeated, "repeated number")} will be skipped.`,
    rows.do_not_call > 0 && `${count(rows.do_not_call)} on the do-not-call list will not be rung.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function ContactsForm({ path, close }: { path: string; close(): void }): ReactNode {
  const name = `contacts of ${path}`;
  const [{ list, columns } = {} as Values] = useKept<Values>(name, true);
  const given = listIn(columns).map(String);
  const naming = { columns: given.some(Boolean) ? given.join() : undefined };
  const source = useSettled(list);
  const reading = useQuery({
    queryKey: [path, naming, source instanceof File ? [source.name, source.lastModified] : source],
    queryFn: ({ signal }) => request<ContactPreview>("POST", withQuery(`${path}/preview`, naming), source, { signal }),
    enabled: Boolean(source),
    staleTime: "static",
    gcTime: 0,
    placeholderData: keepPreviousData,
  });
  const preview = list ? reading.data?.data : undefined;
  const isCurrent = source === list && !reading.isFetching;
  // Rows are skipped only once they have been named on the screen.
  const seen = isCurrent && preview?.problems.length === 0 ? preview.rows : undefined;
  return (
    <Form<{ added: number; skipped: number }>
      name={name}
      verb={seen ? `Add ${counted(seen.new, "contact")}` : "Add"}
      send={async () => {
        const { data, findings } = await request<{ added: number; skipped: number }>(
          "POST",
          withQuery(path, { ...naming, skip_bad_rows: seen && "true" }),
          list ?? "",
        );
        return { data, findings: seen ? undefined : findings };
      }}
      onDone={({ added, skipped }) => {
        toast(`Added ${counted(added, "contact")}${skipped > 0 ? `, and skipped ${count(skipped)}` : ""}.`);
        close();
      }}
      onCancel={close}
    >
      {({ value, onChange }) => (
        <>
          <SourceField
            label="Contacts"
            path="list"
            placeholder={"phone,first name\n+14155550201,Ada"}
            help="Paste rows from a spreadsheet, or choose a CSV or Excel file. It needs a header row."
            keepsFile
            value={value}
            onChange={(next) => onChange({ list: next.list })}
          />
          <div role="status" className="stack">
            {Boolean(list) && !isCurrent && <p className="faint">Reading the list…</p>}
            {isCurrent &&
              preview?.problems.map((problem) => (
                <Notice key={problem} level="warning">
                  {problem}
                </Notice>
              ))}
            {seen && preview && <Notice level={seen.bad > 0 ? "warning" : "info"}>{summaryOf(preview)}</Notice>}
          </div>
          {Boolean(list) && isCurrent && <Failure error={reading.error} />}
          {preview && <Findings of={reading.data?.findings} />}
          {preview && <Columns {...{ preview, given }} onChange={(names) => onChange({ list, columns: names })} />}
        </>
      )}
    </Form>
  );
}
