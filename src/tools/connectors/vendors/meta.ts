import * as z from "zod";
import { badValue, fullNumber, need, type Values, type Vendor } from "../operation.ts";
import { path, type VendorApi } from "../vendor-api.ts";

const VERSION = "/v23.0";
export const LONGEST_WHATSAPP_TEXT = 4096;
/** Such as US.13491208655302741918. It stands for someone who has a username and hides their number. */
const USER_ID = /^[A-Z]{2}\.(?:ENT\.)?[A-Za-z0-9]{1,128}$/;

const identified = z.object({ id: z.string() });

async function sendWhatsApp(api: VendorApi, values: Values, content: object): Promise<object> {
  const sender = values.phone_number_id ?? need(api.account.values, "phone_number_id");
  const to = need(values, "to");
  // Meta reads anything in `to` as a number, and gives one without its plus the business's own country code.
  const address = USER_ID.test(to) ? { recipient_type: "individual", recipient: to } : { to: fullNumber(to) };
  const json = { messaging_product: "whatsapp", ...address, ...content };
  const request = { path: VERSION + path`/${sender}/messages`, json };
  const { messages } = await api.request(request, z.object({ messages: z.tuple([identified]) }));
  return { accepted: true, id: messages[0].id };
}

function sendWhatsAppText(api: VendorApi, values: Values): Promise<object> {
  const body = need(values, "message");
  if (body.length > LONGEST_WHATSAPP_TEXT) throw badValue(`a message may have ${LONGEST_WHATSAPP_TEXT} characters.`);
  return sendWhatsApp(api, values, { type: "text", text: { body } });
}

/** Answers a thread's contact, on whichever of the two the account is. */
export async function sendThreadText(api: VendorApi, to: string, message: string): Promise<void> {
  if (api.account.connector === "whatsapp") await sendWhatsAppText(api, { to, message });
  else {
    const json = { recipient: { id: to }, message: { text: message } };
    await api.request({ path: `${VERSION}/me/messages`, json }, z.unknown());
  }
}

export const whatsApp: Vendor = {
  operations: {
    "whatsapp.send": (api, { values }) => sendWhatsAppText(api, values),
    "whatsapp.send_template"(api, { values, cells }) {
      const parameters = cells.map(({ key, value }) => {
        if (value === "") throw badValue(`the template needs a value for "${key}".`);
        // Meta refuses a parameter with a line break, a tab or a run of spaces.
        return { type: "text", text: value.replace(/\s+/g, " "), parameter_name: /^\d+$/.test(key) ? undefined : key };
      });
      const template = {
        name: need(values, "template"),
        language: { code: need(values, "language") },
        components: parameters.length > 0 ? [{ type: "body", parameters }] : undefined,
      };
      return sendWhatsApp(api, values, { type: "template", template });
    },
  },
  probe: (api) => api.request({ path: VERSION + path`/${need(api.account.values, "phone_number_id")}` }, identified),
};

export const instagram: Vendor = {
  operations: {},
  probe: (api) => api.request({ path: `${VERSION}/me` }, identified),
};
