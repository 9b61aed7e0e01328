import * as z from "zod";

export interface ChannelTraits {
  /** The module in `channels/` that carries it. A phone's contact is its `number`, and a messaging one's its `identifier`. */
  module: "browser" | "phone" | "messaging";
  isSpoken?: boolean;
  isOutbound?: boolean;
  /** It is a call that the caller joins after the session starts, and may join again after a drop. */
  canReconnect?: boolean;
  /** The caller's identifier is a phone number, unless they hide it. */
  identifiesByNumber?: boolean;
  /** Why an idle session is ended. Absent where the carrier reports the end. */
  idleEnd?: "idle_timeout" | "not_joined";
}

const table = {
  chat: { module: "browser", idleEnd: "idle_timeout" },
  web: { module: "browser", isSpoken: true, canReconnect: true, idleEnd: "not_joined" },
  phone_inbound: { module: "phone", isSpoken: true },
  phone_outbound: { module: "phone", isSpoken: true, isOutbound: true },
  whatsapp: { module: "messaging", identifiesByNumber: true, idleEnd: "idle_timeout" },
  instagram: { module: "messaging", idleEnd: "idle_timeout" },
} satisfies Record<string, ChannelTraits>;

export type Channel = keyof typeof table;
/** Each has the connector of the same name. */
export type MessagingApp = {
  [Name in Channel]: (typeof table)[Name]["module"] extends "messaging" ? Name : never;
}[Channel];
export const channelTraits: Readonly<Record<Channel, ChannelTraits>> = table;
export const CHANNELS = Object.keys(table) as [Channel, ...Channel[]];
export const channelSchema = z.enum(CHANNELS);

export const isSpoken = (channel: Channel): boolean => channelTraits[channel].isSpoken === true;
export const isOutbound = (channel: Channel): boolean => channelTraits[channel].isOutbound === true;
export const canReconnect = (channel: Channel): boolean => channelTraits[channel].canReconnect === true;
export const identifiesByNumber = (channel: Channel): boolean => channelTraits[channel].identifiesByNumber === true;
export const isPhoneCall = (channel: Channel): boolean => channelTraits[channel].module === "phone";
export const hasSocket = (channel: Channel): boolean => channelTraits[channel].module === "browser";
export const isMessagingApp = (name: string): name is MessagingApp =>
  channelTraits[name as Channel]?.module === "messaging";

/** Who is on the line, as the carrier or the API request said. Never from the model. */
export type Caller = {
  number?: string;
  identifier?: string;
  channel: Channel;
  session_id: string;
};

/** `contact` is the far end's address: a number on a phone call, the contact in a messaging app. */
export function resolveCaller(
  sessionId: string,
  channel: Channel,
  known: { contact?: string; identifier?: string },
): Caller {
  const number = isPhoneCall(channel) ? known.contact : undefined;
  const identifier = isMessagingApp(channel) ? known.contact : known.identifier;
  return { ...(number && { number }), ...(identifier && { identifier }), channel, session_id: sessionId };
}
