import { BellRing, CalendarCheck, FilePlus, Import, type LucideIcon, PackageSearch, Plus } from "lucide-react";
import { lazy, type ReactNode, Suspense, useState } from "react";
import type { AgentInput } from "../../src/definitions/agent.ts";
import { request } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import type { Named } from "../api/types.ts";
import { navigate } from "../location.ts";
import type { ButtonProps } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Failure, Loading } from "../ui/states.tsx";
import { Tile } from "../ui/tile.tsx";
import type { OwnAgentProps } from "./own-agent-form.tsx";

interface Example {
  icon: LucideIcon;
  title: string;
  about: string;
  load(): Promise<AgentInput>;
}

const EXAMPLES: Example[] = [
  {
    icon: CalendarCheck,
    title: "Receptionist",
    about: "Knows its opening hours, books after a read-back, and takes messages.",
    load: async () => (await import("./examples/receptionist.ts")).receptionist,
  },
  {
    icon: PackageSearch,
    title: "Order status",
    about: "Tracks and cancels orders, and hands returns to a second agent.",
    load: async () => (await import("./examples/order-status.ts")).orderStatus,
  },
  {
    icon: BellRing,
    title: "Appointment reminder",
    about: "Rings customers, and goes step by step to confirm or move a visit.",
    load: async () => (await import("./examples/reminder.ts")).reminder,
  },
];

const open = ({ id }: Named): void => navigate(`/agents/${id}`);

// The forms are large, and the first screen does without them.
const OwnAgentForm = lazy(async () => ({ default: (await import("./own-agent-form.tsx")).OwnAgentForm }));

function OwnAgent(props: Omit<OwnAgentProps, "onDone">): ReactNode {
  return (
    <Suspense fallback={<Loading />}>
      <OwnAgentForm {...props} onDone={open} />
    </Suspense>
  );
}

async function createFrom({ load }: Example): Promise<Named> {
  const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return (await request<Named>("POST", "/assistants", { ...(await load()), time_zone })).data;
}

/** The ways to begin an agent. In a dialog, which `close` closes, the blank one's form is already open. */
export function Beginnings({ close }: { close?(): void }): ReactNode {
  const [way, setWay] = useState<OwnAgentProps["way"]>();
  const create = useAction(createFrom, open);
  if (way) return <OwnAgent way={way} onCancel={() => setWay(undefined)} />;
  return (
    <div className="stack beginnings" aria-busy={create.isPending}>
      <p className="faint">Each example works as it is, with no backend.</p>
      <div className="tiles">
        {EXAMPLES.map((example) => {
          const { load: _load, ...tile } = example;
          return <Tile key={tile.title} {...tile} onClick={() => create.isPending || create.mutate(example)} />;
        })}
        <Tile
          icon={Import}
          title="Your own file"
          about="Bring an agent from Vapi, Retell, ElevenLabs or SignalWire."
          onClick={() => setWay("import")}
        />
        {!close && (
          <Tile icon={FilePlus} title="Blank agent" about="Only a name and a prompt." onClick={() => setWay("blank")} />
        )}
      </div>
      <Failure error={create.error} />
      {close && <h3>Or start from a blank one</h3>}
      {close && <OwnAgent way="blank" onCancel={close} />}
    </div>
  );
}

export function NewAgentButton({ tone }: Pick<ButtonProps, "tone">): ReactNode {
  return (
    <DialogButton tone={tone} icon={Plus} heading="New agent" wide content={(close) => <Beginnings close={close} />}>
      New agent
    </DialogButton>
  );
}

export function ImportButton(): ReactNode {
  return (
    <DialogButton
      icon={Import}
      heading="Import an agent"
      wide
      content={(close) => <OwnAgent way="import" onCancel={close} />}
    >
      Import
    </DialogButton>
  );
}
