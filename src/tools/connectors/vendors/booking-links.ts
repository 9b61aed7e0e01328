import * as z from "zod";
import { need, type Vendor } from "../operation.ts";
import { path } from "../vendor-api.ts";

export const calCom: Vendor = {
  operations: {
    async "booking.link"(api, { values }) {
      const request = {
        path: path`/v2/event-types/${need(values, "event_type")}/private-links`,
        json: { maxUsageCount: 1 },
        headers: { "cal-api-version": "2024-09-04" },
      };
      const { data } = await api.request(request, z.object({ data: z.object({ bookingUrl: z.string() }) }));
      return { url: data.bookingUrl };
    },
  },
  probe: (api) => api.request({ path: "/v2/me" }, z.object({})),
};

export const calendly: Vendor = {
  operations: {
    async "booking.link"(api, { values }) {
      const type = need(values, "event_type");
      const owner = type.startsWith("https://") ? type : `https://api.calendly.com${path`/event_types/${type}`}`;
      const request = { path: "/scheduling_links", json: { max_event_count: 1, owner, owner_type: "EventType" } };
      const { resource } = await api.request(request, z.object({ resource: z.object({ booking_url: z.string() }) }));
      return { url: resource.booking_url };
    },
  },
  probe: (api) => api.request({ path: "/users/me" }, z.object({})),
};
