import type { IncomingHttpHeaders } from "node:http";
import { isSignedByMeta, readMetaWebhook } from "../../channels/messaging/meta-webhook.ts";
import { isSame } from "../../channels/phone/signatures.ts";
import { isThreadChannel } from "../../definitions/connectors/connectors.ts";
import { GatewayError } from "../../definitions/errors.ts";
import { parseJson } from "../../definitions/json.ts";
import { listConnections } from "../../store/connections.ts";
import type { JournalStep } from "../../store/journal.ts";
import { insertMessage, touchThread, updateThread } from "../../store/threads.ts";
import { type Connection, verifyTokenOf } from "../connections/connections.ts";
import type { Gateway } from "../gateway.ts";
import { wakeThread } from "./threads.ts";

const MOST_ACCOUNTS_OF_APP = 1000;

/** An unknown connection is refused as a wrong signature is, so that neither can be probed for. */
function refusal(problem: string): GatewayError {
  return new GatewayError("forbidden", { problem, fix: "Check the connection's webhook and app_secret." });
}

export async function assertVerifyToken({ vault, store }: Gateway, id: string, given: string): Promise<void> {
  const connection = await vault.connections.find(id);
  const isRight = connection?.row.id === id && isSame(given, verifyTokenOf(store, connection));
  if (!isRight) throw refusal("The verify token is wrong.");
}

/** Resolves once the messages are stored. Until it has its 200, Meta sends them again. */
export async function receive(
  gateway: Gateway,
  id: string,
  headers: IncomingHttpHeaders,
  bytes: Buffer,
): Promise<void> {
  const { vault, store, journal, log } = gateway;
  const addressed = await vault.connections.find(id);
  const channel = addressed?.row.connector ?? "";
  const appSecret = addressed?.contents.credentials.app_secret;
  if (!addressed || !isThreadChannel(channel) || !appSecret || !isSignedByMeta(headers, bytes, appSecret))
    throw refusal("The signature is wrong.");
  const body = parseJson(bytes.toString());
  if (body === undefined) throw new GatewayError("bad_request", { problem: "The body is not JSON.", fix: "" });

  const digest = (...parts: string[]): string => store.keyring.digest("thread", JSON.stringify(parts)).slice(0, 40);
  const now = new Date();
  const steps: JournalStep[] = [];
  for (const [index, event] of readMetaWebhook(channel, body).entries()) {
    const row = (await ownerOf(gateway, addressed, event.account))?.row;
    const threadId = digest(row?.id ?? "", event.contact);
    if ("failure" in event && row) {
      await vault.connections.report(row.id, {
        code: "not_delivered",
        message: `A message was not delivered: ${event.failure}`,
      });
      steps.push((transaction) => updateThread(transaction, threadId, { replied_at: null }));
    } else if ("text" in event && row?.assistant_id) {
      const message = {
        id: digest(row.id, event.contact, event.id),
        thread_id: threadId,
        session_id: null,
        status: "waiting",
        position: [event.sentAt ?? now.getTime(), now.getTime(), index].map((n) => String(n).padStart(16, "0")).join(),
        created_at: now.toISOString(),
        sealed: store.keyring.seal(JSON.stringify(event)),
      } as const;
      steps.push(async (transaction) => {
        await touchThread(transaction, threadId, row.id);
        if (await insertMessage(transaction, message)) await wakeThread(gateway, threadId, message.id)(transaction);
      });
    } else if ("text" in event) {
      const cause = row
        ? "the connection has no assistant_id"
        : `no connection has the account ${event.account.slice(0, 40)}`;
      log.warn({ connection_id: id }, `A message was not answered: ${cause}.`);
      await vault.connections.report(row?.id ?? id, {
        code: "not_answered",
        message: `A message was not answered: ${cause}.`,
      });
    }
  }
  await Promise.all(steps.map((step) => journal.run(step)));
}

/** An app has one webhook for all its accounts, so a message may be for another connection of the same app. */
async function ownerOf(
  { store, vault }: Gateway,
  addressed: Connection,
  account: string,
): Promise<Connection | undefined> {
  const owns = ({ contents: { credentials } }: Connection): boolean =>
    (credentials.phone_number_id ?? credentials.account_id) === account &&
    credentials.app_secret === addressed.contents.credentials.app_secret;
  if (owns(addressed)) return addressed;
  const { connector } = addressed.row;
  const rows = await listConnections(store.database, { connector }, { limit: MOST_ACCOUNTS_OF_APP });
  return rows.map((row) => vault.connections.open(row)).find(owns);
}
