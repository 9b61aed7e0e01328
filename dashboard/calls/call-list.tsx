import { Download, FileUp, MessagesSquare, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import type { ReviewedSession } from "../../src/store/sessions/session-troubles.ts";
import { apiUrl, withQuery } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { Page } from "../ui/page.tsx";
import { Empty, Findings } from "../ui/states.tsx";
import { List } from "../ui/table.tsx";
import { CallFilters, useCallFilter } from "./call-filters.tsx";
import { useConversationColumns } from "./columns.tsx";
import { EraseCallerButton } from "./erase-caller.tsx";

const REFRESH_MS = 5000;
const SEARCH_REFRESH_MS = 30_000;
const PLAIN_FILTERS = ["assistant_id", "channel", "status", "tool_status", "identifier", "from", "to"];
const FORMATS = {
  csv: ["CSV", "A row for each conversation that matches, for a spreadsheet"],
  jsonl: ["JSON lines", "The whole record of each conversation that matches"],
};

export function CallList(): ReactNode {
  const filter = useCallFilter();
  const path = withQuery("/sessions", filter);
  // A search has the gateway index its live conversations first.
  const isSearch = Object.entries(filter).some(([name, value]) => value && !PLAIN_FILTERS.includes(name));
  const pages = usePages<ReviewedSession>(path, isSearch ? SEARCH_REFRESH_MS : REFRESH_MS);
  const columns = useConversationColumns();
  const mayTalk = useIsAtLeast("editor");
  const actions = (
    <>
      {Object.entries(FORMATS).map(([format, [name, about]]) => (
        <a
          key={format}
          className="button"
          href={apiUrl(withQuery("/sessions/export", { ...filter, format }))}
          aria-label={`Export as ${name}`}
          title={about}
          download
        >
          <Download />
          {name}
        </a>
      ))}
      <a className="button" href="#/calls/report" title="Read a SignalWire post-prompt report as a conversation">
        <FileUp />
        Open a report
      </a>
      <EraseCallerButton suggested={filter.identifier}>Erase a caller</EraseCallerButton>
    </>
  );
  const empty =
    path === "/sessions" ? (
      <Empty
        icon={MessagesSquare}
        title="No conversations yet"
        actions={
          mayTalk && (
            <a className="button" href="#/agents">
              Talk to an agent
            </a>
          )
        }
      >
        Every conversation appears here as it starts.
      </Empty>
    ) : (
      <Empty icon={SearchX} title="No conversation matches" />
    );
  return (
    <Page title="Conversations" about="Phone calls and chats, live and past." actions={actions}>
      <CallFilters />
      <Findings of={pages.query.data?.findings} />
      <List className="conversations" {...pages} columns={columns} empty={empty} />
    </Page>
  );
}
