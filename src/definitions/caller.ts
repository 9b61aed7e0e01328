import * as z from "zod";

export const CHANNELS = ["chat", "web", "phone_inbound", "phone_outbound", "whatsapp", "instagram"] as const;
export const channelSchema = z.enum(CHANNELS);
export type Channel = z.infer<typeof channelSchema>;

/** Who is on the line, as the carrier or the API request said. Never from the model. */
export type Caller = {
  number?: string;
  identifier?: string;
  channel: Channel;
  session_id: string;
};

/** `contact` is the far end's address: a number on a phone leg, the contact on a messaging thread. */
export function resolveCaller(
  sessionId: string,
  channel: Channel,
  known: { contact?: string; identifier?: string },
): Caller {
  const isThread = channel === "whatsapp" || channel === "instagram";
  const number = channel.startsWith("phone_") ? known.contact : undefined;
  const identifier = isThread ? known.contact : known.identifier;
  return { ...(number && { number }), ...(identifier && { identifier }), channel, session_id: sessionId };
}

export function isSpoken(channel: Channel): boolean {
  return channel === "web" || channel.startsWith("phone_");
}
