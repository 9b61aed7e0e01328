import type { PageFacts } from "../definitions/public-page.ts";
import { LONGEST_MESSAGE } from "../sdk/web/client.ts";
import type { CallwrightClient } from "../sdk/web/index.ts";
import { ACTIVITY_LABELS, type Activity, followActivity } from "./activity.ts";
import { button, element, icon, labelled } from "./dom.ts";
import { Transcript } from "./transcript.ts";

/** These are for the site's developer, and a visitor can do nothing about them. */
const CONSOLE_ONLY = ["forbidden", "validation_error", "unhandled_tool"];

function orb(): HTMLElement {
  return element("span", { class: "orb", "aria-hidden": "true" }, ...Array.from({ length: 5 }, () => element("i")));
}

/** The conversation as a visitor sees it, on the public page and in the widget. */
export class Panel {
  readonly element: HTMLElement;
  readonly #client: CallwrightClient;
  readonly #facts: PageFacts;
  readonly #transcript: Transcript;
  readonly #noteTyped: () => void;
  readonly #status = element("p", { class: "status" });
  readonly #alert = element("p", { class: "alert", role: "alert" });
  readonly #input = element("input", {
    "aria-label": "Message",
    placeholder: "Type a message",
    autocomplete: "off",
    enterkeyhint: "send",
    dir: "auto",
    maxlength: `${LONGEST_MESSAGE}`,
  });
  readonly #microphone = button("round microphone", () => this.#attempt(() => this.#useMicrophone()));
  readonly #end = button("quiet end", () => this.#hangUp(), "End");
  readonly #welcome: HTMLElement;
  #shown = "";

  /** `controls` go at the end of the header. */
  constructor(client: CallwrightClient, facts: PageFacts, heading: "h1" | "h2", ...controls: HTMLElement[]) {
    this.#client = client;
    this.#facts = facts;
    this.#transcript = new Transcript(client, facts.language ?? "en", (text) => this.#reply(text));
    const call = button("primary", () => this.#call(), icon("microphone"), "Start a call");
    const invitation = facts.description ?? "Ask out loud, and interrupt whenever you like.";
    this.#welcome = element(
      "div",
      { class: "welcome" },
      orb(),
      element("p", { class: "invitation", dir: "auto" }, invitation),
      call,
      element("p", { class: "hint" }, "or type a message below"),
    );
    const names = element("div", { class: "names" }, element(heading, { dir: "auto" }, facts.title), this.#status);
    const send = labelled(element("button", { class: "round send" }, icon("send")), "Send");
    const form = element("form", {}, this.#microphone, this.#input, send);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#attempt(() => this.#submit());
    });
    const header = element("header", {}, orb(), names, this.#end, ...controls);
    const { element: log } = this.#transcript;
    this.element = element("section", { class: "panel" }, header, this.#welcome, log, this.#alert, form);

    this.#noteTyped = followActivity(client, (activity) => this.#show(activity));
    this.#show(client.state === "connected" ? "open" : client.state);
    client.on("level", ({ microphone, agent }) =>
      this.element.style.setProperty("--level", Math.sqrt(Math.max(microphone, agent)).toFixed(2)),
    );
    client.on("error", (error) => {
      if (CONSOLE_ONLY.includes(error.code)) console.error(error);
      else this.#alert.textContent = error.message;
    });
  }

  focus(): void {
    this.#input.focus();
  }

  #show(activity: Activity): void {
    const { state, mode, muted } = this.#client;
    // This runs for each word of an answer, and a screen reader would tell of every change.
    const shown = [activity, mode, muted].join();
    if (shown === this.#shown) return;
    this.#shown = shown;
    const isCall = state !== "idle" && mode === "voice";
    this.element.dataset.activity = activity;
    this.element.classList.toggle("in-call", isCall);
    this.#status.textContent = ACTIVITY_LABELS[activity];
    // In a call it would be read out over the agent, and into the microphone.
    this.#status.setAttribute("aria-live", activity === "reconnecting" || !isCall ? "polite" : "off");
    this.#transcript.element.setAttribute("aria-live", isCall ? "off" : "polite");
    this.#end.hidden = state === "idle";
    this.#welcome.hidden = state !== "idle" || this.#transcript.element.hasChildNodes();
    this.#transcript.element.hidden = !this.#welcome.hidden;
    this.#microphone.replaceChildren(icon(isCall && muted ? "muted" : "microphone"));
    this.#microphone.classList.toggle("muted", isCall && muted);
    labelled(this.#microphone, isCall ? (muted ? "Unmute" : "Mute") : "Talk instead");
  }

  #attempt(action: () => Promise<void>): void {
    this.#alert.textContent = "";
    action().catch((error: Error) => {
      this.#alert.textContent = error.message;
    });
  }

  /** The button that was pressed goes away, so the focus moves to one that stays. */
  #call(): void {
    this.#microphone.focus();
    this.#attempt(() => this.#useMicrophone());
  }

  #hangUp(): void {
    this.#microphone.focus();
    this.#client.end();
  }

  #reply(text: string): void {
    (this.#client.mode === "voice" ? this.#microphone : this.#input).focus();
    this.#attempt(async () => this.#say(text));
  }

  async #useMicrophone(): Promise<void> {
    const client = this.#client;
    if (client.state === "idle") await client.start({ mode: "voice" });
    else if (client.mode === "text") await client.setMode("voice");
    else client.setMuted(!client.muted);
  }

  async #submit(): Promise<void> {
    const text = this.#input.value.trim();
    if (text === "") return;
    this.#input.value = "";
    try {
      if (this.#client.state === "idle") await this.#startChat();
      if (this.#client.state !== "idle") this.#say(text);
    } catch (error) {
      this.#input.value ||= text;
      throw error;
    }
  }

  /** The greeting comes first in the record, so it does on the page. */
  async #startChat(): Promise<void> {
    const client = this.#client;
    await client.start({ mode: "text" });
    if (!this.#facts.greets || client.state === "idle") return;
    await new Promise<void>((resolve) => {
      const stops = (["turn-end", "state"] as const).map((name) =>
        client.on(name, () => {
          for (const stop of stops) stop();
          resolve();
        }),
      );
    });
  }

  #say(text: string): void {
    this.#client.send(text);
    this.#transcript.showTyped(text);
    this.#noteTyped();
  }
}
