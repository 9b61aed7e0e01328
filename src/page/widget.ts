import { tabValue } from "../sdk/web/kept-session.ts";
import { Callwright } from "../sdk/web/script-tag.ts";
import { askPage } from "../sdk/web/session-source.ts";
import { loadMarkdown } from "./answer.ts";
import type { PageFacts } from "./facts.ts";
import { WidgetView } from "./widget-view.ts";

const script = document.currentScript as HTMLScriptElement | null;
const { page: slug, theme = "", position } = script?.dataset ?? {};
if (!script || !slug) throw new Error('Load the widget with <script src="…/web/widget.js" data-page="SLUG"></script>.');

const { src } = script;
const page = new URL(`../p/${encodeURIComponent(slug)}`, src).href;
const client = new Callwright.CallwrightClient({ page, keep: true, workletUrl: new URL("worklet.js", src).href });
const wasOpen = tabValue<boolean>(`${page} open`);
let view: WidgetView | undefined;
let isOpen = false;

function show(open: boolean): void {
  isOpen = open;
  if (open) loadMarkdown(src);
  view?.show(open);
}

function setOpen(open: boolean): void {
  show(open);
  wasOpen.write(open);
  view?.focus();
}

function mount(facts: PageFacts): void {
  view = new WidgetView(client, facts, setOpen);
  const { host, panel } = view;
  Object.assign(host.dataset, { theme }, position && { position });
  view.show(isOpen);
  // A chat that was open stays so, but the focus belongs to the page that the visitor has asked for.
  panel.keepChat(() => wasOpen.read() && show(true));
  if (document.body) document.body.append(host);
  else addEventListener("DOMContentLoaded", () => document.body.append(host));
}

Object.assign(Callwright, { widget: { client, open: () => setOpen(true), close: () => setOpen(false) } });
askPage<PageFacts>(page, "GET", "/about").then(mount, (error: Error) =>
  console.error(`The Callwright widget is not shown. ${error.message}`),
);
