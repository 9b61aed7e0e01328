import fc from "fast-check";
import { expect, test } from "vitest";
import { hasReservation, plainAnswer } from "../../src/language/answers.ts";

const BOOK = "That is $1,500 for 2 people at 2 pm. Shall I book it?";
const CANCEL = "Shall I cancel your appointment?";

/** What becomes of an answer when the judge, if it is asked, says yes. */
const fateOf = (answer, readBack = BOOK, language = "en-US") =>
  plainAnswer(answer, readBack, language) ?? (hasReservation(answer, readBack, language) ? "held back" : "judged");

test.each([
  [
    "yes",
    ["Yes.", "YEAH, go ahead!", "That’s right", "Um, yes please", "Perfect, thanks so much.", "That works well for me"],
  ],
  [
    "yes",
    [
      "Yes, book it please.",
      "Book it.",
      "Sí",
      "si, por favor",
      "Oui",
      "D'accord, merci",
      "Ja, bitte.",
      "Sim",
      "हाँ",
      "जी हाँ।",
      "haan ji",
    ],
  ],
  [
    "no",
    [
      "No.",
      "no thank you",
      "Don't do it",
      "Cancel it",
      "No, gracias",
      "Non merci",
      "Nein, danke",
      "Não",
      "nao, obrigada",
      "नहीं",
      "bilkul nahi",
      "claro que no",
    ],
  ],
  [
    "judged",
    [
      "Yes, that's not a problem",
      "Yes, 2:00 works",
      "Yes, 14:00 works",
      "Yes, 1500 is what I agreed",
      "Sure, why not",
      "I think so",
    ],
  ],
  [
    "judged",
    [
      "Yes?",
      "Book it?",
      "please",
      "",
      "yesterday",
      "I'm good",
      "is that correct",
      "Yes. What's their address?",
      "yes can you tell me if they have parking",
    ],
  ],
  ["held back", ["Okay, um...", "okay uh", "Yes and", "yeah so", "Yes —", "Sí, este...", "Ja, ähm", "Oui, euh"]],
  [
    "held back",
    [
      "yes. I mean no",
      "yes no",
      "si no",
      "not okay",
      "yes but later",
      "Yes, cancel it.",
      "No, don't book it.",
      "Yes, book it for later.",
    ],
  ],
  [
    "held back",
    [
      "yes 50",
      "Yes, three people",
      "Yes. Can you make it Monday?",
      "Yes, but is there one at 3?",
      "yes the time is the wrong one",
    ],
  ],
  [
    "held back",
    [
      "ja, aber fünfzig",
      "हाँ लेकिन पचास",
      "Sí, pero mañana",
      "ok, pero mañana",
      "Sim, só que amanhã",
      "Oui, mais pas lundi",
    ],
  ],
])("these answers are %s: %j", (fate, answers) => {
  for (const answer of answers) expect(fateOf(answer), answer).toBe(fate);
});

test.each([
  ["Cancel it", CANCEL, "yes"],
  ["Yes, cancel it please.", "To confirm: cancel appointment, id 7. Shall I go ahead?", "yes"],
  ["Cancel", CANCEL, "judged"],
  ["Don't cancel it", CANCEL, "held back"],
  ["No", CANCEL, "no"],
  ["Cancel it", "Do you want to cancel or go ahead?", "judged"],
  ["Cancel it", "You can cancel within a day. Shall I pay?", "no"],
  ["Cancel it", "Shall I book the room with free cancellation?", "no"],
  ["Stop", "Shall I book the non-stop flight?", "no"],
  ["Ja, stornieren", "Soll ich den Termin absagen?", "judged"],
  ["Yes, I can't make it", CANCEL, "judged"],
  ["Yes, I don't need it any more", CANCEL, "judged"],
  ["Okay, keep it", CANCEL, "held back"],
  ["Yes, on Saturday", "Shall I book Friday?", "held back"],
  ["Okay, one second", BOOK, "held back"],
  ["yeah nah", BOOK, "held back"],
  ["Ok, ehm", BOOK, "held back"],
  ["It's fine, thanks", BOOK, "judged"],
  ["हाँ कर दो ना", BOOK, "judged"],
  ["Sí, cancélala", "¿Cancelo su cita?", "judged"],
])("%j to %j is %s", (answer, readBack, fate) => {
  expect(fateOf(answer, readBack)).toBe(fate);
});

test("a word is not read as its look-alike in another language", () => {
  expect(fateOf("Sim, pode marcar no sábado mesmo", "Marco no sábado?", "pt-BR")).toBe("judged");
  expect(fateOf("Sí, nada más", "¿Lo reservo?", "es-MX")).toBe("judged");
});

test("no yes is plain once it holds a number or an unknown word", () => {
  const yes = fc.constantFrom("yes", "ok", "sí", "oui", "ja", "sim", "हाँ");
  const extra = fc.oneof(fc.nat().map(String), fc.stringMatching(/^zq[a-z]{0,6}$/));
  const property = fc.property(yes, extra, fc.boolean(), (word, other, isFirst) => {
    expect(plainAnswer(isFirst ? `${other} ${word}` : `${word}, ${other}`, BOOK, "en")).toBeUndefined();
  });
  fc.assert(property, { seed: 3 });
});
