import { parsePhoneNumberFromString } from "libphonenumber-js/max";
import * as z from "zod";
import { givenCells, namesOf, type Operation, reachOf, type Vendor } from "../operation.ts";
import { path, type VendorApi } from "../vendor-api.ts";

const CONTACTS = "/crm/v3/objects/contacts";
const LEAD_TO_PRIMARY_CONTACT = { associationCategory: "HUBSPOT_DEFINED", associationTypeId: 578 };
const MOST_CANDIDATES = 20;

const text = z.string().nullish();
const savedSchema = z.object({ id: z.string() });
const contactSchema = savedSchema.extend({
  properties: z.object({ firstname: text, lastname: text, email: text, phone: text }),
});

/** HubSpot indexes a number without its country code, so one that it finds may be another country's. */
async function search(
  api: VendorApi,
  { email, phone }: ReturnType<typeof reachOf>,
): Promise<z.infer<typeof contactSchema> | undefined> {
  const number = parsePhoneNumberFromString(phone ?? "");
  const local = number?.nationalNumber ?? phone?.replace(/\D/g, "");
  const filterGroups = Object.entries({ email, phone, hs_searchable_calculated_phone_number: local })
    .filter(([, value]) => value)
    .map(([propertyName, value]) => ({ filters: [{ propertyName, operator: "EQ", value }] }));
  const json = { filterGroups, properties: Object.keys(contactSchema.shape.properties.shape), limit: MOST_CANDIDATES };
  const request = { path: `${CONTACTS}/search`, json, isRead: true };
  const { results } = await api.request(request, z.object({ results: z.array(contactSchema) }));
  const isAbroad = (stored: string): boolean =>
    number !== undefined &&
    (parsePhoneNumberFromString(stored) ?? number).countryCallingCode !== number.countryCallingCode;
  return (
    results.find(({ properties }) => email && properties.email?.toLowerCase() === email.toLowerCase()) ??
    results.find(({ properties }) => !isAbroad(properties.phone ?? ""))
  );
}

/** Updates the contact that has this email address or, with none given, this number. */
async function saveContact(api: VendorApi, { values, cells }: Operation): Promise<{ id: string }> {
  const { first, last } = namesOf(values);
  const reach = reachOf(values);
  const properties = { ...givenCells(cells), firstname: first, lastname: last, ...reach };
  if (reach.email) {
    const json = { inputs: [{ idProperty: "email", id: reach.email, properties }] };
    const schema = z.object({ results: z.tuple([savedSchema]) });
    return (await api.request({ path: `${CONTACTS}/batch/upsert`, json }, schema)).results[0];
  }
  const known = await search(api, reach);
  const target = known ? ({ path: CONTACTS + path`/${known.id}`, method: "PATCH" } as const) : { path: CONTACTS };
  return api.request({ ...target, json: { properties } }, savedSchema);
}

export const hubSpot: Vendor = {
  operations: {
    "crm.create_contact": saveContact,
    async "crm.get_contact"(api, { values }) {
      const contact = await search(api, reachOf(values));
      if (!contact) return { found: false };
      const { firstname: first_name, lastname: last_name, ...rest } = contact.properties;
      return { found: true, id: contact.id, ...rest, first_name, last_name };
    },
    async "crm.create_lead"(api, operation) {
      const { title, first_name, last_name, email, phone } = operation.values;
      const contact = await saveContact(api, operation);
      const who = [first_name, last_name].filter(Boolean).join(" ") || email || phone;
      const json = {
        properties: { hs_lead_name: title ? `${who}: ${title}` : who },
        associations: [{ to: { id: contact.id }, types: [LEAD_TO_PRIMARY_CONTACT] }],
      };
      const { id } = await api.request({ path: "/crm/v3/objects/leads", json }, savedSchema);
      return { id, contact_id: contact.id };
    },
  },
  probe: (api) => api.request({ path: CONTACTS, query: { limit: 1 } }, z.object({})),
};
