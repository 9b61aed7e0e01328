import { Wrench, X } from "lucide-react";
import type { ReactNode } from "react";
import { useAll, useGet } from "../api/queries.ts";
import {
  listIn,
  type Named,
  type Tool,
  type ToolEntry,
  textIn,
  type Values,
  type Version,
  valuesIn,
} from "../api/types.ts";
import { useEdits } from "../drafts/edits.ts";
import { Field, hasError, Remarks, useFindings } from "../forms/field.tsx";
import type { Editing } from "../forms/inputs.tsx";
import { keep, useKept } from "../forms/kept.ts";
import { branchesOf, childPath, isUnder, useBodySchema } from "../forms/schema.ts";
import { Fields, type FieldsProps } from "../forms/schema-field.tsx";
import { useParameters, usePath } from "../location.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { AddToolButton } from "../tools/add-tool.tsx";
import { ToolForm, ToolTraits } from "../tools/tool-form.tsx";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Card, Disclosure } from "../ui/page.tsx";
import { Select } from "../ui/select.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";

type PlacedEntry = Editing<ToolEntry> & { path: string };

function Form(props: Editing<Values> & { path: string }): ReactNode {
  return (
    <fieldset className="stack editable" disabled={!useIsAtLeast("editor")}>
      <Loaded query={useBodySchema("/tools")}>{(schema) => <ToolForm {...props} schema={schema} />}</Loaded>
    </fieldset>
  );
}

/** Its edits are the tool's own. The agent's Save and Publish take them along. */
function StoredTool({ tool, path }: { tool: Tool; path: string }): ReactNode {
  const [, agentId] = usePath();
  const users = useGet<Named[]>(`/tools/${tool.id}/usage`).data?.data ?? [];
  const others = [...new Set(users.filter(({ id }) => id !== agentId).map(({ name }) => name))];
  return (
    <>
      {others.length > 0 && (
        <Notice>It is shared with {others.join(", ")}. Publish asks whether their callers get your changes too.</Notice>
      )}
      <Form {...useEdits(`/tools/${tool.id}`, tool)} path={path} />
    </>
  );
}

function Attachment(entry: PlacedEntry): ReactNode {
  const { value, onChange, path } = entry;
  const stored = useGet<Tool>(`/tools/${value.tool_id}`);
  const versions = useAll<Version>(`/tools/${value.tool_id}/versions`).data?.data ?? [];
  const [schema = {}] = branchesOf(useBodySchema("/assistants").data?.data.properties?.tools?.items ?? {});
  const findings = useFindings(path);
  const isAt = (names: string[]) => (finding: { path: string }) => names.some((name) => finding.path === path + name);
  const pin = (id: string | undefined): void =>
    onChange({ ...value, pin_mode: id ? "pinned" : "latest", tool_version_id: id });
  const isPinned = value.pin_mode === "pinned";
  return (
    <>
      <Remarks findings={findings.filter(isAt(["", ".tool_id"]))} />
      {isPinned ? (
        <Notice
          actions={
            <Button needs="editor" onClick={() => pin(undefined)}>
              Unpin
            </Button>
          }
        >
          This agent keeps one version of the tool. Unpin it to edit it here.
        </Notice>
      ) : (
        <Loaded query={stored}>{(tool) => <StoredTool {...{ tool, path }} />}</Loaded>
      )}
      <Disclosure
        summary={
          <>
            <strong>In this agent only</strong>
            <span className="faint">Another name, a pinned version, or off</span>
          </>
        }
        needsAttention={isPinned || value.enabled === false || findings.some(isAt([".alias", ".tool_version_id"]))}
      >
        <div className="fields">
          <Field label="Version" path={`${path}.tool_version_id`}>
            {(control) => (
              <Select
                {...control}
                none="The latest"
                value={isPinned ? textIn(value.tool_version_id) : undefined}
                onChange={pin}
                options={versions.map(({ id, version }) => [id, `Pinned to version ${version}`])}
              />
            )}
          </Field>
        </div>
        <Fields {...entry} schema={schema} only={["alias", "enabled"]} />
      </Disclosure>
    </>
  );
}

/** The tool as this agent's draft runs it. */
function useToolOf(entry: ToolEntry): { tool: Values | undefined; isChanged: boolean } {
  const { tool_id, pin_mode, tool_version_id } = entry;
  const stored = useAll<Tool>("/tools").data?.data.find(({ id }) => id === tool_id);
  const [edits] = useKept<{ value: Values }>(`/tools/${tool_id}`);
  const pinned = useGet<Version>(pin_mode === "pinned" ? `/tools/${tool_id}/versions/${tool_version_id}` : undefined);
  if (!tool_id) return { tool: entry, isChanged: false };
  if (pin_mode === "pinned") return { tool: pinned.data?.data, isChanged: false };
  return { tool: edits?.value ?? stored, isChanged: Boolean(edits ?? stored?.has_unpublished_changes) };
}

function Entry({ onRemove, ...entry }: PlacedEntry & { onRemove(): void }): ReactNode {
  const { value, path } = entry;
  const { tool, isChanged } = useToolOf(value);
  const [{ at }] = useParameters();
  const summary = (
    <>
      <span className="subject">
        <code>{textIn(value.alias ?? tool?.key ?? tool?.name) || "…"}</code>
        <span className="faint">{textIn(tool?.description)}</span>
      </span>
      <span className="row">
        {value.enabled === false && <Badge>Off</Badge>}
        {value.pin_mode === "pinned" && <Badge>Pinned</Badge>}
        {isChanged && <Badge tone="warn">Not published yet</Badge>}
        {tool && <ToolTraits of={tool} />}
      </span>
    </>
  );
  return (
    <div className="entry-place" data-path={path}>
      <Disclosure
        className="entry"
        summary={summary}
        needsAttention={hasError(useFindings(path)) || isUnder(at ?? "", path)}
      >
        {value.tool_id ? <Attachment {...entry} /> : <Form {...entry} />}
        <div className="row">
          <Button needs="editor" icon={X} onClick={onRemove}>
            Remove from this agent
          </Button>
          {value.tool_id && (
            <a className="button quiet" href={`#/tools/${value.tool_id}/versions`}>
              Its history
            </a>
          )}
        </div>
      </Disclosure>
    </div>
  );
}

export function AgentTools(fields: FieldsProps): ReactNode {
  const entries: ToolEntry[] = listIn(fields.value.tools).map(valuesIn);
  const change = (tools: ToolEntry[]): void => fields.onChange({ ...fields.value, tools });
  const attached = entries.flatMap(({ tool_id }) => tool_id ?? []);
  const attach = (ids: string[]): void =>
    change([...entries, ...ids.filter((id) => !attached.includes(id)).map((tool_id) => ({ tool_id }))]);
  const remove = (index: number): void => {
    keep(`/tools/${entries[index]?.tool_id}`, undefined);
    change(entries.toSpliced(index, 1));
  };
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
            path={`${childPath(fields.path, "tools")}[${index}]`}
            value={entry}
            onChange={(next) => change(entries.with(index, next))}
            onRemove={() => remove(index)}
          />
        ))
      )}
    </Card>
  );
}
