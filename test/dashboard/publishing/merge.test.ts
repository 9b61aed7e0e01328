import fc from "fast-check";
import { expect, test } from "vitest";
import { merge } from "../../../dashboard/drafts/merge.ts";

const step = (name, prompt = name) => ({ name, prompt });

test("whatever two people do to different steps, both get it", () => {
  const fates = fc.tuple(fc.constantFrom("mine", "theirs"), fc.constantFrom("keep", "edit", "remove", "add after"));
  fc.assert(
    fc.property(fc.array(fates, { maxLength: 8 }), (plan) => {
      const stepsAfter = (...sides) =>
        plan.flatMap(([side, fate], at) => {
          const own = step(`s${at}`);
          const results = { keep: [own], edit: [step(own.name, side)], remove: [], "add after": [own, step(`n${at}`)] };
          return results[sides.includes(side) ? fate : "keep"];
        });
      const { value, conflicts } = merge(stepsAfter(), stepsAfter("mine"), stepsAfter("theirs"));
      expect(conflicts).toEqual([]);
      expect(new Set(value)).toEqual(new Set(stepsAfter("mine", "theirs")));
    }),
    { seed: 21, numRuns: 2000 },
  );
});

test.each([
  ["a rename and an edit", [step("a")], [step("b", "a")], [step("a", "new")], [step("b", "new")], []],
  [
    "a move and an edit",
    [step("a"), step("b")],
    [step("b"), step("a")],
    [step("a", "x"), step("b")],
    [step("b"), step("a", "x")],
    [],
  ],
  ["two additions to a list of names", ["a"], ["a", "b"], ["c", "a"], ["c", "a", "b"], []],
  ["an edit of what the other removed", [step("a")], [step("a", "x")], [], [step("a", "x")], ["[0]"]],
  ["a removal of what the other edited", [step("a")], [], [step("a", "x")], [], [""]],
  ["items with no names, once one has gone", [{ n: 1 }, { n: 2 }], [{ n: 2 }], [{ n: 9 }, { n: 2 }], [{ n: 2 }], [""]],
])("%s", (_, base, mine, theirs, value, conflicts) => {
  expect(merge(base, mine, theirs)).toEqual({ value, conflicts });
});
