import type { ReactNode } from "react";
import { useGet } from "../../api/queries.ts";
import type { Agent } from "../../api/types.ts";
import type { Opened } from "../../drafts/draft-page.tsx";
import { AgentNumbers } from "../../share/agent-numbers.tsx";
import { CodeSnippets } from "../../share/code-snippets.tsx";
import { PageCard } from "../../share/page-card.tsx";
import { Disclosure } from "../../ui/page.tsx";
import { Loaded, Notice } from "../../ui/states.tsx";

export function ShareTab({ saved, editor }: Opened<Agent>): ReactNode {
  const published = useGet<Agent>(saved.published_version ? `${editor.path}/versions/published` : undefined);
  const cards = (live?: Agent): ReactNode => (
    <>
      <PageCard id={saved.id} fields={editor.fields} live={live} />
      <AgentNumbers id={saved.id} isPublished={live !== undefined} />
      <Disclosure
        summary={
          <>
            <strong>From your code</strong>
            <span className="faint">Start a chat or a phone call, or build your own interface.</span>
          </>
        }
      >
        {!live && <Notice>These work once you publish the agent.</Notice>}
        <CodeSnippets agent={{ ...(live ?? saved), id: saved.id }} />
      </Disclosure>
    </>
  );
  return saved.published_version ? <Loaded query={published}>{cards}</Loaded> : cards();
}
