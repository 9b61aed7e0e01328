import { PhoneOff, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { usePages } from "../api/pages.ts";
import { ResourceForm } from "../forms/form.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Card } from "../ui/page.tsx";
import { DeleteButton } from "../ui/row-actions.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";

interface Listed {
  number: string;
  source: "api" | "caller";
  created_at: string;
}

const COLUMNS: Column<Listed>[] = [
  {
    name: "Number",
    cell: ({ number, source }) => (
      <Subject detail={source === "caller" ? "They asked" : "Added by you"}>{number}</Subject>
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

export function DoNotCallList(): ReactNode {
  const add = (
    <DialogButton
      icon={Plus}
      heading="Add to the do-not-call list"
      content={(close) => <ResourceForm collection="/do-not-call" close={close} />}
    >
      Add numbers
    </DialogButton>
  );
  return (
    <Card title="Do not call" about="No agent rings or texts these." actions={add} flush>
      <List
        {...usePages<Listed>("/do-not-call")}
        columns={COLUMNS}
        keyOf={({ number }) => number}
        empty={<Empty icon={PhoneOff} title="The list is empty" />}
      />
    </Card>
  );
}
