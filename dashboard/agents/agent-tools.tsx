import { Wrench, X } from "lucide-react";
import { type ReactNode, useRef } from "react";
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
import { isSame } from "../flow/model/contexts.ts";
import { keyOf, toolsOf } from "../flow/model/own-tools.ts";
import { followTool } from "../flow/model/step-edits.ts";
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
/** Told of each edit of an attached tool's own fields. */
type Watching = { onToolChange(tool: Values): void };

function Form(props: Editing<Values> & { path: string }): ReactNode {
  return (
    <fieldset className="stack editable" disabled={!useIsAtLeast("editor")}>
      <Loaded query={useBodySchema("/tools")}>{(schema) => <ToolForm {...props} schema={schema} />}</Loaded>
    </fieldset>
  );
}

/** Its edits are the tool's own. The agent's Save and Publish take them along. */
function StoredTool({ tool, path, onToolChange }: Watching & { tool: Tool; path: string }): ReactNode {
  const [, agentId] = usePath();
  const users = useGet<Named[]>(`/tools/${tool.id}/usage`).data?.data ?? [];
  const others = [...new Set(users.filter(({ id }) => id !== agentId).map(({ name }) => name))];
  const { value, onChange } = useEdits(`/tools/${tool.id}`, tool);
  const change = (next: Values): void => {
    onChange(next);
    onToolChange(next);
  };
  return (
    <>
      {others.length > 0 && (
        <Notice>It is shared with {others.join(", ")}. Publish asks whether their callers get your changes too.</Notice>
      )}
      <Form {...{ value, path }} onChange={change} />
    </>
  );
}

function Attachment({ onToolChange, ...entry }: PlacedEntry & Watching): ReactNode {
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
        <Loaded query={stored}>{(tool) => <StoredTool {...{ tool, path, onToolChange }} />}</Loaded>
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

interface EntryProps {
  path: string;
  value: ToolEntry;
  /** The keys of the agent's other tools. */
  taken: string[];
  /** With no entry, it is removed. The steps that list `key` are to list `newKey` instead. */
  onEdit(entry: ToolEntry | undefined, key?: string, newKey?: string): void;
}

function Entry({ path, value, taken, onEdit }: EntryProps): ReactNode {
  const { tool, isChanged } = useToolOf(value);
  // On the way to a new key, the typing may pass through another tool's. Steps keep the last one until it has.
  const heldKey = useRef<string>(undefined);
  const isTaken = (key: string): boolean => taken.some((other) => isSame(other, key));
  const edit = (next: ToolEntry | undefined, nextTool = value.tool_id ? tool : next): void => {
    const ownKey = tool && keyOf(value, tool);
    const key = ownKey && isTaken(ownKey) ? heldKey.current : ownKey;
    const newKey = next && nextTool && keyOf(next, nextTool);
    heldKey.current = key;
    onEdit(next, newKey === key || (newKey && isTaken(newKey)) ? undefined : key, newKey);
  };
  const entry = { path, value, onChange: (next: ToolEntry) => edit(next) };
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
        {value.tool_id ? <Attachment {...entry} onToolChange={(next) => edit(value, next)} /> : <Form {...entry} />}
        <div className="row">
          <Button needs="editor" icon={X} onClick={() => edit(undefined)}>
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
  const tools = toolsOf(fields.value, useAll<Tool>("/tools").data?.data ?? []);
  const attached = entries.flatMap(({ tool_id }) => tool_id ?? []);
  const attach = (ids: string[]): void =>
    fields.onChange({
      ...fields.value,
      tools: [...entries, ...ids.filter((id) => !attached.includes(id)).map((tool_id) => ({ tool_id }))],
    });
  const edit = (index: number, entry: ToolEntry | undefined, key?: string, newKey?: string): void => {
    if (!entry) keep(`/tools/${entries[index]?.tool_id}`, undefined);
    const agent = { ...fields.value, tools: entry ? entries.with(index, entry) : entries.toSpliced(index, 1) };
    fields.onChange(key ? followTool(agent, key, newKey) : agent);
  };
  return (
    <Card
      title="Tools"
      path={childPath(fields.path, "tools")}
      actions={<AddToolButton attached={attached} onAdded={attach} />}
      flush
    >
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
            taken={tools.filter((tool) => tool.index !== index).map(({ key }) => key)}
            onEdit={(...change) => edit(index, ...change)}
          />
        ))
      )}
    </Card>
  );
}
