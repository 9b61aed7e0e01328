import * as z from "zod";
import { CONTACT_STATUSES } from "../definitions/campaign.ts";
import type { ContactRow } from "../store/campaigns.ts";

const WHOLE_NAME = /^(?:(?:full|contact|customer|client|patient|lead|display)_?)?name$|^(?:nom|nombre|nome)$/i;
const FIRST_NAME = /^(?:(?:first|given|fore|f)_?name|first|vorname|pr[eé]nom)$/i;
const LAST_NAME = /^(?:(?:last|family|sur|l)_?name|last|nachname|nom|apellidos?|sobrenome)$/i;

export const contactSchema = z.object({
  number: z.string(),
  /** From the variables that are named for it. */
  name: z.string().nullable(),
  identifier: z.string().nullable(),
  /** Its own, or else the campaign's. */
  time_zone: z.string().nullable(),
  variables: z.record(z.string(), z.string()),
  status: z.enum(CONTACT_STATUSES),
  attempts: z.int(),
  next_attempt_at: z.iso.datetime().nullable(),
  outcome: z.string().nullable(),
  session_id: z.string().nullable(),
});
export type ShownContact = z.infer<typeof contactSchema>;

/** Of these variables, those that make up a person's name. */
export function namePartsOf(variables: readonly string[]): string[] {
  const [first, last, whole] = [FIRST_NAME, LAST_NAME, WHOLE_NAME].map((pattern) =>
    variables.find((name) => pattern.test(name)),
  );
  return (first && last ? [first, last] : [whole ?? first ?? last]).filter((name) => name !== undefined);
}

export function showContact(row: ContactRow, usualZone: string | undefined): ShownContact {
  const { number, identifier, time_zone, status, attempts, due_at, outcome, session_id } = row;
  const variables: Record<string, string> = JSON.parse(row.variables);
  const name = namePartsOf(Object.keys(variables)).map((part) => variables[part]);
  return {
    ...{ number, identifier, variables, status, attempts, outcome, session_id },
    name: name.join(" ") || null,
    time_zone: time_zone || (usualZone ?? null),
    next_attempt_at: (status === "pending" && due_at) || null,
  };
}

/** Matches words of any variable, or the digits of the number however they are spaced. */
export function contactMatcher(query: string): (contact: ShownContact) => boolean {
  const words = query.toLowerCase().split(/\s+/);
  const digits = /^[\d\s()+.-]+$/.test(query) && query.replace(/\D/g, "").replace(/^0+/, "");
  return ({ number, variables }) => {
    const text = Object.values(variables).join(" ").toLowerCase();
    return (digits && number.includes(digits)) || words.every((word) => text.includes(word));
  };
}
