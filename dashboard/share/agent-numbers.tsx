import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useAll } from "../api/queries.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { type PhoneNumber, useCarrierNames } from "../phone/carriers.ts";
import { LineStatus } from "../phone/number-list.tsx";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";

interface Props {
  id: string;
  isPublished: boolean;
}

/** Only an editor may read the numbers. */
export function AgentNumbers(props: Props): ReactNode {
  return useIsAtLeast("editor") && <Numbers {...props} />;
}

function Numbers({ id, isPublished }: Props): ReactNode {
  const numbers = useAll<PhoneNumber>("/numbers");
  const carrierName = useCarrierNames();
  const add = (
    <a className="button" href={`#/numbers?agent=${id}`}>
      <Plus />
      Add a number
    </a>
  );
  const list = (all: PhoneNumber[]): ReactNode => {
    const own = all.filter(({ assistant_id }) => assistant_id === id);
    if (own.length === 0) return <p className="faint">No number rings this agent yet.</p>;
    return own.map((each) => (
      <p key={each.id} className="row">
        <a href={`#/numbers/${each.id}`}>{each.number}</a>
        <span className="faint">{carrierName(each.carrier)}</span>
        {isPublished || each.fault ? <LineStatus of={each} /> : <Badge tone="warn">Waits for Publish</Badge>}
      </p>
    ));
  };
  return (
    <Card title="Phone numbers" about="The published version answers them." actions={add}>
      <Loaded query={numbers}>{list}</Loaded>
    </Card>
  );
}
