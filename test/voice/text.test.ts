import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutSounds } from "../../src/language/backchannel.ts";
import { rewriteTranscript } from "../../src/voice/input/hints.ts";
import { LONGEST_SEGMENT, segmentLength } from "../../src/voice/output/segments.ts";
import { spokenForm } from "../../src/voice/output/spoken-text.ts";

function piecesOf(chunks, language) {
  const pieces = [];
  let rest = "";
  for (const [index, chunk] of [...chunks, ""].entries()) {
    rest += chunk;
    for (;;) {
      const length = segmentLength(rest, { isFirst: pieces.length === 0, isEnded: index === chunks.length }, language);
      if (length === 0) break;
      pieces.push(rest.slice(0, length));
      rest = rest.slice(length);
    }
  }
  return pieces;
}

test.each([
  [
    "Yes, it left this morning, and is due soon, I think. Bye.",
    ["Yes, it left this morning,", " and is due soon, I think.", " Bye."],
  ],
  ["Dr. Lee paid $1,200.50 at example.com today. Fine.", ["Dr. Lee paid $1,200.50 at example.com today.", " Fine."]],
  ["Your parcel has left and it is due at noon.", ["Your parcel has left", " and it is due at noon."]],
  ["That comes to one hundred and five dollars.", ["That comes to one hundred and five dollars."]],
  ["Two ways:\n1. By van\n2. By air", ["Two ways:\n", "1. By van\n", "2. By air"]],
  ["已经发货。周五到。", ["已经发货。", "周五到。"]],
  ["Yes. See [it](https://shop.example/a?b=1) now.", ["Yes.", " See [it](https://shop.example/a?b=1) now."]],
])("%j is cut where a speaker would pause", (text, pieces) => {
  expect(piecesOf([...text])).toEqual(pieces);
});

test.each([
  ["de-DE", ["Ja.", " Prof. Weber kommt am 3. Oktober um 9 Uhr.", " Passt das?"]],
  ["es-MX", ["Sí.", " La Dra. Ruiz está en Avda. Juárez.", " ¿Le sirve?"]],
  ["en-US", ["Yes.", " It ships on March 3.", " Is 2 p.m. fine?"]],
])("in %s, an abbreviation or an ordinal ends no sentence", (language, pieces) => {
  expect(piecesOf([...pieces.join("")], language)).toEqual(pieces);
});

test("however text arrives, its pieces are bounded, whole characters, and add up to it", () => {
  const chunk = fc.oneof(
    fc.string({ unit: "grapheme", maxLength: 400, size: "max" }),
    fc.constantFrom(". ", ", ", "\n", " "),
  );
  const property = fc.property(fc.array(chunk), (chunks) => {
    const pieces = piecesOf(chunks);
    expect(pieces.join("")).toBe(chunks.join(""));
    expect(pieces.filter((piece) => piece.length > LONGEST_SEGMENT + 1 || !piece.isWellFormed())).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  ["## Your **two** _orders_", "Your two orders"],
  ["- see [the map](https://maps.example/a?b=1) or `help`", "see the map or help"],
  ["| Van | 9:00 |", "Van, 9:00"],
  ["|---|:--:|", ""],
  ["```json", ""],
  ["Great 👍🏽<br/>news", "Great news"],
  [
    "Mail first_last@x.example, 2 * 3 < 7, -5 °C, dial *67 or #4",
    "Mail first_last@x.example, 2 * 3 < 7, -5 °C, dial *67 or #4",
  ],
])("%j is read as %j", (text, spoken) => {
  expect(spokenForm(text, undefined)).toBe(spoken);
});

test("a pronunciation replaces whole words only", () => {
  const pronunciations = [
    { replace: "US", with: "U S", ignore_case: false },
    { replace: "c++", with: "C plus plus" },
  ];
  expect(spokenForm("Tell us if the US BUS runs C++.", pronunciations)).toBe(
    "Tell us if the U S BUS runs C plus plus.",
  );
});

test("a rewrite may use its groups, and a dollar sign that names none", () => {
  expect(rewriteTranscript("a 12 bee", [{ pattern: "a (\\d+) bee", replace: "A$1B for $5" }])).toBe("A12B for $5");
});

test("labels of sounds are no words, but a number in brackets is", () => {
  expect(["(coughs)", "[BLANK_AUDIO]", "...", "(415) 555-0100"].map(withoutSounds)).toEqual([
    "",
    "",
    "",
    "(415) 555-0100",
  ]);
});
