/** The issuers' prefixes, each with the lengths that it has. */
const CARD =
  /^(?:4\d{15}(?:\d{3})?|(?:5[0-8]|2[2-7]|35|6\d|8[12])\d{14}(?:\d{3})?|3[47]\d{13}|3[0689]\d{12}(?:\d\d)?)$/;

export function passesLuhn(digits: string): boolean {
  const sum = [...digits].reverse().reduce((total, digit, place) => {
    const weighted = Number(digit) * (1 + (place % 2));
    return total + (weighted > 9 ? weighted - 9 : weighted);
  }, 0);
  return /^\d{2,}$/.test(digits) && sum % 10 === 0;
}

export function hasCardShape(digits: string): boolean {
  return CARD.test(digits);
}

export function isCardNumber(digits: string): boolean {
  return hasCardShape(digits) && passesLuhn(digits);
}

/** ISO 13616 */
export function isIban(text: string): boolean {
  if (!/^[A-Z]{2}\d\d[A-Z\d]{11,30}$/.test(text)) return false;
  const numeric = (text.slice(4) + text.slice(0, 4)).replace(/[A-Z]/g, (letter) => String(Number.parseInt(letter, 36)));
  return BigInt(numeric) % 97n === 1n;
}

/** A US bank's routing number. */
export function isRoutingNumber(digits: string): boolean {
  const sum = [...digits].reduce((total, digit, place) => total + Number(digit) * Number("371"[place % 3]), 0);
  return /^\d{9}$/.test(digits) && sum % 10 === 0;
}
