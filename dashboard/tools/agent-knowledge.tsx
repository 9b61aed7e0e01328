import { FileUp, X } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { request } from "../api/client.ts";
import { useAction, useAll } from "../api/queries.ts";
import { listIn, type Tool, textIn, type Values, valuesIn } from "../api/types.ts";
import { keyOf } from "../flow/model/own-tools.ts";
import { followTool } from "../flow/model/step-edits.ts";
import { toolsOf } from "../forms/controls/offers.ts";
import type { Editing } from "../forms/inputs.tsx";
import { BASES, type KnowledgeBase } from "../knowledge/knowledge-list.tsx";
import { uploadEach } from "../knowledge/knowledge-page.tsx";
import { useIsAtLeast } from "../people/roles.ts";
import { Button, FileButton } from "../ui/button.tsx";
import { counted } from "../ui/format.ts";
import { Card } from "../ui/page.tsx";
import { Select } from "../ui/select.tsx";
import { Failure, Findings } from "../ui/states.tsx";
import { Subject } from "../ui/table.tsx";
import { unusedName } from "./unused-name.ts";

const SEARCH = {
  name: "Search knowledge",
  key: "search_knowledge",
  description: "Looks up facts in the business's documents. Use it before you answer a question about the business.",
  type: "knowledge_base",
};

const isSearch = ({ type }: Values): boolean => type === "knowledge_base" || type === "query";

function basesOf({ config }: Values): string[] {
  const { knowledge_base_id, knowledge_base_ids } = valuesIn(config);
  return [knowledge_base_id, ...listIn(knowledge_base_ids)].flatMap((id) => textIn(id) || []);
}

/** None, if that leaves it nothing to search. */
function searching(tool: Values, bases: string[]): Values[] {
  const { knowledge_base_id, ...config } = valuesIn(tool.config);
  const isIdle = bases.length === 0 && listIn(config.documents).length === 0;
  return isIdle ? [] : [{ ...tool, config: { ...config, knowledge_base_ids: bases } }];
}

/** Edits an agent. Its bases are those of a search tool of its own, which comes with the first and goes with the last. */
export function AgentKnowledge(agent: Editing<Values>): ReactNode {
  const bases = useAll<KnowledgeBase>(BASES).data?.data;
  const tools = toolsOf(agent.value, useAll<Tool>("/tools").data?.data ?? []);
  const canEdit = useIsAtLeast("editor");
  const entries = listIn(agent.value.tools).map(valuesIn);
  const attached = tools.flatMap((tool, index) =>
    isSearch(tool)
      ? basesOf(tool).map((id) => ({ id, tool, index, base: bases?.find((each) => [each.id, each.name].includes(id)) }))
      : [],
  );
  const replace = (index: number, next: Values[]): void => {
    const changed = { ...agent.value, tools: entries.toSpliced(index, 1, ...next) };
    agent.onChange(next.length > 0 ? changed : followTool(changed, keyOf({}, entries[index] ?? {}), undefined));
  };
  const attach = (id: string | undefined): void => {
    if (!id) return;
    const own = entries.find(isSearch);
    const key = unusedName(
      SEARCH.key,
      tools.map(({ alias, key }) => alias ?? key),
      "_",
    );
    replace(
      own ? entries.indexOf(own) : entries.length,
      searching(own ?? { ...SEARCH, key }, [...basesOf(own ?? {}), id]),
    );
  };
  // The agent may be edited while the files are on their way.
  const attachLater = useRef(attach);
  attachLater.current = attach;
  const upload = useAction(async (files: File[]) => {
    const name = unusedName(`${textIn(agent.value.name)} documents`, bases?.map(({ name }) => name) ?? []);
    const path = `${BASES}/${(await request<KnowledgeBase>("POST", BASES, { name })).data.id}`;
    const findings = await uploadEach(`${path}/documents`, files);
    const { id, documents } = (await request<KnowledgeBase>("GET", path)).data;
    if (documents > 0) attachLater.current(id);
    else await request("DELETE", path);
    return findings;
  });
  const others = bases?.filter((base) => !attached.some((each) => each.base === base)) ?? [];
  return (
    <Card title="Knowledge" path="knowledge" about="Documents that the agent searches for its answers.">
      {attached.map(({ id, base, tool, index }) => (
        <div key={`${index} ${id}`} className="attached">
          <Subject href={base && `#/knowledge/${base.id}`} detail={base && counted(base.documents, "document")}>
            {base?.name ?? (bases && !upload.isPending ? "A knowledge base that is missing" : "…")}
          </Subject>
          {tool.tool_id ? (
            <span className="help">Through the tool {textIn(tool.name)}</span>
          ) : (
            <Button
              needs="editor"
              tone="quiet"
              icon={X}
              label={`Detach ${base?.name ?? "it"}`}
              onClick={() =>
                replace(
                  index,
                  searching(
                    tool,
                    basesOf(tool).filter((other) => other !== id),
                  ),
                )
              }
            />
          )}
        </div>
      ))}
      {canEdit ? (
        <div className="row">
          {others.length > 0 && (
            <Select
              aria-label="Attach a knowledge base"
              none="Attach a knowledge base"
              value={undefined}
              options={others.map(({ id, name }) => [id, name])}
              onChange={attach}
            />
          )}
          <FileButton icon={FileUp} multiple onFiles={(files) => upload.isPending || upload.mutate(files)}>
            {upload.isPending ? "Uploading…" : "Upload files to a new one"}
          </FileButton>
        </div>
      ) : (
        attached.length === 0 && <p className="faint">None is attached.</p>
      )}
      <Failure error={upload.error} />
      <Findings of={upload.data} />
    </Card>
  );
}
