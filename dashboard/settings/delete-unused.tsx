import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Dependent } from "../../src/agents/drafts/dependents.ts";
import { request } from "../api/client.ts";
import { useAction, useGet } from "../api/queries.ts";
import { navigate } from "../location.ts";
import { Button } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Failure, Loaded, Notice } from "../ui/states.tsx";
import { type Column, Subject, Table } from "../ui/table.tsx";

const KINDS: Record<Dependent["kind"], [noun: string, place: (id: string) => string]> = {
  assistant: ["Agent", (id) => `#/agents/${id}/tools`],
  tool: ["Tool", (id) => `#/tools/${id}`],
  number: ["Number", (id) => `#/numbers/${id}`],
  connection: ["Integration", () => "#/integrations"],
  campaign: ["Campaign", (id) => `#/campaigns/${id}`],
};

/** The API lists a draft and its published version apart. Here each has one row, and agents come first. */
export function Users({ of: dependents }: { of: Dependent[] }): ReactNode {
  const whereIn = ({ id, kind }: Dependent): string => {
    if (kind === "campaign") return "Running";
    const uses = dependents.filter((other) => other.id === id);
    if (uses.some(({ version, is_candidate }) => version !== null && !is_candidate)) return "Published";
    return uses.some(({ is_candidate }) => is_candidate) ? "In an experiment" : "Draft only";
  };
  const columns: Column<Dependent>[] = [
    {
      name: "Name",
      cell: ({ kind, id, name }) => (
        <Subject href={KINDS[kind][1](id)} detail={KINDS[kind][0]}>
          {name}
        </Subject>
      ),
    },
    { name: "Where", cell: whereIn },
  ];
  const distinct = [...new Map(dependents.map((each) => [each.id, each])).values()];
  return <Table items={distinct.sort((one, other) => one.kind.localeCompare(other.kind))} columns={columns} />;
}

interface Deletion {
  /** Of an item that has `/usage`. */
  path: string;
  subject: string;
  consequence: ReactNode;
  verb?: string;
  /** What to do about those that use it. */
  remedy?: string;
  /** Where to go once the page's own subject is gone. */
  leaveTo?: string;
}

function Question({
  path,
  subject,
  consequence,
  verb,
  remedy = "Take it out of each, and publish again those that are published.",
  leaveTo,
  close,
}: Deletion & { close(): void }): ReactNode {
  const usage = useGet<Dependent[]>(`${path}/usage`);
  const action = useAction(
    () => request("DELETE", path),
    () => (leaveTo ? navigate(leaveTo) : close()),
  );
  const remove = (): void => action.mutate(undefined, { onError: () => void usage.refetch() });
  return (
    <Loaded query={usage}>
      {(users) =>
        users.length > 0 ? (
          <>
            <Notice level="warning">
              {subject} is in use, so it stays for now. {remedy}
            </Notice>
            <div className="list">
              <Users of={users} />
            </div>
            <div className="dialog-foot">
              <Button onClick={close}>Keep it</Button>
            </div>
          </>
        ) : (
          <>
            <p>{consequence}</p>
            <Failure error={action.error} />
            <div className="dialog-foot">
              <Button onClick={close}>Cancel</Button>
              <Button tone="danger" busy={action.isPending} onClick={remove}>
                {verb}
              </Button>
            </div>
          </>
        )
      }
    </Loaded>
  );
}

/** Deletes what nothing uses, and otherwise leads to what does. */
export function DeleteUnused({ verb = "Delete", ...deletion }: Deletion): ReactNode {
  const label = `${verb} ${deletion.subject}`;
  return (
    <DialogButton
      tone="quiet"
      icon={Trash2}
      label={label}
      heading={`${label}?`}
      content={(close) => <Question {...deletion} {...{ verb, close }} />}
    />
  );
}
