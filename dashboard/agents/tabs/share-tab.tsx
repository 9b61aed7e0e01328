import { ExternalLink } from "lucide-react";
import { type ReactNode, useState } from "react";
import { apiUrl, gatewayUrl } from "../../api/client.ts";
import { useGet } from "../../api/queries.ts";
import type { Agent } from "../../api/types.ts";
import type { Opened } from "../../drafts/draft-page.tsx";
import { FieldsOf } from "../../forms/schema-field.tsx";
import { Code } from "../../ui/code.tsx";
import { Card, Segments } from "../../ui/page.tsx";
import { Notice } from "../../ui/states.tsx";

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
  document.querySelector("#call").onclick = () => client.start();
</script>`,
    },
    Phone: { "Ring someone, from a number of this agent's": curl("/calls", { ...start, to: "+14155550123" }) },
  };
}

export function ShareTab({ saved, editor }: Opened<Agent>): ReactNode {
  const [way, setWay] = useState<(typeof WAYS)[number]>("Chat");
  const live = useGet<Agent>(saved.published_version ? `${editor.path}/versions/published` : undefined).data?.data;
  const slug = live?.public_page?.slug;
  return (
    <>
      {!saved.published_version && <Notice>Nothing here works until you publish the agent.</Notice>}
      <Card
        title="Public page and widget"
        about="Anyone with the link can talk to the agent, with no key."
        actions={
          slug && (
            <a className="button" href={gatewayUrl(`/p/${slug}`)} target="_blank" rel="noreferrer">
              <ExternalLink />
              Open the page
            </a>
          )
        }
      >
        {slug && (
          <>
            <Code label="Link" value={gatewayUrl(`/p/${slug}`)} />
            <Code
              label="Widget, for your own site"
              value={`<script src="${gatewayUrl("/web/widget.js")}" data-page="${slug}" defer></script>`}
            />
          </>
        )}
        <FieldsOf {...editor.fields} name="public_page" />
      </Card>
      <Card title="From your code" actions={<Segments label="Channel" names={WAYS} value={way} onChange={setWay} />}>
        {Object.entries(snippetsFor({ ...(live ?? saved), id: saved.id })[way]).map(([label, value]) => (
          <Code key={label} {...{ label, value }} />
        ))}
        {way === "Phone" && (
          <p className="faint">
            To take calls, bind a number under <a href="#/numbers">Numbers</a>.
          </p>
        )}
      </Card>
    </>
  );
}
