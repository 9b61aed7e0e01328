import { inPlainWords } from "../conversation/yes-no.ts";

// English, Spanish, French, German, Portuguese and Hindi, as `inPlainWords` spells them.
const MURMUR = "m+|m*h+m+|u+h+|u+m+|a+h+m*|o+h+|e+h+m*|er+m?|huh|uhu[hm]|aha|aja|ahem|euh|हम्म|हूँ|हूं";
const ASSENT =
  "yes|yeah|yep|yup|ok|okay|right|all right|alright|sure|i see|got it|cool|great|" +
  "si|vale|claro|ya|oui|ouais|daccord|ja|genau|gut|sim|ta|certo|haan|ji|acha|accha|हाँ|हां|जी|अच्छा";
// No sentence ends on one of these.
const DANGLING =
  "a|an|the|and|or|but|because|if|my|your|our|their|its|of|to|for|with|from|at|um|uh|er|i|im|i mean|sorry|actually|" +
  "el|la|los|las|una|mi|y|pero|de|con|para|le|les|une|mon|ma|et|mais|pour|avec|der|die|ein|eine|mein|meine|und|aber|oder|meu|minha|और|लेकिन";

const onlyOf = (words: string): RegExp => new RegExp(`^(?:(?:${words}) ){1,4}$`, "u");
const ONLY_MURMURS = onlyOf(MURMUR);
const ONLY_BACKCHANNEL = onlyOf(`${MURMUR}|${ASSENT}`);
const ENDS_DANGLING = new RegExp(`(?:^| )(?:${DANGLING})$`, "u");
const SOUND_LABEL = /\[[^\]]{0,40}\]|\([^)\d]{0,40}\)|\*[^*]{0,40}\*|<[^>]{0,40}>/g;

/** Leaves out the labels that transcribers give to sounds, such as "[cough]". Empty if no word is left. */
export function withoutSounds(transcript: string): string {
  const text = transcript.replace(SOUND_LABEL, " ").replace(/\s+/g, " ").trim();
  return /[\p{L}\p{N}]/u.test(text) ? text : "";
}

/** "Mm-hm", and nothing else. */
export function isMurmur(text: string): boolean {
  return ONLY_MURMURS.test(`${inPlainWords(text)} `);
}

/** What a listener says to show that they are listening. */
export function isBackchannel(text: string): boolean {
  return ONLY_BACKCHANNEL.test(`${inPlainWords(text)} `);
}

export function soundsUnfinished(text: string): boolean {
  return /(?:[,–—-]|\.\.\.|…)$/.test(text) || (!text.endsWith("?") && ENDS_DANGLING.test(inPlainWords(text)));
}

export function countWords(text: string): number {
  return inPlainWords(text).match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|\S+/gu)?.length ?? 0;
}
