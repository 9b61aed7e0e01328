import de from "cldr-segments-full/segments/de/suppressions.json" with { type: "json" };
import en from "cldr-segments-full/segments/en/suppressions.json" with { type: "json" };
import es from "cldr-segments-full/segments/es/suppressions.json" with { type: "json" };
import fr from "cldr-segments-full/segments/fr/suppressions.json" with { type: "json" };
import pt from "cldr-segments-full/segments/pt/suppressions.json" with { type: "json" };
import { monthOf } from "../../language/calendar.ts";
import { type Vocabulary, vocabularyOf } from "../../language/vocabulary.ts";
import { fold, primaryLanguage } from "../../language/words.ts";

// Unicode's rules end a sentence at every full stop before a capital. Its locale data lists the exceptions.
const ABBREVIATIONS = new Map(
  Object.entries({ de, en, es, fr, pt }).map(([language, { segments }]) => [
    language,
    new Set(segments.segmentations.SentenceBreak.standard.map(({ suppression }) => suppression)),
  ]),
);
const MAY_END = /[.!?…]\S*\s+\S|[。！？।؟\n]/;
/** An initial, a title with no vowel such as "Dr", or the number of a list's item. */
const SHORTENED = /(?:(?:^|[\s.])(?:\p{L}|[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{1,2}|Mme)|^\s*\d{1,2})\.$/u;
const segmenter = new Intl.Segmenter("en", { granularity: "sentence" });

/** How long the first sentence is, or 0 if the text does not yet show where it ends. */
export function firstSentenceLength(text: string, language: string): number {
  if (!MAY_END.test(text)) return 0;
  for (const { index, segment } of segmenter.segment(text)) {
    const end = index + segment.length;
    const sentence = text.slice(0, end).replace(/[^\S\n]+$/, "");
    const isEnded = end < text.length || /[。！？।؟\n]$/.test(sentence);
    if (isEnded && /\S/.test(sentence) && !goesOn(sentence, text.slice(end), primaryLanguage(language)))
      return sentence.length;
  }
  return 0;
}

function goesOn(sentence: string, rest: string, language: string): boolean {
  // Cut at the "?" of its address, half a Markdown link would be spoken.
  if (/\]\([^\s)]*$/.test(sentence)) return true;
  const last = /\S*$/.exec(sentence.slice(-20))?.[0] ?? "";
  // English ones, such as "Prof.", are used in every language.
  if (SHORTENED.test(sentence) || [language, "en"].some((each) => ABBREVIATIONS.get(each)?.has(last))) return true;
  if (!/^\d{1,2}\.$/.test(last)) return false;
  // German writes "am 3. Oktober", and so do many languages of which nothing more is known here.
  const next = fold(/^\p{L}*/u.exec(rest)?.[0] ?? "");
  return language === "de" || !vocabularyOf(language) || monthOf(next, vocabularyOf("de") as Vocabulary) !== undefined;
}
