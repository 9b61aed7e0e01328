import { expect, test } from "vitest";
import { plainAnswer } from "../../src/language/answers.ts";
import { VOCABULARIES } from "../../src/language/vocabulary.ts";
import { labelsFor } from "../../src/page/labels/index.ts";
import { spokenForm } from "../../src/voice/output/spoken-text.ts";
import { functionTool } from "../support/gateway.ts";
import { logOf, openTab, say, startDesk } from "./harness.ts";

const ANSWER = `## Your order
It has **shipped**: [track it](https://shop.example/t?a=1&b=2), or see https://shop.example/a_b_c.

1. Write to help_desk@shop.example
2. Quote \`A_17\`, 2*3*4 cm, ~5 kg or ~6

[one](javascript:alert(1)) [two](JaVa&#83;cript:x) [three](data:text/html,x) [four](/admin) ![five](https://spy.example/p.png) <img src=x onerror=alert(1)>`;

test("an answer's Markdown becomes safe links and lists, with the same result however it streams", async () => {
  const { page, gateway } = await startDesk({ script: [{ text: ANSWER }, { text: [...ANSWER] }] });
  const tab = await openTab();
  const origins = new Set();
  tab.on("request", (request) => origins.add(new URL(request.url()).origin));
  await tab.goto(page);
  const answers = tab.locator(".agent[aria-busy=false] .words");
  await say(tab, "**Mine** stays as typed");
  const links = answers.first().getByRole("link");
  await links.first().waitFor();
  const hrefs = await links.evaluateAll((all) => all.map(({ href }) => href));
  expect(hrefs).toEqual([
    "https://shop.example/t?a=1&b=2",
    "https://shop.example/a_b_c",
    "mailto:help_desk@shop.example",
    "https://spy.example/p.png",
  ]);
  expect(await links.first().getAttribute("rel")).toContain("noopener");
  expect(await answers.locator("strong").allTextContents()).toEqual(["Your order", "shipped"]);
  expect(await answers.getByRole("listitem").last().textContent()).toBe("Quote A_17, 2*3*4 cm, ~5 kg or ~6");
  await logOf(tab).toMatch(/^You: \*\*Mine\*\*.*one two three four five <img src=x onerror=alert\(1\)>$/s);

  await say(tab, "Again");
  expect(await answers.nth(1).innerHTML()).toBe(await answers.first().innerHTML());
  expect([...origins]).toEqual([gateway.url]);

  const growing = await tab.evaluate(async (answer) => {
    const { renderMarkdown } = await new Function('return import("/web/markdown.js")')();
    return [...answer].map((_, at) => {
      const box = document.createElement("div");
      box.append(...renderMarkdown(answer.slice(0, at), true));
      return { text: box.textContent, hrefs: [...box.querySelectorAll("a")].map(({ href }) => href) };
    });
  }, ANSWER);
  expect(growing.filter(({ text }) => /\*\*|\]\(|`|\\/.test(text))).toEqual([]);
  expect(new Set(growing.flatMap((each) => each.hrefs))).toEqual(new Set(hrefs));
});

test("Markdown is not spoken", () => {
  expect(spokenForm("- It has **shipped**: [track it](https://shop.example/t).", undefined)).toBe(
    "It has shipped: track it.",
  );
});

test.each(VOCABULARIES.map(({ language }) => language))(
  "%s has labels, whose buttons the confirmation understands",
  (tag) => {
    const { language, yes, no } = labelsFor(tag);

    expect([language, plainAnswer(yes, "", tag), plainAnswer(no, "", tag)]).toEqual([tag, "yes", "no"]);
  },
);

test.each([
  [{ language: "es_MX" }, "es", "ltr", "Sí", /micrófono/],
  [{ languages: ["ar-EG", "en"] }, "ar", "rtl", "نعم", /الميكروفون/],
])("the page speaks the language of %j, and its Yes releases the call", async (settings, lang, dir, yes, refusal) => {
  const { page, backend, llm } = await startDesk({
    script: [{ toolCall: { name: "pay", arguments: {} } }, { text: "42." }],
    settings,
    tools: (backend) => [functionTool(backend, "pay", { requires_confirmation: true, read_back: "$5?" })],
  });
  const tab = await openTab();
  await tab.goto(page);
  await tab.getByRole("button", { name: labelsFor(lang).call }).click();
  expect(await tab.getByRole("alert").textContent()).toMatch(refusal);
  await say(tab, "1");
  await tab.getByRole("button", { name: yes, exact: true }).click();

  await logOf(tab).toMatch(new RegExp(`${yes}.*: 42\\.$`));
  expect(await tab.locator("html").evaluate((html) => [html.lang, html.dir])).toEqual([lang, dir]);
  // No model was asked to judge the answer.
  expect([backend.requests.length, llm.requests.length]).toEqual([1, 2]);
});
