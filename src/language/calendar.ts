import type { Vocabulary } from "./vocabulary.ts";
import { inPlainWords } from "./words.ts";

const monthsByLanguage = new Map<string, Map<string, number>>();

/** From 1 to 12, if the folded word is a month's name in that language, whole or shortened. */
export function monthOf(word: string, { language }: Vocabulary): number | undefined {
  let months = monthsByLanguage.get(language);
  if (!months) {
    months = new Map();
    for (const month of ["long", "short"] as const) {
      const format = new Intl.DateTimeFormat(language, { month, timeZone: "UTC" });
      for (let number = 1; number <= 12; number++)
        months.set(inPlainWords(format.format(Date.UTC(2001, number - 1))), number);
    }
    monthsByLanguage.set(language, months);
  }
  return months.get(word);
}
