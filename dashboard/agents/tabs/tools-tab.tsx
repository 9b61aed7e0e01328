import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { useGet } from "../../api/queries.ts";
import { type Agent, listIn, valuesIn } from "../../api/types.ts";
import type { Opened } from "../../drafts/draft-page.tsx";
import { Fields } from "../../forms/schema-field.tsx";
import { AgentKnowledge } from "../../tools/agent-knowledge.tsx";
import { ToolRunner } from "../../tools/tool-runner.tsx";
import { Code } from "../../ui/code.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { Card, Disclosure } from "../../ui/page.tsx";
import { Loaded } from "../../ui/states.tsx";

import { AgentTools } from "../agent-tools.tsx";

interface Offered {
  exposed_name: string;
  description: string;
  parameters_schema?: object;
}

function signatureOf(parameters: unknown): string {
  const { properties, required } = valuesIn(parameters);
  return Object.keys(valuesIn(properties))
    .map((name) => (listIn(required).includes(name) ? name : `${name}?`))
    .join(", ");
}

function ModelView({ saved, editor }: Opened<Agent>): ReactNode {
  const preview = useGet<{ tools: Offered[] }>(`${editor.path}/preview?with_tool_drafts=true`);
  const offer = ({ exposed_name: name, description, parameters_schema: parameters }: Offered): ReactNode => (
    <div key={name} className="offer">
      <Disclosure
        summary={
          <code>
            {name}
            <span className="faint">({signatureOf(parameters)})</span>
          </code>
        }
      >
        <Code label="Definition" value={{ name, description, parameters }} />
      </Disclosure>
      <DialogButton
        icon={Play}
        label={`Run ${name}`}
        heading={`Run ${name}`}
        wide
        content={() => (
          <ToolRunner
            path={`${editor.path}/test-tool`}
            name={name}
            editor={editor}
            parameters={parameters}
            identity={saved.caller_identity}
          />
        )}
      >
        Run
      </DialogButton>
    </div>
  );
  return (
    <Card
      title="As the model sees them"
      about={`Bound values are left out.${editor.isDirty ? " Save to see your edits here." : ""}`}
    >
      <Loaded query={preview}>
        {({ tools }) =>
          tools.length > 0 ? tools.map(offer) : <p className="faint">The saved draft offers no tools.</p>
        }
      </Loaded>
    </Card>
  );
}

export function ToolsTab(opened: Opened<Agent>): ReactNode {
  const { fields } = opened.editor;
  return (
    <>
      <AgentTools {...fields} />
      <AgentKnowledge {...fields} />
      {fields.path === "" && listIn(fields.value.tools).length > 0 && <ModelView {...opened} />}
      <Card
        title="Whole MCP servers"
        about="Their tools are listed as each conversation starts, so new ones need no publish."
      >
        <Fields {...fields} only={["mcp_servers"]} />
      </Card>
    </>
  );
}
