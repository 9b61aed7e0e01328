import { CallwrightClient } from "../sdk/web/index.ts";
import { loadMarkdown } from "./answer.ts";
import { applyColour } from "./colour.ts";
import type { PageFacts } from "./facts.ts";
import { Panel } from "./panel.ts";

const main = document.querySelector("main") as HTMLElement;
const { src } = document.currentScript as HTMLScriptElement;
const facts: PageFacts = JSON.parse(main.dataset.facts ?? "");
const page = location.origin + location.pathname.replace(/\/+$/, "");
const client = new CallwrightClient({ page, keep: true, workletUrl: new URL("worklet.js", src).href });
const panel = new Panel(client, facts, "h1");
applyColour(document.documentElement, facts.color);
main.replaceChildren(panel.element);
loadMarkdown(src);
panel.keepChat();
