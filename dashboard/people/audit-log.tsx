import { ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import type { AuditEntry } from "../../src/store/schema/people.ts";
import { withQuery } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { useAll, useGet } from "../api/queries.ts";
import { textIn, type Values } from "../api/types.ts";
import { useParameters } from "../location.ts";
import { masked } from "../settings/masked-url.ts";
import { inWords } from "../ui/format.ts";
import { type Option, Select } from "../ui/select.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";
import { SettingsPage } from "../workspace/settings-page.tsx";
import { actionInWords, detailsOf } from "./audit-words.ts";
import { useIsOperator } from "./roles.ts";

interface Thing {
  id: string;
  name: string;
  href: string;
}

/** `page` ends in a slash if each item has a page of its own. */
function useThings(path: string, page: string, field = "name"): Thing[] {
  return (useAll<Values & { id: string }>(path).data?.data ?? []).map((item) => ({
    id: item.id,
    name: masked(textIn(item[field])) || inWords(textIn(item.type)),
    href: `#/${page}${page.endsWith("/") ? item.id : ""}`,
  }));
}

const optionsOf = (things: Thing[]): Option[] => things.map(({ id, name }) => [id, name]);

const whenAndWho = ({ created_at, actor, address }: AuditEntry): ReactNode => (
  <span className="whole" title={`From ${address}`}>
    <Time of={created_at} /> ·{" "}
    {actor.type === "member"
      ? actor.name
      : actor.name === "CALLWRIGHT_API_KEY"
        ? "The gateway's first key"
        : `Key: ${actor.name}`}
  </span>
);

export function AuditLog(): ReactNode {
  const [{ action, actor_id, subject_id }, change] = useParameters();
  const path = withQuery("/audit-log", { action, actor_id, subject_id });
  const actions = useGet<string[]>("/audit-log/actions").data?.data ?? [];
  const actors = [...useThings("/members", "members", "email"), ...useThings("/api-keys", "api-keys")];
  const workspaces =
    useGet<{ id: string; name: string }[]>(useIsOperator() ? "/workspaces?limit=100" : undefined).data?.data ?? [];
  const things = [
    ...useThings("/assistants", "agents/"),
    ...useThings("/tools", "tools/"),
    ...useThings("/knowledge-bases", "knowledge/"),
    ...useThings("/campaigns", "campaigns/"),
    ...useThings("/hooks", "webhooks/", "target_url"),
    ...useThings("/numbers", "numbers", "number"),
    ...useThings("/connections", "integrations"),
    ...useThings("/credentials", "credentials"),
    ...useThings("/alerts", "alerts"),
    ...workspaces.map(({ id, name }) => ({ id, name, href: "#/workspaces" })),
    ...actors,
  ];

  const concerns = ({ action: done, subject_id: id, details }: AuditEntry): ReactNode => {
    const thing = things.find((each) => each.id === id) ?? things.find((each) => each.id === details.parent_id);
    if (thing) return <a href={thing.href}>{thing.name}</a>;
    if (id && /^session\.(?!erase|export)/.test(done)) return <a href={`#/calls/${id}`}>The conversation</a>;
    // What is gone has no name left, but its other entries can still be found.
    const history = id && id !== subject_id && (
      <a href={`#${withQuery("/audit-log", { subject_id: id })}`}>Its history</a>
    );
    return textIn(details.email) || history;
  };
  const columns: Column<AuditEntry>[] = [
    {
      name: "What",
      cell: (entry) => (
        <Subject detail={whenAndWho(entry)}>
          <span className="whole">{actionInWords(entry.action)}</span>
        </Subject>
      ),
    },
    { name: "Concerns", cell: concerns },
    { name: "Details", kind: "minor", cell: (entry) => <span className="faint">{detailsOf(entry)}</span> },
  ];
  const unnamed: Option[] = subject_id && !things.some(({ id }) => id === subject_id) ? [[subject_id, "One item"]] : [];
  return (
    <SettingsPage title="Audit log" about="Who changed, published, listened to, exported or erased what.">
      <div className="filters">
        <Select
          aria-label="Action"
          none="All actions"
          options={actions
            .map((name): Option => [name, actionInWords(name)])
            .sort(([, a], [, b]) => a.localeCompare(b))}
          value={action}
          onChange={(next) => change({ action: next })}
        />
        <Select
          aria-label="Concerns"
          none="Anything"
          options={[...unnamed, ...optionsOf(things)]}
          value={subject_id}
          onChange={(next) => change({ subject_id: next })}
        />
        <Select
          aria-label="Who"
          none="Anyone"
          options={optionsOf(actors)}
          value={actor_id}
          onChange={(next) => change({ actor_id: next })}
        />
      </div>
      <List
        {...usePages<AuditEntry>(path)}
        columns={columns}
        empty={<Empty icon={ScrollText} title={path === "/audit-log" ? "Nothing yet" : "No entry matches"} />}
      />
    </SettingsPage>
  );
}
