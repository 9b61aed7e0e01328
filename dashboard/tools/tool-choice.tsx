import { type ReactNode, useState } from "react";
import type { Reply } from "../api/client.ts";
import { listIn, type Tool, type Values } from "../api/types.ts";
import { Form } from "../forms/form.tsx";
import type { Editing } from "../forms/inputs.tsx";
import { Button } from "../ui/button.tsx";
import { count, counted } from "../ui/format.ts";

/** What each way of adding tools is given. */
export interface SourceProps {
  onAdded(ids: string[]): void;
  onCancel(): void;
}

export type Added = { tools: Pick<Tool, "id">[] };

export const idsOf = ({ tools }: Added): string[] => tools.map(({ id }) => id);

export interface Candidate {
  id: string;
  name: string;
  description?: string;
  badge?: ReactNode;
}

export function chosenAmong(candidates: Candidate[], chosen: unknown): string[] {
  const ids = candidates.flatMap(({ id }) => (listIn(chosen).includes(id) ? id : []));
  if (ids.length === 0) throw new Error("Choose at least one tool.");
  return ids;
}

/** Edits the list of chosen ids. */
export function ToolChoice({
  candidates,
  value,
  onChange,
}: Editing<unknown[]> & { candidates: Candidate[] }): ReactNode {
  const chosen = candidates.filter(({ id }) => value.includes(id)).length;
  const isAll = chosen === candidates.length;
  if (candidates.length === 0) return <p className="faint">There are no tools to add.</p>;
  return (
    <fieldset className="choice" aria-label="Tools">
      <div className="row">
        <span className="faint" role="status">
          {count(chosen)} of {count(candidates.length)} chosen
        </span>
        <Button tone="quiet" onClick={() => onChange(isAll ? [] : candidates.map(({ id }) => id))}>
          {isAll ? "Choose none" : "Choose all"}
        </Button>
      </div>
      {candidates.map(({ id, name, description, badge }) => (
        <label key={id}>
          <input
            type="checkbox"
            checked={value.includes(id)}
            onChange={({ target }) => onChange(target.checked ? [...value, id] : value.filter((other) => other !== id))}
          />
          <span className="subject">
            <code>{name}</code>
            <span className="faint">{description}</span>
          </span>
          {badge}
        </label>
      ))}
    </fieldset>
  );
}

interface ListThenPickProps extends SourceProps {
  subject: string;
  listVerb: string;
  /** The field that the list comes from. Once it changes, the list is asked for again. */
  source: string;
  list(values: Values): Promise<Candidate[]>;
  add(values: Values, ids: string[]): Promise<Reply<Added>>;
  children(editing: Editing<Values>): ReactNode;
}

/** A form that first lists what a source offers, and then adds what is picked. */
export function ListThenPick({
  subject,
  listVerb,
  source,
  list,
  add,
  onAdded,
  onCancel,
  children,
}: ListThenPickProps): ReactNode {
  const [listing, setListing] = useState<{ of: unknown; candidates: Candidate[] }>();
  const [chosen, setChosen] = useState<unknown[]>([]);
  const candidatesFor = (values: Values): Candidate[] | undefined =>
    listing?.of === values[source] ? listing?.candidates : undefined;
  const send = async (values: Values): Promise<Reply<Added> | undefined> => {
    const candidates = candidatesFor(values);
    if (candidates) return add(values, chosenAmong(candidates, chosen));
    setListing({ of: values[source], candidates: await list(values) });
    setChosen([]);
    return undefined;
  };
  const verb = (values: Values): string => (candidatesFor(values) ? `Add ${counted(chosen.length, "tool")}` : listVerb);
  return (
    <Form<Added>
      name={`tools from ${source}`}
      {...{ subject, verb, send, onCancel }}
      onDone={(added) => onAdded(idsOf(added))}
    >
      {(editing) => {
        const candidates = candidatesFor(editing.value);
        return (
          <>
            {children(editing)}
            {candidates && <ToolChoice candidates={candidates} value={chosen} onChange={setChosen} />}
          </>
        );
      }}
    </Form>
  );
}
