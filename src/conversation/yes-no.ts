// English, Spanish, French, German, Portuguese and Hindi (in both scripts). Phrases are separated by commas.
const YES = `
yes, yeah, yep, yup, sure, ok, okay, alright, all right, correct, that's correct, that is correct, that's right,
that is right, go ahead, do it, please do, confirm, confirmed, i confirm, absolutely, definitely, certainly, of course,
sounds good, that's fine, proceed, go for it,
sí, claro, claro que sí, por supuesto, de acuerdo, vale, correcto, adelante, confirmo, está bien, hazlo, dale,
oui, ouais, mais oui, bien sûr, d'accord, c'est ça, c'est bon, exactement, allez-y, vas-y, je confirme, tout à fait,
ja, jawohl, aber ja, genau, richtig, stimmt, das stimmt, natürlich, einverstanden, in ordnung, klar, gerne, gern, bestätigt,
sim, claro que sim, certo, correto, isso mesmo, com certeza, pode sim, pode ser, tá bom, está bom, está certo, confirmado,
हाँ, हां, जी हाँ, जी हां, हाँ जी, हां जी, ठीक है, बिल्कुल, बिलकुल, ज़रूर, जरूर, सही है, कर दीजिए, कर दो,
haan, haa, han ji, haan ji, ji haan, haanji, theek hai, thik hai, bilkul, zaroor, sahi hai, kar do, kar dijiye`;

const NO = `
no, nope, nah, no way, not now, don't, do not, don't do it, don't do that, cancel, cancel it, cancel that, stop,
never mind, absolutely not, definitely not, of course not, that's wrong, wrong, incorrect,
claro que no, para nada, cancela, cancelar, mejor no, ahora no,
non, mais non, pas du tout, annulez, annuler, surtout pas, pas maintenant,
nein, nee, auf keinen fall, lieber nicht, abbrechen, falsch, stopp, natürlich nicht, bitte nicht,
não, claro que não, cancele, agora não, de jeito nenhum,
नहीं, नही, जी नहीं, नहीं जी, ना, मत करो, मत कीजिए, बिल्कुल नहीं, रहने दो,
nahi, nahin, ji nahi, nahi ji, mat karo, bilkul nahi, rehne do`;

const COURTESY = `
please, thanks, thank you, oh, um, uh, por favor, gracias, s'il vous plaît, s'il te plaît, merci, bitte, danke,
obrigado, obrigada, कृपया, धन्यवाद, शुक्रिया, dhanyavaad, shukriya`;

const RESERVATIONS = `
but, except, unless, instead, if, only, actually, wait, though, however, change, make it, not,
pero, solo, espera, cambia, mais, sauf, plutôt, attendez, seulement, aber, außer, wenn, nur, sondern, warte, nicht,
mas, porém, só, lekin, magar, agar, लेकिन, मगर, अगर, पर`;

const LONGEST_PLAIN_ANSWER = 120;

/** Lower-case words, without punctuation or Latin accents. */
export function inPlainWords(text: string): string {
  // Only Latin accents go: Devanagari's vowel signs are marks too, and carry the word.
  const folded = text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f'’]/g, "");
  return folded.match(/[\p{L}\p{M}\p{N}\p{Extended_Pictographic}]+/gu)?.join(" ") ?? "";
}

function anyOf(list: string): string {
  return `(?:${list.split(",").map(inPlainWords).join("|")})`;
}

function onlyOf(list: string): RegExp {
  return new RegExp(`^(?:${anyOf(COURTESY)} )*${anyOf(list)} (?:${anyOf(`${list},${COURTESY}`)} ){0,6}$`, "u");
}

const PLAIN_YES = onlyOf(YES);
const PLAIN_NO = onlyOf(NO);
const RESERVATION = new RegExp(` ${anyOf(RESERVATIONS)} `, "u");

/** "yes" or "no" when the answer holds nothing else but courtesies, or is the key 1 or 2. A question is neither. */
export function plainAnswer(answer: string): "yes" | "no" | undefined {
  if (answer.length > LONGEST_PLAIN_ANSWER || /[?¿？]/.test(answer)) return undefined;
  if (answer === "[Keypad: 1]") return "yes";
  if (answer === "[Keypad: 2]") return "no";
  const words = `${inPlainWords(answer)} `;
  if (PLAIN_NO.test(words)) return "no";
  return PLAIN_YES.test(words) ? "yes" : undefined;
}

/** A plain yes but for words of the read-back's question: "Shall I book it?" "Yes, book it." */
export function isEchoingYes(answer: string, readBack: string): boolean {
  const echo = /\b(?:shall|should) i (\p{L}+ it)$/u.exec(inPlainWords(readBack))?.[1];
  return echo !== undefined && plainAnswer(answer.toLowerCase().replace(echo, "")) === "yes";
}

/** The answer hedges, or brings a number of its own, so it is no unconditional yes whatever a model makes of it. */
export function hasReservation(answer: string, readBack: string): boolean {
  const confirmed: string[] = readBack.match(/\d+/g) ?? [];
  const bringsNumber = answer.match(/\d+/g)?.some((number) => !confirmed.includes(number)) ?? false;
  return bringsNumber || RESERVATION.test(` ${inPlainWords(answer).replace("why not", "")} `);
}
