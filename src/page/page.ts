import { CallwrightClient } from "../sdk/web/index.ts";
import { Panel } from "./panel.ts";

const main = document.querySelector("main") as HTMLElement;
const workletUrl = new URL("worklet.js", (document.currentScript as HTMLScriptElement).src).href;
const client = new CallwrightClient({ page: location.href, workletUrl });
main.replaceChildren(new Panel(client, JSON.parse(main.dataset.facts ?? ""), "h1").element);
