import { Wrench, X } from "lucide-react";
import type { ReactNode } from "react";
import { useAll } from "../api/queries.ts";
import { listIn, type Tool, type ToolEntry, textIn, type Version, valuesIn } from "../api/types.ts";
import { Field, hasError, Remarks, useFindings } from "../forms/field.tsx";
import type { Editing } from "../forms/inputs.tsx";
import { branchesOf, childPath, useBodySchema } from "../forms/schema.ts";
import { Fields, type FieldsProps } from "../forms/schema-field.tsx";
import { AddToolButton } from "../tools/add-tool.tsx";
import { ToolForm, ToolTraits } from "../tools/tool-form.tsx";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Card, Disclosure } from "../ui/page.tsx";
import { Select } from "../ui/select.tsx";
import { Empty, Notice } from "../ui/states.tsx";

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
  const path = `${childPath(agent.path, "tools")}[${index}]`;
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

export function AgentTools(fields: FieldsProps): ReactNode {
  const entries: ToolEntry[] = listIn(fields.value.tools).map(valuesIn);
  const change = (tools: ToolEntry[]): void => fields.onChange({ ...fields.value, tools });
  const attached = entries.flatMap(({ tool_id }) => tool_id ?? []);
  const attach = (ids: string[]): void =>
    change([...entries, ...ids.filter((id) => !attached.includes(id)).map((tool_id) => ({ tool_id }))]);
  return (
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
  );
}
