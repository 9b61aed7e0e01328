import type { PageFacts } from "../definitions/public-page.ts";
import { Callwright } from "../sdk/web/script-tag.ts";
import { askPage } from "../sdk/web/session-source.ts";
import { button, element, icon, labelled } from "./dom.ts";
import { Panel } from "./panel.ts";

/** The bundle of widget.css, which the build puts in. */
declare const WIDGET_STYLES: string;

const script = document.currentScript as HTMLScriptElement | null;
const { page: slug, theme = "", position = "" } = script?.dataset ?? {};
if (!script || !slug) throw new Error('Load the widget with <script src="…/web/widget.js" data-page="SLUG"></script>.');

const page = new URL(`../p/${encodeURIComponent(slug)}`, script.src).href;
const client = new Callwright.CallwrightClient({ page, workletUrl: new URL("worklet.js", script.src).href });
const host = document.createElement("callwright-widget");
Object.assign(host.dataset, { theme, position });
const dialog = element("div", { class: "dialog", role: "dialog", hidden: "" });
const launcher = button("launcher", () => setOpen(Boolean(dialog.hidden)), icon("chat"));
let panel: Panel | undefined;

function setOpen(isOpen: boolean): void {
  dialog.hidden = !isOpen;
  launcher.setAttribute("aria-expanded", `${isOpen}`);
  (isOpen ? panel : launcher)?.focus();
}

function mount(facts: PageFacts): void {
  const close = labelled(
    button("round", () => setOpen(false), icon("close")),
    "Minimise",
  );
  panel = new Panel(client, facts, "h2", close);
  dialog.append(panel.element);
  dialog.setAttribute("aria-label", facts.title);
  dialog.addEventListener("keydown", (event) => {
    // The site's own shortcuts see only the host element, and would take typing for commands.
    event.stopPropagation();
    if (event.key === "Escape") setOpen(false);
  });
  labelled(launcher, `Talk to ${facts.title}`).setAttribute("aria-expanded", `${!dialog.hidden}`);
  client.on("state", ({ state, mode }) => launcher.classList.toggle("in-call", state !== "idle" && mode === "voice"));

  // Unlike a style element, this needs no exception in the site's Content Security Policy.
  const styles = new CSSStyleSheet();
  styles.replaceSync(WIDGET_STYLES);
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [styles];
  root.append(launcher, dialog);
  if (document.body) document.body.append(host);
  else addEventListener("DOMContentLoaded", () => document.body.append(host));
}

Object.assign(Callwright, { widget: { client, open: () => setOpen(true), close: () => setOpen(false) } });
askPage<PageFacts>(page, "GET", "/about").then(mount, (error: Error) =>
  console.error(`The Callwright widget is not shown. ${error.message}`),
);
