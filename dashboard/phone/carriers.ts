import { useGet } from "../api/queries.ts";
import type { Schema } from "../forms/schema.ts";
import type { Wordings } from "../forms/wording.ts";

export interface PhoneNumber {
  id: string;
  number: string;
  carrier: string;
  assistant_id: string;
  answer_url: string | null;
  status_url?: string;
  passthru_url?: string;
  connect_url?: string;
  can_point: boolean;
  active_calls: number;
  fault: string | null;
  registration?: { status: "registering" | "registered" | "failed" };
}

export interface Carrier {
  carrier: string;
  label: string;
  credentials_schema: Schema;
}

export const useCarriers = (): Carrier[] => useGet<Carrier[]>("/carriers", { staleTime: "static" }).data?.data ?? [];

export function useCarrierNames(): (carrier: string) => string {
  const carriers = useCarriers();
  return (name) => carriers.find(({ carrier }) => carrier === name)?.label ?? "…";
}

interface Guide {
  /** Where its credentials are found. */
  credentials: string;
  /** The credentials that most people need. Without it, all are shown at once. */
  usual?: string[];
  wordings?: Wordings;
  /** What to do in its console. */
  steps: string[];
  /** What its console calls each URL. */
  urls: Partial<Record<Extract<keyof PhoneNumber, `${string}_url`>, string>>;
}

const OPTIONAL = { placeholder: "Optional" };

const plivoLike = (name: string): Guide => ({
  credentials: `Both are on the first page of ${name}'s console.`,
  steps: [
    `In ${name}'s console, make an XML application with the URLs below, both as POST.`,
    "Open the number, and attach it to that application.",
  ],
  urls: { answer_url: "Answer URL", status_url: "Hangup URL" },
});

export const GUIDES: Record<string, Guide> = {
  twilio: {
    credentials:
      "Both are under Account Info in Twilio's console. A trial account carries no audio, so upgrade it first.",
    wordings: { account_sid: { placeholder: "AC…" } },
    steps: [
      "In Twilio's console, open Phone Numbers › Manage › Active numbers, and choose this number.",
      "Under Voice Configuration, choose Webhook, paste the URLs below, both as HTTP POST, and save.",
    ],
    urls: { answer_url: "A call comes in", status_url: "Call status changes" },
  },
  telnyx: {
    credentials: "Both keys are in the portal's account settings. Leave them empty if the gateway has its own.",
    usual: ["api_key", "public_key", "application_id"],
    wordings: { application_id: { label: "TeXML application ID", help: "Needed to call out." }, account_sid: OPTIONAL },
    steps: [
      "In Telnyx's portal, make a TeXML application with the URLs below, both as POST.",
      "Assign the number to that application.",
      "To call out, give the application an outbound voice profile, and enter its ID with this number's credentials.",
    ],
    urls: { answer_url: "Webhook URL", status_url: "Status callback URL" },
  },
  plivo: plivoLike("Plivo"),
  vobiz: plivoLike("Vobiz"),
  exotel: {
    credentials: "They are on the API settings page of Exotel's dashboard.",
    usual: ["account_sid", "api_key", "api_token", "region"],
    wordings: {
      flow_id: { ...OPTIONAL, help: "Lets outbound phone calls be transferred." },
      dlt_entity_id: { ...OPTIONAL, help: "Needed for texts in India." },
      dlt_template_id: OPTIONAL,
    },
    steps: [
      "In Exotel's dashboard, make a flow that starts with a Voicebot applet, and goes on to a Passthru.",
      "On 200, have the Passthru lead to a Connect applet, and otherwise hang up. If nobody answers the Connect, go back to the Voicebot.",
      "Paste the URLs below into those applets, and assign the flow to the number.",
    ],
    urls: { answer_url: "Voicebot URL", passthru_url: "Passthru URL", connect_url: "Connect URL" },
  },
  vonage: {
    credentials: "Make a voice application in Vonage's dashboard first. It gives the ID and the private key.",
    wordings: {
      private_key: { isSecret: true, rows: undefined, help: "Paste the whole of the private.key file." },
      signature_secret: { help: "From the account's settings. It is not the API secret." },
    },
    steps: [
      "In Vonage's dashboard, open the voice application, paste the URLs below, and turn signed webhooks on.",
      "Link the number to that application.",
    ],
    urls: { answer_url: "Answer URL", status_url: "Event URL" },
  },
  smartflo: {
    credentials: "Generate the API token in Smartflo's portal.",
    wordings: { api_key: { label: "Click-to-call API key", help: "Needed to call out." } },
    steps: [
      "In Smartflo's portal, give voice streaming the dynamic endpoint below, as POST, with the fields callId, fromNumber and toNumber.",
      "Add the hang-up webhook below.",
    ],
    urls: { answer_url: "Dynamic endpoint", status_url: "Hang-up webhook" },
  },
  sip: {
    credentials: "The trunk's provider gives you these.",
    usual: ["address", "source_addresses", "username", "password", "register"],
    wordings: {
      address: { label: "Trunk address", placeholder: "sip.example.com:5060" },
      source_addresses: { label: "IP addresses that it sends from" },
      username: OPTIONAL,
      register: { label: "Register at the trunk" },
      srtp: { label: "Encrypted audio (SRTP)" },
    },
    steps: [
      "Run callwright sip-proxy beside the gateway.",
      "Unless the number registers, have the provider send its calls to the address below.",
    ],
    urls: { answer_url: "SIP address" },
  },
};
