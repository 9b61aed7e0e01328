import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { AgentTools } from "../agents/agent-tools.tsx";
import { PromptTab } from "../agents/tabs/prompt-tab.tsx";
import { VoiceTab } from "../agents/tabs/voice-tab.tsx";
import { textIn, type Values } from "../api/types.ts";
import { Fields, type FieldsProps } from "../forms/schema-field.tsx";
import { useParameters } from "../location.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { AgentKnowledge } from "../tools/agent-knowledge.tsx";
import { Button } from "../ui/button.tsx";
import { ConfirmButton } from "../ui/dialog.tsx";
import { Card, Segments } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";
import { FlowBoard } from "./flow-board.tsx";
import { toolsOf } from "./model/own-tools.ts";
import { agentsOf, handoffsOf, isSameTarget, removeMember, withAgent } from "./model/squad.ts";
import { MemberName } from "./panels/name-field.tsx";
import type { BoardProps } from "./use-board.ts";

const FIELDS = {
  Prompt: ["", "name", "system_prompt", "first_message", "model"],
  Tools: ["tools", "mcp_servers"],
  Voice: ["voice", "transcriber", "call_handling", "speaks_first"],
  Flow: ["steps", "contexts", "navigation_fillers"],
  Settings: ["description", "language", "time_zone", "variables", "limits", "lines"],
};
type Part = keyof typeof FIELDS;
const PARTS = Object.keys(FIELDS) as Part[];

function partAt(path = ""): Part {
  const field = /^squad\[\d+\]\.(\w+)/.exec(path)?.[1] ?? "";
  return PARTS.find((part) => FIELDS[part].includes(field)) ?? "Settings";
}

/** A member is built with the same forms as any agent. */
export function MemberEditor(props: BoardProps): ReactNode {
  const { schema, value: leader, onChange, seat, stored, open } = props;
  const agents = agentsOf(leader);
  const member = agents[seat] ?? {};
  const [name, leaderName] = [textIn(member.name), textIn(leader.name)];
  const mayEdit = useIsAtLeast("editor");
  const [{ at }, setParameters] = useParameters();
  const [shown, setShown] = useState({ at, part: partAt(at) });
  if (at !== shown.at) setShown({ at, part: at ? partAt(at) : shown.part });
  const show = (part: Part): void => {
    setShown({ at, part });
    // Or the same link could not lead back.
    if (at) setParameters({ at: undefined });
  };
  const fields: FieldsProps = {
    schema,
    path: `squad[${seat - 1}]`,
    value: member,
    onChange: (next: Values) => onChange(withAgent(leader, seat, next)),
  };
  const isReached = agents.some((agent) =>
    handoffsOf(toolsOf(agent, stored.tools)).some(({ target }) => isSameTarget(target, { assistant: name })),
  );
  // Whatever else the member sets, as an import may, is shown with its settings.
  const others = Object.keys(member).filter((field) => !Object.values(FIELDS).flat().includes(field));
  const parts: Record<Part, ReactNode> = {
    Prompt: (
      <>
        <Card title="Member" about={`It takes from ${leaderName} the model, voice and settings that it leaves out.`}>
          <MemberName {...{ leader, seat, onChange }} />
        </Card>
        <PromptTab {...fields} />
      </>
    ),
    Tools: (
      <>
        <AgentTools {...fields} />
        <AgentKnowledge {...fields} />
        <Card title="Whole MCP servers">
          <Fields {...fields} only={["mcp_servers"]} />
        </Card>
      </>
    ),
    Voice: <VoiceTab {...fields} />,
    Flow: <FlowBoard {...props} />,
    Settings: (
      <Card title="Settings">
        <Fields {...fields} only={[...FIELDS.Settings, ...others]} />
      </Card>
    ),
  };
  return (
    <>
      <div className="member-bar row">
        <Segments label="Parts of the member" names={PARTS} value={shown.part} onChange={show} />
        <ConfirmButton
          tone="quiet"
          icon={Trash2}
          verb="Remove"
          subject={name}
          consequence="It leaves the draft, with its prompt, its steps and the handoffs to it."
          run={async () => {
            onChange(removeMember(leader, stored.tools, seat));
            open(0);
          }}
        />
      </div>
      {!isReached && (
        <Notice actions={<Button onClick={() => open(0)}>Open the flow of {leaderName}</Button>}>
          No agent hands off to {name} yet. Connect it in the flow.
        </Notice>
      )}
      <fieldset className="stack panel" disabled={!mayEdit && shown.part !== "Flow" && shown.part !== "Tools"}>
        {parts[shown.part]}
      </fieldset>
    </>
  );
}
