import { type ReactNode, use, useRef, useState } from "react";
import { findingsOf, type Reply, request } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import type { Finding, Values } from "../api/types.ts";
import { Button } from "../ui/button.tsx";
import { useOnDismiss } from "../ui/dialog.tsx";
import { Failure, Findings, Loaded, Notice } from "../ui/states.tsx";
import { changesBetween } from "./changes.ts";
import { FormContext, useFocusOnFault } from "./field.tsx";
import type { Editing } from "./inputs.tsx";
import { useKept } from "./kept.ts";
import { useBodySchema } from "./schema.ts";
import { Fields, type FieldsProps } from "./schema-field.tsx";
import { refuseUnparsed } from "./unparsed.ts";

interface FormProps<Data> {
  /** What its values are kept under until they are sent, so that Escape loses nothing. */
  name: string;
  subject?: string;
  initial?: Values;
  verb: string | ((values: Values) => string);
  /** Resolves to nothing if that was only a first step, and the form is to stay. */
  send(values: Values): Promise<Reply<Data> | undefined>;
  /** What to show in place of the form once it is sent, such as a new secret. Warnings are always shown. */
  outcome?(data: Data): ReactNode;
  onDone(data: Data): void;
  onCancel(): void;
  children(editing: Editing<Values>): ReactNode;
}

/** A dialog's form. */
export function Form<Data>({
  name,
  subject = "",
  initial = {},
  verb,
  send,
  outcome,
  onDone,
  onCancel,
  children,
}: FormProps<Data>): ReactNode {
  const [kept, setKept] = useKept<Values>(name, true);
  const [sent, setSent] = useState<Reply<Data>>();
  const { agent } = use(FormContext);
  const value = kept ?? initial;
  const form = useRef<HTMLFormElement>(null);
  const action = useAction(
    async () => {
      refuseUnparsed(value);
      return send(value);
    },
    (reply) => {
      if (!reply) return;
      setKept(undefined);
      const hasMoreToShow = outcome || reply.findings?.some(({ level }) => level !== "info");
      // The dialog may have been closed while the request was out.
      if (hasMoreToShow && form.current) setSent(reply);
      else onDone(reply.data);
    },
  );
  useOnDismiss(sent && (() => onDone(sent.data)));
  useFocusOnFault(action.error);
  const [placed, setPlaced] = useState<readonly Finding[]>([]);
  const findings = findingsOf(action.error);
  const errors = findings.filter(({ level }) => level === "error");
  const unplaced = errors.filter((error) => !placed.includes(error));
  const onPlaced = (shown: readonly Finding[]): void => {
    if (shown.some((finding) => unplaced.includes(finding))) setPlaced((before) => [...before, ...shown]);
  };
  if (sent)
    return (
      <>
        {outcome ? outcome(sent.data) : <p>That is done, with these findings.</p>}
        <Findings of={sent.findings} />
        <div className="dialog-foot">
          <Button tone="primary" autoFocus onClick={() => onDone(sent.data)}>
            Done
          </Button>
        </div>
      </>
    );
  return (
    <form
      ref={form}
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        action.mutate();
      }}
    >
      <FormContext value={{ subject, findings, onPlaced, agent }}>{children({ value, onChange: setKept })}</FormContext>
      {errors.length === 0 && <Failure error={action.error} />}
      {unplaced.length > 0 && (
        <Notice level="error">
          <Findings of={unplaced} />
        </Notice>
      )}
      <div className="dialog-foot">
        <Button
          onClick={() => {
            setKept(undefined);
            onCancel();
          }}
        >
          Cancel
        </Button>
        <Button tone="primary" type="submit" busy={action.isPending}>
          {typeof verb === "string" ? verb : verb(value)}
        </Button>
      </div>
    </form>
  );
}

interface ResourceFormProps<Data> extends Pick<FormProps<Data>, "initial" | "outcome"> {
  /** Such as "/hooks". */
  collection: string;
  /** Given, it is changed. Otherwise a new one is made. */
  existing?: { id: string };
  close(): void;
  onDone?(data: Data): void;
  children?(fields: FieldsProps): ReactNode;
}

/** Creates or changes one item of a collection, with the fields that its route takes. */
export function ResourceForm<Data>({
  collection,
  existing,
  initial,
  close,
  onDone = close,
  outcome,
  children = (fields) => <Fields {...fields} />,
}: ResourceFormProps<Data>): ReactNode {
  const path = existing ? `${collection}/${existing.id}` : collection;
  return (
    <Loaded query={useBodySchema(collection)}>
      {(schema) => (
        <Form<Data>
          name={`form ${path} ${JSON.stringify(initial)}`}
          subject={collection.slice(1)}
          initial={existing ?? initial}
          verb={existing ? "Save" : "Create"}
          send={(values) =>
            existing ? request("PATCH", path, changesBetween(existing, values)) : request("POST", path, values)
          }
          {...{ outcome, onDone }}
          onCancel={close}
        >
          {(editing) => children({ ...editing, schema, path: "" })}
        </Form>
      )}
    </Loaded>
  );
}
