import type { ConnectorName } from "../../../definitions/connectors/connectors.ts";
import type { Vendor } from "../operation.ts";
import { airtable } from "./airtable.ts";
import { calCom, calendly } from "./booking-links.ts";
import { goHighLevel } from "./gohighlevel.ts";
import { googleCalendar } from "./google-calendar.ts";
import { googleSheets } from "./google-sheets.ts";
import { hubSpot } from "./hubspot.ts";
import { instagram, whatsApp } from "./meta.ts";
import { razorpay, stripe } from "./payments.ts";
import { slack } from "./slack.ts";

export const vendors: Readonly<Record<ConnectorName, Vendor>> = {
  google_calendar: googleCalendar,
  google_sheets: googleSheets,
  slack,
  gohighlevel: goHighLevel,
  whatsapp: whatsApp,
  instagram,
  hubspot: hubSpot,
  airtable,
  stripe,
  razorpay,
  calcom: calCom,
  calendly,
};
