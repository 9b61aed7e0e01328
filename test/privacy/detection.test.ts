import fc from "fast-check";
import { expect, test } from "vitest";
import { score } from "../../bench/privacy/score.ts";
import { underPrivacy } from "../../src/definitions/privacy/privacy.ts";
import { readLine } from "../../src/language/personal/read-line.ts";

const SEEDED = { seed: 19, numRuns: 300 };
const DIGITS = {
  "my phone number is": "zero one two three four five six seven eight nine",
  "mi teléfono es": "cero uno dos tres cuatro cinco seis siete ocho nueve",
  "mon numéro est le": "zéro un deux trois quatre cinq six sept huit neuf",
  "meine Nummer ist": "null eins zwei drei vier fünf sechs sieben acht neun",
  "meu CPF é": "zero um dois três quatro cinco meia sete oito nove",
  "मेरा आधार": "शून्य एक दो तीन चार पांच छह सात आठ नौ",
};

test("in the labelled conversations, all personal data goes, and order numbers, prices, times and dates stay", () => {
  const { personal, harmless, ...faults } = score("tuning");

  expect(Math.min(personal, harmless)).toBeGreaterThan(50);
  expect(faults).toMatchObject({ missed: [], lost: [], needless: [] });
});

test.each([
  "राहुल@gmail.com",
  "राम@उदाहरण.भारत",
  "sita@डाटामेल.भारत",
  "josé.muñoz@correo.es".normalize("NFD"),
  "sean.o’brien@example.com",
  "ana＠example.com",
])("the address %s goes whole", (address) => {
  expect(underPrivacy({ privacy: "redacted" }, `Send it: '${address}'`)).toBe("Send it: '[redacted]'");
});

test("a number goes whole in each language, in any mix of words, numerals and pauses", () => {
  const digit = fc.tuple(fc.nat(9), fc.boolean(), fc.constantFrom(" ", ", "));
  const said = fc.array(digit, { minLength: 9, maxLength: 12 });
  fc.assert(
    fc.property(fc.constantFrom(...Object.entries(DIGITS)), said, ([opening, words], digits) => {
      const number = digits.map(([value, isWord, gap]) => gap + (isWord ? words.split(" ")[value] : value)).join("");
      expect(underPrivacy({ privacy: "redacted" }, opening + number)).toMatch(RegExp(`^${opening},? \\[redacted]$`));
    }),
    SEEDED,
  );
});

test("any line gives stretches that lie within it, and any JSON keeps its shape", () => {
  const pieces = "@ at dot . + ( 415 1985 / - March phone email born as in j %2B ǂ 😀 double : $".split(" ");
  const line = fc.array(fc.constantFrom(...pieces, " ", " ", " "), { maxLength: 30 }).map((all) => all.join(""));
  const kinds = fc.subarray(["identity", "phone", "birth", "email", "reference"]);
  fc.assert(
    fc.property(line, kinds, fc.jsonValue(), (text, kinds, json) => {
      for (const [start, end] of readLine(text, "user", { kinds, awaited: 1, parts: [] }).spans)
        expect(start >= 0 && start < end && end <= text.length).toBe(true);
      expect(underPrivacy({ privacy: "redacted" }, [json, { json }])).toHaveLength(2);
    }),
    SEEDED,
  );
});
