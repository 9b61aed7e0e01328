import { readdirSync } from "node:fs";
import { getPriority } from "node:os";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { tuned } from "../../scripts/tune-bundle.mjs";
import { serveCli } from "../support/cli.ts";

test.each([
  "({ ...{ a: 1, b: 2 }, b: 3, ...{ ...{ c: 4 }, d: 5 } })",
  `({ ...JSON.parse('{"__proto__":{"isAdmin":true}}'), b: 1 })`,
  "({ ...{ a: 1 }, __proto__: null })",
  "(({ a, ...rest }) => ({ ...rest, a }))({ a: 1, b: 2 })",
  String.raw`"a’ ＝ कार्ड 👋 \\€ €".match(/[‘’＝]|कार्ड|[👋]|\\€/gu)`,
  String.raw`"… \\ 👋".match(/\…|\\|👋/g)`,
])("the bundle's form of %s means the same", (source) => {
  const outcome = (code) =>
    runInNewContext(`const made = ${code}; JSON.stringify([made, made.isAdmin, made instanceof Object])`);

  expect(outcome(tuned(source))).toBe(outcome(source));
});

test("the bundle has no leading spread, and its patterns take one byte a character", () => {
  expect(tuned("f({ ...a, b }, /…/)")).toBe(String.raw`f({__proto__:Object.prototype, ...a, b }, /\u2026/)`);
});

test("the gateway's main thread keeps its priority, and V8's helper threads give way to it", async () => {
  const { pid } = (await serveCli([])).child;

  const priorities = readdirSync(`/proc/${pid}/task`).map((thread) => getPriority(Number(thread)));

  expect(getPriority(pid)).toBe(getPriority());
  const lowered = priorities.filter((priority) => priority === Math.min(19, getPriority() + 10));
  expect(lowered.length).toBeGreaterThanOrEqual(4);
});
