import { parsePhoneNumberFromString } from "libphonenumber-js/max";
import { internationalNumber } from "../../../definitions/dial-target.ts";

export type NumberReader = (written: string) => string | undefined;

/** Reads numbers in international form and, if `own` are all of one country, as they are dialled there. */
export function numberReader(own: readonly string[]): NumberReader {
  const [first, ...others] = own.map((number) => parsePhoneNumberFromString(number));
  const at = others.every((other) => other?.countryCallingCode === first?.countryCallingCode) ? first : undefined;
  const home = { defaultCountry: at?.country, defaultCallingCode: at?.countryCallingCode, extract: false };
  return (written) => {
    const international = internationalNumber(written);
    const parsed = parsePhoneNumberFromString(international ?? written, home);
    if (!parsed?.isPossible() || parsed.ext) return undefined;
    // A foreign number that has lost its plus can have the length of a national one.
    const withPlus = international || parsed.isValid() ? undefined : parsePhoneNumberFromString(`+${written}`);
    return withPlus?.isValid() ? undefined : parsed.number;
  };
}
