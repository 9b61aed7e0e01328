import * as z from "zod";
import { givenCells, namesOf, need, type Operation, reachOf, type Values, type Vendor } from "../operation.ts";
import { bookingOf, inZone, periodOf, zoneOf } from "../times.ts";
import { path, type VendorApi } from "../vendor-api.ts";

const CALENDARS = { version: "2021-04-15" };
const CONTACTS = { version: "2021-07-28" };
const MOST_SLOTS = 100;

const text = z.string().nullish();
const contactSchema = z.object({ id: z.string(), firstName: text, lastName: text, email: text, phone: text });
const daySchema = z.object({ slots: z.array(z.string()) });

const locationOf = (api: VendorApi, values: Values): string =>
  values.location_id ?? need(api.account.values, "location_id");

async function availability(api: VendorApi, operation: Operation): Promise<object> {
  const timezone = zoneOf(operation);
  const { start, end } = periodOf(operation, timezone);
  const request = {
    path: path`/calendars/${need(operation.values, "calendar_id")}/free-slots`,
    query: { startDate: start, endDate: end - 1, timezone },
    headers: CALENDARS,
  };
  const days = await api.request(request, z.record(z.string(), z.unknown()));
  const slots = Object.values(days)
    .flatMap((day) => daySchema.safeParse(day).data?.slots ?? [])
    .filter((slot) => Date.parse(slot) >= start && Date.parse(slot) < end);
  return { time_zone: timezone, slots: slots.slice(0, MOST_SLOTS), more: slots.length > MOST_SLOTS || undefined };
}

/** An upsert, so that a repeat makes no second contact. */
async function saveContact(api: VendorApi, { values, cells }: Operation): Promise<{ id: string; created?: boolean }> {
  const { first, last } = namesOf(values);
  const json = {
    ...givenCells(cells),
    firstName: first,
    lastName: last,
    ...reachOf(values),
    locationId: locationOf(api, values),
  };
  const schema = z.object({ new: z.boolean().optional(), contact: contactSchema });
  const reply = await api.request({ path: "/contacts/upsert", json, headers: CONTACTS }, schema);
  return { id: reply.contact.id, created: reply.new };
}

async function findContact(api: VendorApi, { values }: Operation): Promise<object> {
  const { email, phone } = reachOf(values);
  const query = { locationId: locationOf(api, values), email, number: phone };
  const request = { path: "/contacts/search/duplicate", query, headers: CONTACTS };
  const { contact } = await api.request(request, z.object({ contact: contactSchema.nullish() }));
  if (!contact) return { found: false };
  const { firstName: first_name, lastName: last_name, ...rest } = contact;
  return { found: true, ...rest, first_name, last_name };
}

async function book(api: VendorApi, operation: Operation): Promise<object> {
  const { values } = operation;
  const zone = zoneOf(operation);
  const { start, end } = bookingOf(operation, zone);
  const json = {
    calendarId: need(values, "calendar_id"),
    locationId: locationOf(api, values),
    contactId: values.contact_id ?? (await saveContact(api, operation)).id,
    startTime: inZone(start, zone),
    endTime: end && inZone(end, zone),
    title: values.title,
  };
  const request = { path: "/calendars/events/appointments", json, headers: CALENDARS };
  const { id } = await api.request(request, z.object({ id: z.string() }));
  return { id, contact_id: json.contactId, start: json.startTime, time_zone: zone };
}

export const goHighLevel: Vendor = {
  operations: {
    "appointment.availability": availability,
    "appointment.create": book,
    "crm.create_contact": saveContact,
    "crm.get_contact": findContact,
  },
  async probe(api) {
    // Consent brings the location, so its lack is named first.
    await api.account.token();
    await api.request(
      { path: "/calendars/", query: { locationId: locationOf(api, {}) }, headers: CALENDARS },
      z.object({}),
    );
  },
};
