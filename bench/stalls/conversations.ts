import { createHmac } from "node:crypto";
import { agentOf, customerFile, SIZES, times, variables, words } from "./inputs.ts";
import { PAGE, type Scene, V1 } from "./scene.ts";

const APP_SECRET = "app-secret-0123456789";

export async function walkSessions({ walker, round, backend, agentId }: Scene): Promise<void> {
  const receiver = { target_url: `${backend}/events`, events: ["call.ended"], include_transcript: true };
  const hook = `${V1}/hooks/${(await walker.ask("POST", `${V1}/hooks`, receiver)).id}`;
  const start = { assistant_id: agentId, identifier: `member${round}`, variables };
  const session = `${V1}/sessions/${(await walker.ask("POST", `${V1}/sessions`, start)).id}`;
  for (let turn = 0; turn < SIZES.turns; turn++) await walker.ask("POST", `${session}/messages`, { text: words(600) });
  await walker.ask("POST", `${session}/inject`, { context: words(6000), variables });
  await walker.ask("POST", `${session}/socket`, {});
  await walker.readAll(session, `${session}/events`);
  await walker.ask("POST", `${session}/end`);
  await walker.ask("POST", `${session}/replay`, { model: "recorded" });
  await walker.ask("POST", `${V1}/assistants/${agentId}/test-session`, { variables });
  await walker.ask("POST", "/api/sessions/init-web-call", { agentId, variables });
  await walker.readAll(`${V1}/sessions${PAGE}`, `${V1}/tool-calls${PAGE}`, `${V1}/tool-calls/stats?interval=day`);

  const [{ id }] = await walker.ask("GET", `${hook}/deliveries${PAGE}`);
  await walker.readAll(`${V1}/hooks`, hook, `${hook}/deliveries/${id}`);
  await walker.ask("POST", `${hook}/deliveries/${id}/resend`);
  await walker.ask("PATCH", hook, { enabled: false });
  await walker.ask("DELETE", hook);
  await walker.ask("DELETE", session);
  await walker.ask("POST", `${V1}/erasures`, { identifier: "regular" });
}

export async function walkSensitive({ walker, round, backend }: Scene): Promise<void> {
  const options = { label: "28 kB, sensitive" };
  const agent = { ...agentOf(backend, `private${round}`, 8), sensitive_variables: ["file"] };
  const { id: assistant_id } = await walker.ask("POST", `${V1}/assistants/import`, agent);
  const { id } = await walker.ask(
    "POST",
    `${V1}/sessions`,
    { assistant_id, variables: { file: customerFile } },
    options,
  );
  await walker.ask("POST", `${V1}/sessions/${id}/messages`, { text: words(600) }, options);
  await walker.ask("POST", `${V1}/sessions/${id}/end`, {}, options);
}

export async function walkConnections({ walker, round, agentId }: Scene): Promise<void> {
  const connections = `${V1}/connections`;
  const client = { client_id: "client", client_secret: "client-secret-value" };
  const sheets = `${connections}/${(await walker.ask("POST", connections, { name: `sheets${round}`, connector: "google_sheets", credentials: client })).id}`;
  const { url } = await walker.ask("POST", `${sheets}/authorize`, {});
  await walker.ask("GET", `/oauth/callback?code=granted&state=${new URL(url).searchParams.get("state")}`);
  await walker.ask("POST", `${sheets}/fields`, { settings: { spreadsheet_id: "sheet" } });
  await walker.ask("PATCH", sheets, { name: `renamed${round}` });
  await walker.readAll(connections + PAGE, sheets, `${sheets}/usage`);
  await walker.ask("DELETE", sheets);

  const credentials = { access_token: "whatsapp-token", phone_number_id: `100${round}`, app_secret: APP_SECRET };
  const { id, webhook } = await walker.ask("POST", connections, {
    name: `whatsapp${round}`,
    connector: "whatsapp",
    assistant_id: agentId,
    credentials,
  });
  await walker.ask("POST", `${connections}/${id}/test`);
  await walker.ask(
    "GET",
    `/messaging/${id}?hub.mode=subscribe&hub.challenge=1&hub.verify_token=${webhook.verify_token}`,
  );
  const messages = times(SIZES.threadMessages, (n) => ({
    from: `1415555010${n % 10}`,
    id: `m${n}`,
    type: "text",
    text: { body: words(600) },
  }));
  const body = JSON.stringify({
    entry: [{ changes: [{ value: { metadata: { phone_number_id: credentials.phone_number_id }, messages } }] }],
  });
  const signature = `sha256=${createHmac("sha256", APP_SECRET).update(body).digest("hex")}`;
  await walker.ask("POST", `/messaging/${id}`, body, { headers: { "x-hub-signature-256": signature } });
}
