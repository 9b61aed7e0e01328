import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { apiUrl } from "../api/client.ts";
import type { SessionRecord } from "../api/types.ts";
import { Card } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";

const SPOKEN = ["web", "phone_inbound", "phone_outbound"];

function Player({ url }: { url: string }): ReactNode {
  const [hasFailed, setFailed] = useState(false);
  if (hasFailed) return <Notice level="error">The recording could not be played. Reload to try again.</Notice>;
  // biome-ignore lint/a11y/useMediaCaption: the transcript is beside it.
  return <audio controls preload="metadata" aria-label="Recording" src={url} onError={() => setFailed(true)} />;
}

export function Recording({ record: { id, status, channel, privacy } }: { record: SessionRecord }): ReactNode {
  const url = apiUrl(`/sessions/${id}/recording`);
  const exists = useQuery({
    queryKey: [url, status],
    queryFn: async () => (await fetch(url, { method: "HEAD" })).ok,
  }).data;
  if (exists === false && status === "ended" && SPOKEN.includes(channel))
    return <Card title="Recording" about="This conversation was not recorded." />;
  if (!exists) return null;
  const about = [
    status === "active" && "It has what was said until you opened this page.",
    "The caller is in the left ear, and the agent in the right.",
    privacy && "Personal details are silenced.",
  ];
  const download = (
    <a className="button quiet icon-only" href={url} download aria-label="Download the recording" title="Download">
      <Download />
    </a>
  );
  return (
    <Card title="Recording" about={about.filter(Boolean).join(" ")} actions={download}>
      <Player key={status} url={url} />
    </Card>
  );
}
