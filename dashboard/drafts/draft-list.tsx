import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { withQuery } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import type { Draft, DraftKind } from "../api/types.ts";
import { useParameters } from "../location.ts";
import { Badge } from "../ui/badge.tsx";
import { SearchInput } from "../ui/search-input.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List } from "../ui/table.tsx";

export function DraftStatus({ of: { published_version, has_unpublished_changes } }: { of: Draft }): ReactNode {
  if (published_version === null) return <Badge>Draft</Badge>;
  if (has_unpublished_changes) return <Badge tone="warn">Changed since v{published_version}</Badge>;
  return <Badge tone="good">Published v{published_version}</Badge>;
}

export function DraftList<Item extends Draft>({
  kind,
  columns,
  empty,
}: {
  kind: DraftKind;
  columns: Column<Item>[];
  empty: ReactNode;
}): ReactNode {
  const [{ q }, setParameters] = useParameters();
  const pages = usePages<Item>(withQuery(`/${kind}`, { q }));
  const isBare = !q && !pages.query.isPlaceholderData && pages.query.data?.data.length === 0;
  return (
    <>
      {!isBare && (
        <div className="filters">
          <SearchInput label="Search by name" value={q} onChange={(next) => setParameters({ q: next })} />
        </div>
      )}
      <List {...pages} columns={columns} empty={isBare ? empty : <Empty icon={SearchX} title="No name matches" />} />
    </>
  );
}
