import { useQuery } from "@tanstack/react-query";
import { type ReactNode, Suspense } from "react";
import { gatewayUrl } from "../api/client.ts";
import type { Agent } from "../api/types.ts";
import type { Opened } from "../drafts/draft-page.tsx";
import { Button } from "../ui/button.tsx";
import { Loading, Notice } from "../ui/states.tsx";

/** The canvas is large, so it and its styles are fetched only when this tab is opened. */
export function FlowTab({ saved, editor }: Opened<Agent>): ReactNode {
  const { data: loaded, error } = useQuery({
    queryKey: ["flow editor"],
    queryFn: () => import("./flow-editor.tsx"),
    staleTime: "static",
  });
  if (error)
    return (
      <Notice level="error" actions={<Button onClick={() => location.reload()}>Reload</Button>}>
        The flow editor could not be fetched. The gateway is out of reach, or has been upgraded.
      </Notice>
    );
  return (
    <Suspense fallback={<Loading />}>
      <link rel="stylesheet" href={gatewayUrl("/web/flow.css")} precedence="later" />
      {loaded ? <loaded.FlowEditor id={saved.id} {...editor.fields} /> : <Loading />}
    </Suspense>
  );
}
