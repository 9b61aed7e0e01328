import * as z from "zod";
import { need, type Vendor } from "../operation.ts";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

export const slack: Vendor = {
  operations: {
    async "slack.send_message"(api, { values }) {
      // Unescaped, a caller's words could page the whole channel or disguise a link.
      const text = need(values, "message").replace(/[&<>]/g, (character) => ENTITIES[character] ?? "");
      const json = { channel: need(values, "channel"), text, unfurl_links: false, unfurl_media: false };
      const { ts } = await api.request({ path: "/api/chat.postMessage", json }, z.object({ ts: z.string() }));
      return { sent: true, id: ts };
    },
  },
  probe: (api) => api.request({ path: "/api/auth.test", json: {}, isRead: true }, z.object({ ok: z.literal(true) })),
};
