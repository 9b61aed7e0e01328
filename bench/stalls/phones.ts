import { once } from "node:events";
import twilioSdk from "twilio";
import { WebSocket } from "ws";
import { DIALECTS } from "../../test/support/carriers/dialects.ts";
import { inFrames, quiet } from "../../test/support/providers/fake-speech-audio.ts";
import { workbookOf } from "../../test/support/workbook.ts";
import { contactRows, numberAt, SIZES, times, variables } from "./inputs.ts";
import { PAGE, type Scene, V1 } from "./scene.ts";

const { twilio } = DIALECTS;
const RECORDED_MS = 5000;
const DESK = "+14155550122";

/** Resolves to its session's path, once audio flows. */
async function callIn(
  { walker }: Scene,
  number: { number: string; answer_url: string },
  id: string,
): Promise<{ session: string; socket: WebSocket }> {
  const call = { id, from: "+14155550111", to: number.number, streamId: `MZ${id}` };
  const { body, headers } = twilio.callback(number.answer_url, call, {});
  const { stream } = twilio.follow(await walker.ask("POST", number.answer_url, body, { headers }));
  const socket = new WebSocket(stream);
  await once(socket, "open");
  for (const message of twilio.wire.start(call)) socket.send(JSON.stringify(message));
  await once(socket, "message");
  const [session] = await walker.ask("GET", `${V1}/sessions?channel=phone_inbound&status=active`);
  await walker.ask("POST", `${V1}/sessions/${session.id}/recording`, { state: "on" });
  for (const frame of inFrames(quiet(RECORDED_MS, twilio.wire.format), twilio.wire.format))
    socket.send(JSON.stringify(twilio.wire.audio(frame, call)));
  return { session: `/sessions/${session.id}`, socket };
}

async function walkCampaigns({ walker, agentId }: Scene): Promise<void> {
  const campaigns = `${V1}/campaigns`;
  const settings = { name: "Reminders", assistant_id: agentId, time_zone: "Europe/Paris" };
  const one = `${campaigns}/${(await walker.ask("POST", campaigns, settings)).id}`;
  const rows = contactRows(SIZES.contacts);
  await walker.ask("POST", `${one}/contacts/preview`, rows.join("\r\n"));
  await walker.ask("POST", `${one}/contacts`, rows.join("\r\n"), { label: "100,000, CSV" });
  await walker.ask("POST", `${one}/contacts`, await workbookOf({ List: rows }), { label: "the same again, .xlsx" });
  await walker.ask("PATCH", one, { time_zone: "Asia/Tokyo" });
  await walker.readAll(campaigns + PAGE, one, `${one}/contacts${PAGE}`, `${one}/contacts${PAGE}&status=failed`);
  await walker.readAll(`${one}/outlook`, `${one}/contacts/export`);
  await walker.ask("GET", `${one}/contacts${PAGE}&q=nobody`, undefined, { label: "searched" });
  await walker.ask("POST", `${one}/contacts/retry`, { status: "failed" });
  const [first] = await walker.ask("GET", `${one}/contacts?limit=1`);
  await walker.ask("DELETE", `${one}/contacts/${first.number}`);
  for (const verb of ["start", "pause", "resume", "pause"]) await walker.ask("POST", `${one}/${verb}`);
  await walker.ask("DELETE", one, undefined, { label: "100,000" });

  const listed = `${V1}/do-not-call/${numberAt(0)}`;
  await walker.ask("POST", `${V1}/do-not-call`, { numbers: times(SIZES.doNotCall, numberAt) });
  await walker.ask("POST", `${V1}/do-not-call/import`, times(SIZES.doNotCall, numberAt).join("\n"));
  await walker.readAll(`${V1}/do-not-call${PAGE}`, listed);
  await walker.ask("DELETE", listed);
}

export async function walkPhones(scene: Scene): Promise<void> {
  const { walker, round, agentId } = scene;
  const numbers = `${V1}/numbers`;
  const bind = (number: string) =>
    walker.ask("POST", numbers, { number, carrier: "twilio", assistant_id: agentId, credentials: twilio.credentials });
  const number = await bind(`+1415555010${round}`);
  const spare = `${numbers}/${(await bind(`+1415555019${round}`)).id}`;
  await walker.ask("PATCH", spare, { limits: { allowed_destinations: times(1000, (n) => `+1${2000 + n}`) } });
  await walker.readAll(numbers, spare, `${spare}/usage`);
  await walker.ask("POST", `${spare}/test`);
  await walker.ask("DELETE", spare);

  for (const [index, prefix] of [V1, "/api"].entries()) {
    const { session, socket } = await callIn(scene, number, `CAin${round}${index}`);
    await walker.ask("POST", `${prefix}${session}/transfer`, { to: DESK });
    await walker.ask("DELETE", `/api${session}`);
    await walker.ask("GET", `${V1}${session}/recording`);
    socket.terminate();
  }
  const report = `${number.status_url}?CallSid=CAover&CallStatus=completed`;
  const signature = twilioSdk.getExpectedTwilioSignature(twilio.credentials.auth_token, report, {});
  await walker.ask("GET", report, undefined, { headers: { "x-twilio-signature": signature } });
  await walker.ask("POST", `${V1}/calls`, { assistant_id: agentId, to: DESK, variables });
  await walker.ask("POST", "/api/sessions/initiate-call", { agentId, mobileNumber: DESK, variables });
  await walkCampaigns(scene);
}
