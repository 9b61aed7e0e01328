import { ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import type { AuditEntry, Member } from "../../src/store/schema/people.ts";
import { withQuery } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { useAll, useGet } from "../api/queries.ts";
import type { Named } from "../api/types.ts";
import { useParameters } from "../location.ts";
import { inWords } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { SearchInput } from "../ui/search-input.tsx";
import { type Option, Select } from "../ui/select.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";

/** By the first part of an action, the section that has a page for its subject. */
const SECTION_OF: Record<string, string> = {
  assistant: "agents",
  agent: "agents",
  tool: "tools",
  session: "calls",
  campaign: "campaigns",
  knowledge_base: "knowledge",
  hook: "webhooks",
};

const actionInWords = (action: string): string => inWords(action.replace(/\.(?=\w+$)/, ": "));

function detailsOf({ details: { parent_id: _linked, ...details } }: AuditEntry): string {
  return Object.entries(details)
    .map(([name, value]) => `${inWords(name)}: ${Array.isArray(value) ? value.length : value}`)
    .join(" · ");
}

const whenAndWho = ({ created_at, actor, address }: AuditEntry): ReactNode => (
  <span title={`From ${address}`}>
    <Time of={created_at} /> · {actor.type === "key" ? `Key: ${actor.name}` : actor.name}
  </span>
);

function useNames(): Map<string, string> {
  const lists = [useAll<Named>("/assistants"), useAll<Named>("/tools"), useAll<Named>("/credentials")];
  return new Map(lists.flatMap(({ data }) => data?.data.map(({ id, name }) => [id, name] as const) ?? []));
}

export function AuditLog(): ReactNode {
  const [{ action, actor_id, subject_id }, change] = useParameters();
  const path = withQuery("/audit-log", { action, actor_id, subject_id });
  const actions = useGet<string[]>("/audit-log/actions").data?.data ?? [];
  const members = useAll<Member>("/members").data?.data.map(({ id, email }): Option => [id, email]) ?? [];
  const keys = useAll<Named>("/api-keys").data?.data.map(({ id, name }): Option => [id, name]) ?? [];
  const names = new Map([...useNames(), ...members, ...keys]);

  const concerns = ({ action: done, subject_id: id, details }: AuditEntry): ReactNode => {
    if (!id) return null;
    const [kind = "", ...rest] = done.split(".");
    const section = !/^(?:delete|erase)$/.test(rest.join()) && SECTION_OF[kind];
    const page = rest.length > 1 ? (details.parent_id ?? id) : id;
    const name = names.get(id) ?? <code title={id}>…{id.slice(-12)}</code>;
    return section ? <a href={`#/${section}/${page}`}>{name}</a> : name;
  };
  const columns: Column<AuditEntry>[] = [
    { name: "What", cell: (entry) => <Subject detail={whenAndWho(entry)}>{actionInWords(entry.action)}</Subject> },
    { name: "Concerns", cell: concerns },
    { name: "Details", kind: "minor", cell: (entry) => <span className="faint">{detailsOf(entry)}</span> },
  ];
  return (
    <Page title="Audit log" about="Who changed, published, listened to, exported or erased what.">
      <div className="filters">
        <SearchInput
          label="Id of what it concerns"
          value={subject_id}
          onChange={(next) => change({ subject_id: next?.trim() })}
        />
        <Select
          aria-label="Action"
          none="All actions"
          options={actions.map((name) => [name, actionInWords(name)])}
          value={action}
          onChange={(next) => change({ action: next })}
        />
        <Select
          aria-label="Who"
          none="Anyone"
          options={[...members, ...keys]}
          value={actor_id}
          onChange={(next) => change({ actor_id: next })}
        />
      </div>
      <List
        {...usePages<AuditEntry>(path)}
        columns={columns}
        empty={<Empty icon={ScrollText} title={path === "/audit-log" ? "Nothing yet" : "No entry matches"} />}
      />
    </Page>
  );
}
