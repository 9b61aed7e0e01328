import type { NumberReader } from "../channels/phone/numbers/read-number.ts";
import { isRegionZone } from "../definitions/campaign.ts";
import { INTERNATIONAL_FORM } from "../definitions/phone-number.ts";
import { foldHeading, looksLikeNumber } from "./table/read-table.ts";

const PHONE = "(?:phone|mobile?|cell(?:ular)?|telefone?o?|celular|movil|portable|handy|whatsapp)";
const NUMBER = "(?:number|num|no|nr|nummer)?\\d?(?:value)?";

/** What a column of phone numbers may be called. The earlier pattern wins. */
export const PHONE_COLUMNS = [
  /^phone(?:number|no)?$/,
  /^(?:mobile|cell|telephone|tel|contact)(?:phone)?(?:number|no)?$/,
  /^(?:number|to|msisdn)$/,
  new RegExp(`(?:${PHONE}|^tel|^ph|contact(?=n))${NUMBER}$`),
];
const USUAL_ZONE_COLUMN = /^(?:timezone|tz)$/;
const ZONE_COLUMN = /timezone|^tz|[^aeiou]tz$|zeitzone|fuseauhoraire|zonahoraria|fusohorario/;

/** Such as `first_name`. Empty for a column with no name. */
export function variableOf(heading: string, required: readonly string[]): string {
  return (
    required.find((name) => foldHeading(name) === foldHeading(heading)) ??
    (/^[a-z]\w*$/.test(heading) ? heading : (heading.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join("_"))
  );
}

function columnsCalled(header: readonly string[], pattern: RegExp): number[] {
  return header.flatMap((name, column) => (pattern.test(foldHeading(name)) ? column : []));
}

/** The likeliest first. A name such as "Contact" may head people or numbers, so the rows of `sample` decide. */
export function phoneColumnsOf(header: readonly string[], sample: readonly string[][]): number[] {
  const named = [...new Set(PHONE_COLUMNS.flatMap((pattern) => columnsCalled(header, pattern)))];
  const filled = named.filter((column) => sample.some((cells) => looksLikeNumber(cells[column] ?? "")));
  return filled.length > 0 ? filled : [named[0] ?? 0];
}

/** The number in a cell, or what is wrong with it. */
export function numberIn(cell: string, readNumber: NumberReader): { number: string } | { fault: string } {
  // Strips a spreadsheet's text markers, and the ".0" that it adds to a numeric cell.
  const written = cell.replace(/^'|^="(.*)"$/, "$1").replace(/^(\d+)\.0$/, "$1");
  if (written === "") return { fault: "It has no phone number." };
  if (/\de\+?\d+$/i.test(written))
    return {
      fault: `The spreadsheet has rounded the number to ${written}. Format the column as text, and enter it again.`,
    };
  const number = readNumber(written);
  return number ? { number } : { fault: `"${written.slice(0, 40)}" is not a phone number. ${INTERNATIONAL_FORM}` };
}

/** Those that could be the contacts' time zones: by what they hold, or else by name. */
export function zoneColumnsOf(header: readonly string[], sample: readonly string[][]): number[] {
  const holdsZones = (column: number): boolean => isRegionZone(sample.find((cells) => cells[column])?.[column] ?? "");
  const choices = [
    columnsCalled(header, USUAL_ZONE_COLUMN),
    [...header.keys()].filter(holdsZones),
    columnsCalled(header, ZONE_COLUMN),
  ];
  return choices.find((columns) => columns.length > 0) ?? [];
}
