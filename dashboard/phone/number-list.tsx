import { Phone } from "lucide-react";
import type { ReactNode } from "react";
import { useAgentNames, useGet } from "../api/queries.ts";
import { useParameters } from "../location.ts";
import { Badge } from "../ui/badge.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { counted } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { NewButton } from "../ui/row-actions.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject } from "../ui/table.tsx";
import { type PhoneNumber, useCarrierNames } from "./carriers.ts";
import { NumberForm } from "./number-form.tsx";

export const REFRESH_MS = 5000;

export function LineStatus({ of: { fault, active_calls } }: { of: PhoneNumber }): ReactNode {
  if (fault) return <Badge tone="bad">Out of order</Badge>;
  return active_calls > 0 ? <Badge tone="live">{counted(active_calls, "phone call")}</Badge> : <Badge>Idle</Badge>;
}

export function NumberList(): ReactNode {
  const nameOf = useAgentNames();
  const carrierName = useCarrierNames();
  // A link that names an agent is for giving it a number.
  const [{ agent }, change] = useParameters();
  const forgetAgent = (): void => change({ agent: undefined });
  const columns: Column<PhoneNumber>[] = [
    {
      name: "Number",
      cell: ({ id, number, carrier }) => (
        <Subject href={`#/numbers/${id}`} detail={carrierName(carrier)}>
          {number}
        </Subject>
      ),
    },
    { name: "Answered by", kind: "minor", cell: ({ assistant_id }) => nameOf(assistant_id) },
    { name: "Line", cell: (number) => <LineStatus of={number} /> },
  ];
  return (
    <Page
      title="Numbers"
      about="Phone numbers and SIP trunks, each answered by one agent."
      actions={<NewButton heading="Add a number" content={(close) => <NumberForm close={close} />} />}
    >
      <List
        query={useGet<PhoneNumber[]>("/numbers", { refetchInterval: REFRESH_MS })}
        columns={columns}
        empty={
          <Empty icon={Phone} title="No numbers yet">
            Bring one from Twilio, Telnyx, Plivo or another carrier. You need the number and the account's keys.
          </Empty>
        }
      />
      {agent && (
        <Dialog title="Add a number" onClose={forgetAgent}>
          <NumberForm close={forgetAgent} />
        </Dialog>
      )}
    </Page>
  );
}
