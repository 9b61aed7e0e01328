import { PhoneOff, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { hasStatus, request } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { useGet } from "../api/queries.ts";
import { Field } from "../forms/field.tsx";
import { Form } from "../forms/form.tsx";
import { Switch } from "../forms/inputs.tsx";
import { SourceField } from "../forms/source-field.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { count, counted } from "../ui/format.ts";
import { Card } from "../ui/page.tsx";
import { DeleteButton } from "../ui/row-actions.tsx";
import { SearchInput } from "../ui/search-input.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, List, Subject, Table, Time } from "../ui/table.tsx";

interface Listed {
  number: string;
  source: "api" | "caller";
  created_at: string;
}

const COLUMNS: Column<Listed>[] = [
  {
    name: "Number",
    cell: ({ number, source }) => (
      <Subject detail={source === "caller" ? "They asked" : "Added by your team"}>{number}</Subject>
    ),
  },
  { name: "Since", kind: "minor", cell: ({ created_at }) => <Time of={created_at} /> },
  {
    name: "Actions",
    kind: "actions",
    cell: ({ number }) => (
      <DeleteButton
        path={`/do-not-call/${encodeURIComponent(number)}`}
        verb="Remove"
        subject={number}
        consequence="It may then be called and texted again."
      />
    ),
  },
];

function NumbersForm({ close }: { close(): void }): ReactNode {
  return (
    <Form<{ added: number; already_listed: number; skipped: number }>
      name="do not call"
      verb="Add"
      send={({ list, skips }) => request("POST", `/do-not-call/import?skip_bad_rows=${skips === true}`, list ?? "")}
      outcome={({ added, already_listed, skipped }) => (
        <p>
          Added {counted(added, "number")}.{already_listed > 0 && ` The list had ${count(already_listed)} already.`}
          {skipped > 0 && ` Skipped ${counted(skipped, "bad line")}.`}
        </p>
      )}
      onDone={close}
      onCancel={close}
    >
      {({ value, onChange }) => (
        <>
          <SourceField
            label="Numbers"
            path="list"
            placeholder={"+14155550201\n+14155550202"}
            help="One on each line, or a CSV or Excel file."
            keepsFile
            {...{ value, onChange }}
          />
          <Field label="Skip bad lines" path="skips" layout="switch" help="Otherwise one bad line stops them all.">
            {(control) => (
              <Switch {...control} value={value.skips === true} onChange={(skips) => onChange({ ...value, skips })} />
            )}
          </Field>
        </>
      )}
    </Form>
  );
}

function Lookup({ number }: { number: string }): ReactNode {
  const query = useGet<Listed>(`/do-not-call/${number.replace(/\D/g, "") || 0}`);
  if (hasStatus(query.error, 404))
    return (
      <Empty icon={PhoneOff} title="It is not on the list.">
        Write the whole number, with its country code.
      </Empty>
    );
  return <Loaded query={query}>{(listed) => <Table items={[listed]} columns={COLUMNS} keyOf={() => number} />}</Loaded>;
}

export function DoNotCallList(): ReactNode {
  const [sought, setSought] = useState("");
  const pages = usePages<Listed>("/do-not-call");
  const add = (
    <DialogButton icon={Plus} heading="Add to the do-not-call list" content={(close) => <NumbersForm close={close} />}>
      Add numbers
    </DialogButton>
  );
  return (
    <Card title="Do not call" about="No agent rings or texts these." actions={add} flush>
      {Boolean(sought || pages.query.data?.data.length) && (
        <div className="contact-filters">
          <SearchInput label="Look a number up" value={sought} onChange={setSought} />
        </div>
      )}
      {sought ? (
        <Lookup number={sought} />
      ) : (
        <List
          {...pages}
          columns={COLUMNS}
          keyOf={({ number }) => number}
          empty={<Empty icon={PhoneOff} title="The list is empty" />}
        />
      )}
    </Card>
  );
}
