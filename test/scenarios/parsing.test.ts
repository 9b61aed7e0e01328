import fc from "fast-check";
import { expect, test } from "vitest";
import { matches, patternFault } from "../../src/scenarios/matching.ts";
import { parseScenario, scenarioSchema } from "../../src/scenarios/scenario.ts";

const SEEDED = { seed: 10, numRuns: 300 };

test("any document gives a scenario or an error, never both and never a throw", () => {
  const shapedAs = (names, value) => fc.dictionary(fc.constantFrom(...names), value, { maxKeys: 3 });
  const value = fc.jsonValue({ maxDepth: 2 });
  const inner = fc.oneof(value, shapedAs(["calls", "says", "with", "reply", "$matches", "call"], value));
  const turns = fc.array(shapedAs(["caller", "model", "expect", "interrupts"], inner), { maxLength: 2 });
  const documents = fc.oneof(value, shapedAs(Object.keys(scenarioSchema.shape), inner), fc.record({ turns }));
  fc.assert(
    fc.property(documents, (document) => {
      const { value: scenario, findings } = parseScenario(document);
      expect(scenario === undefined).toBe(findings.length > 0);
    }),
    SEEDED,
  );
});

test("a value matches itself, and not itself in a list", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      expect([patternFault(value), matches(value, value), matches(value, [value])]).toEqual([undefined, true, false]);
    }),
    SEEDED,
  );
});
