import { ar } from "./ar.ts";
import { de } from "./de.ts";
import { en, type Labels } from "./en.ts";
import { es } from "./es.ts";
import { fr } from "./fr.ts";
import { he } from "./he.ts";
import { hi } from "./hi.ts";
import { it } from "./it.ts";
import { ja } from "./ja.ts";
import { nl } from "./nl.ts";
import { pt } from "./pt.ts";
import { zh } from "./zh.ts";

export const LABELS: readonly Labels[] = [ar, de, en, es, fr, he, hi, it, ja, nl, pt, zh];

/** English, for a language that has none. */
export function labelsFor(tag: string): Labels {
  const [primary] = tag.toLowerCase().split("-");
  return LABELS.find(({ language }) => language === primary) ?? en;
}
