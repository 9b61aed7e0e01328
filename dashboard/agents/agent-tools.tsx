import { Play, Wrench, X } from "lucide-react";
import type { ReactNode } from "react";
import { useAll, useGet } from "../api/queries.ts";
import { type Agent, listIn, type Tool, type ToolEntry, textIn, type Version, valuesIn } from "../api/types.ts";
import type { Opened } from "../drafts/draft-page.tsx";
import { Field, hasError, Remarks, useFindings } from "../forms/field.tsx";
import type { Editing } from "../forms/inputs.tsx";
import { branchesOf, useBodySchema } from "../forms/schema.ts";
import { Fields, type FieldsProps } from "../forms/schema-field.tsx";
import { AddToolButton } from "../tools/add-tool.tsx";
import { ToolForm, ToolTraits } from "../tools/tool-form.tsx";
import { ToolRunner } from "../tools/tool-runner.tsx";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Card, Disclosure } from "../ui/page.tsx";
import { Select } from "../ui/select.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";

interface Offered {
  exposed_name: string;
  description: string;
  parameters_schema?: object;
}

function Attachment({ tool, ...fields }: FieldsProps & { tool: Tool | undefined }): ReactNode {
  const { value, onChange, path } = fields;
  const versions = useAll<Version>(`/tools/${value.tool_id}/versions`).data?.data ?? [];
  const pin = (id: string | undefined): void =>
    onChange({ ...value, pin_mode: id ? "pinned" : "latest", tool_version_id: id });
  return (
    <>
      <Remarks findings={useFindings(path).filter((finding) => [path, `${path}.tool_id`].includes(finding.path))} />
      {tool?.published_version && tool.has_unpublished_changes && (
        <Notice level="warning">The tool has changes that agents get only once you publish it.</Notice>
      )}
      <div className="fields">
        <Field
          label="Version"
          path={`${path}.tool_version_id`}
          help="Unless it is pinned, each publish of this agent takes the tool's published version."
        >
          {(control) => (
            <Select
              {...control}
              none="Latest"
              value={textIn(value.tool_version_id)}
              onChange={pin}
              options={versions.map(({ id, version }) => [id, `Pinned to version ${version}`])}
            />
          )}
        </Field>
      </div>
      <Fields {...fields} only={["alias", "enabled"]} />
    </>
  );
}

function Entry({
  index,
  agent,
  onRemove,
  ...editing
}: Editing<ToolEntry> & { index: number; agent: FieldsProps; onRemove(): void }): ReactNode {
  const { value } = editing;
  const path = `tools[${index}]`;
  const stored = useAll<Tool>("/tools").data?.data.find(({ id }) => id === value.tool_id);
  const toolSchema = useBodySchema("/tools").data?.data ?? {};
  const [attachmentSchema = {}] = branchesOf(agent.schema.properties?.tools?.items ?? {});
  const tool = value.tool_id ? stored : value;
  const summary = (
    <>
      <span className="subject">
        <code>{textIn(value.alias ?? tool?.key ?? tool?.name ?? value.tool_id)}</code>
        <span className="faint">{textIn(tool?.description)}</span>
      </span>
      <span className="row">
        {value.enabled === false && <Badge>Off</Badge>}
        {value.tool_version_id && <Badge>Pinned</Badge>}
        {tool && <ToolTraits of={tool} />}
      </span>
    </>
  );
  return (
    <Disclosure className="entry" summary={summary} needsAttention={hasError(useFindings(path))}>
      {value.tool_id ? (
        <Attachment {...editing} schema={attachmentSchema} path={path} tool={stored} />
      ) : (
        <ToolForm {...editing} schema={toolSchema} path={path} />
      )}
      <div className="row">
        {value.tool_id && (
          <a className="button" href={`#/tools/${value.tool_id}`}>
            Edit the tool
          </a>
        )}
        <Button icon={X} onClick={onRemove}>
          Remove from this agent
        </Button>
      </div>
    </Disclosure>
  );
}

function signatureOf(parameters: unknown): string {
  const { properties, required } = valuesIn(parameters);
  return Object.keys(valuesIn(properties))
    .map((name) => (listIn(required).includes(name) ? name : `${name}?`))
    .join(", ");
}

function ModelView({ saved, editor }: Opened<Agent>): ReactNode {
  const preview = useGet<{ tools: Offered[] }>(`${editor.path}/preview`);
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

export function AgentTools(opened: Opened<Agent>): ReactNode {
  const { fields } = opened.editor;
  const entries: ToolEntry[] = listIn(fields.value.tools).map(valuesIn);
  const change = (tools: ToolEntry[]): void => fields.onChange({ ...fields.value, tools });
  const attached = entries.flatMap(({ tool_id }) => tool_id ?? []);
  const attach = (ids: string[]): void =>
    change([...entries, ...ids.filter((id) => !attached.includes(id)).map((tool_id) => ({ tool_id }))]);
  return (
    <>
      <Card title="Tools" actions={<AddToolButton attached={attached} onAdded={attach} />} flush>
        {entries.length === 0 ? (
          <Empty icon={Wrench} title="No tools yet">
            Paste a curl command, connect an MCP server, or pick a type.
          </Empty>
        ) : (
          entries.map((entry, index) => (
            <Entry
              // A removal must not leave the next tool open in its place.
              key={`${index} of ${entries.length}`}
              {...{ index, agent: fields, value: entry }}
              onChange={(next) => change(entries.with(index, next))}
              onRemove={() => change(entries.toSpliced(index, 1))}
            />
          ))
        )}
      </Card>
      {entries.length > 0 && <ModelView {...opened} />}
    </>
  );
}
