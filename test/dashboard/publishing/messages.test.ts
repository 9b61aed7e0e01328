import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { inPlainWords, plainFinding } from "../../../dashboard/api/messages.ts";

test("a provider that is not set up leads to the screen that takes its key", () => {
  const message =
    'The provider "groq" is not set up. Set GROQ_API_KEY, or GROQ_BASE_URL for a server that needs no key.';
  expect(plainFinding({ level: "warning", path: "model.provider", message })).toMatchObject({
    message: 'The provider "groq" is not set up. Add its key under Providers.',
    screen: ["#/providers", "Providers"],
  });
});

test("no advice of the gateway's reaches a screen with a route in it", () => {
  const sentences = readdirSync("src", { recursive: true })
    .filter((file) => file.endsWith(".ts") && !/^(?:cli|sdk|scenarios)\//.test(file))
    .flatMap((file) => readFileSync(`src/${file}`, "utf8").split("\n"))
    .filter((line) => /\b(?:with|See|Use|use|from) (?:GET|POST|PUT|PATCH|DELETE) \/api\/v1\//.test(line))
    .filter((line) => !/^\s*(?:\/?\*|\/\/|summary)/.test(line));

  expect(sentences.length).toBeGreaterThan(10);
  expect(sentences.map(inPlainWords).filter((line) => line.includes("/api/v1"))).toEqual([]);
});
