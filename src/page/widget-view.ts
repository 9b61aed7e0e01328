import type { CallwrightClient } from "../sdk/web/index.ts";
import { applyColour } from "./colour.ts";
import { button, element, icon, labelled } from "./dom.ts";
import type { PageFacts } from "./facts.ts";
import { Panel } from "./panel.ts";

/** The bundle of widget.css, which the build puts in. */
declare const WIDGET_STYLES: string;

/** The button in a corner and the conversation that it opens, on a site and in the dashboard's preview. */
export class WidgetView {
  readonly host = document.createElement("callwright-widget");
  readonly panel: Panel;
  readonly #dialog = element("div", { class: "dialog", role: "dialog", hidden: "" });
  readonly #launcher: HTMLElement;

  /** `ask` is called when the visitor wants it opened or closed. */
  constructor(client: CallwrightClient, facts: PageFacts, ask: (isOpen: boolean) => void) {
    const { title, labels, color, position = "right" } = facts;
    const dialog = this.#dialog;
    const launcher = button("launcher", () => ask(Boolean(dialog.hidden)), icon("chat"));
    const close = button("round", () => ask(false), icon("close"));
    this.#launcher = labelled(
      launcher,
      labels.talkTo.replace("%", () => title),
    );
    this.panel = new Panel(client, facts, "h2", labelled(close, labels.minimise));
    dialog.append(this.panel.element);
    dialog.ariaLabel = title;
    dialog.addEventListener("keydown", (event) => {
      // The site's own shortcuts see only the host element, and would take typing for commands.
      event.stopPropagation();
      if (event.key === "Escape") ask(false);
    });
    client.on("state", ({ state, mode }) => launcher.classList.toggle("in-call", state !== "idle" && mode === "voice"));
    this.host.lang = labels.language;
    this.host.dataset.position = position;
    applyColour(this.host, color);
    this.show(false);

    // Unlike a style element, this needs no exception in the site's Content Security Policy.
    const styles = new CSSStyleSheet();
    styles.replaceSync(WIDGET_STYLES);
    const root = this.host.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [styles];
    root.append(launcher, dialog);
  }

  show(isOpen: boolean): void {
    this.#dialog.hidden = !isOpen;
    this.#launcher.ariaExpanded = `${isOpen}`;
  }

  focus(): void {
    (this.#dialog.hidden ? this.#launcher : this.panel).focus();
  }
}
