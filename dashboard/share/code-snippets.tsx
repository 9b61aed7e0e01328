import { type ReactNode, useState } from "react";
import { apiUrl, gatewayUrl } from "../api/client.ts";
import type { Agent } from "../api/types.ts";
import { Code } from "../ui/code.tsx";
import { Segments } from "../ui/page.tsx";

const WAYS = ["Chat", "Browser", "Phone"] as const;

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

function curl(path: string, body: object): string {
  return `curl ${apiUrl(path)} \\\n  -H "Authorization: Bearer $CALLWRIGHT_API_KEY" \\\n  -d ${quoted(JSON.stringify(body))}`;
}

function snippetsFor({
  id,
  caller_identity,
  required_variables = [],
}: Agent): Record<(typeof WAYS)[number], Record<string, string>> {
  const start = {
    assistant_id: id,
    identifier: caller_identity?.enabled ? `<${caller_identity.label || "identifier"}>` : undefined,
    variables:
      required_variables.length > 0
        ? Object.fromEntries(required_variables.map((name) => [name, `<${name}>`]))
        : undefined,
  };
  return {
    Chat: {
      "Start a chat": curl("/sessions", { ...start, channel: "chat" }),
      "Send a message, with the id from that reply": curl("/sessions/SESSION_ID/messages", { text: "Hello" }),
    },
    Browser: {
      "On your server, for POST /call": curl("/sessions", { ...start, channel: "web" }),
      "In your page": `<script src="${gatewayUrl("/web/callwright.js")}"></script>
<button id="call">Call</button>
<script>
  const client = new Callwright.CallwrightClient({
    session: () => fetch("/call", { method: "POST" }).then((reply) => reply.json()),
  });
  document.querySelector("#call").onclick = () => client.state === "idle" && client.start();
</script>`,
    },
    Phone: { "Ring someone, from a number of this agent's": curl("/calls", { ...start, to: "+14155550123" }) },
  };
}

export function CodeSnippets({ agent }: { agent: Agent }): ReactNode {
  const [way, setWay] = useState<(typeof WAYS)[number]>("Chat");
  return (
    <>
      <Segments label="Channel" names={WAYS} value={way} onChange={setWay} />
      {Object.entries(snippetsFor(agent)[way]).map(([label, value]) => (
        <Code key={label} {...{ label, value }} />
      ))}
    </>
  );
}
