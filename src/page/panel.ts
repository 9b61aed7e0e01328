import { LONGEST_MESSAGE } from "../sdk/web/client.ts";
import type { CallwrightClient, CallwrightError } from "../sdk/web/index.ts";
import { type Activity, followActivity } from "./activity.ts";
import { button, element, icon, labelled } from "./dom.ts";
import type { PageFacts } from "./facts.ts";
import type { Labels } from "./labels/en.ts";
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
  readonly #labels: Labels;
  readonly #transcript: Transcript;
  readonly #status = element("p", { class: "status" });
  readonly #alert = element("p", { class: "alert", role: "alert" });
  readonly #input = element("input", {
    autocomplete: "off",
    enterkeyhint: "send",
    dir: "auto",
    maxlength: `${LONGEST_MESSAGE}`,
  });
  readonly #microphone = button("round microphone", () => this.#attempt(() => this.#useMicrophone()));
  readonly #end = button("quiet end", () => this.#hangUp());
  readonly #welcome: HTMLElement;
  #shown = "";

  /** `controls` go at the end of the header. */
  constructor(client: CallwrightClient, facts: PageFacts, heading: "h1" | "h2", ...controls: HTMLElement[]) {
    this.#client = client;
    const { labels } = facts;
    this.#labels = labels;
    this.#transcript = new Transcript(client, facts, (callId, yes) => this.#answer(callId, yes));
    this.#end.append(labels.end);
    Object.assign(this.#input, { ariaLabel: labels.message, placeholder: labels.placeholder });
    const call = button("primary", () => this.#call(), icon("microphone"), labels.call);
    const hint = element("p", { class: "hint" }, labels.hint);
    for (const spoken of [call, hint, this.#microphone]) spoken.hidden = Boolean(facts.text_only);
    const invitation = facts.description || (facts.text_only ? labels.placeholder : labels.invitation);
    this.#welcome = element(
      "div",
      { class: "welcome" },
      orb(),
      element("p", { class: "invitation", dir: "auto" }, invitation),
      call,
      hint,
    );
    const names = element("div", { class: "names" }, element(heading, { dir: "auto" }, facts.title), this.#status);
    const send = labelled(element("button", { class: "round send" }, icon("send")), labels.send);
    const form = element("form", {}, this.#microphone, this.#input, send);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#attempt(() => this.#submit());
    });
    const header = element("header", {}, orb(), names, this.#end, ...controls);
    const { element: log } = this.#transcript;
    this.element = element("section", { class: "panel" }, header, this.#welcome, log, this.#alert, form);

    Object.assign(this.element, { lang: labels.language, dir: labels.isRightToLeft ? "rtl" : "ltr" });

    followActivity(client, (activity) => this.#show(activity));
    this.#show(client.state === "connected" ? "open" : client.state);
    client.on("level", ({ microphone, agent }) =>
      this.element.style.setProperty("--level", Math.sqrt(Math.max(microphone, agent)).toFixed(2)),
    );
    client.on("error", (error) => {
      if (CONSOLE_ONLY.includes(error.code)) console.error(error);
      else this.#explain(error);
    });
  }

  focus(): void {
    this.#input.focus();
  }

  /** Takes up the chat of the tab's last page, now and whenever the browser brings this one back from its cache. */
  keepChat(onResumed?: () => void): void {
    const resume = async (): Promise<void> => {
      const isResumed = await this.#client.resume();
      if (isResumed) return onResumed?.();
      if (this.#client.state !== "idle") return;
      // The chat is over, and the only rows are messages that it may never have had.
      if (this.#transcript.element.hasChildNodes()) this.#alert.textContent = this.#labels.lastMessageLost;
      this.#clear();
    };
    addEventListener("pagehide", () => this.#clear());
    addEventListener("pageshow", ({ persisted }) => persisted && resume());
    void resume();
  }

  #clear(): void {
    this.#transcript.clear();
    this.#showWelcome();
  }

  #showWelcome(): void {
    this.#welcome.hidden = this.#client.state !== "idle" || this.#transcript.element.hasChildNodes();
    this.#transcript.element.hidden = !this.#welcome.hidden;
  }

  /** The gateway's and the SDK's messages are in English. */
  #explain({ code, message }: CallwrightError): void {
    const { errors } = this.#labels;
    this.#alert.textContent = errors ? (errors[code as keyof typeof errors] ?? errors.other) : message;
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
    this.#status.textContent = this.#labels.activity[activity];
    // In a call it would be read out over the agent, and into the microphone.
    this.#status.setAttribute("aria-live", activity === "reconnecting" || !isCall ? "polite" : "off");
    this.#transcript.element.setAttribute("aria-live", isCall ? "off" : "polite");
    this.#end.hidden = state === "idle";
    this.#showWelcome();
    this.#microphone.replaceChildren(icon(isCall && muted ? "muted" : "microphone"));
    this.#microphone.classList.toggle("muted", isCall && muted);
    labelled(this.#microphone, this.#labels[isCall ? (muted ? "unmute" : "mute") : "talk"]);
  }

  #attempt(action: () => Promise<void>): void {
    this.#alert.textContent = "";
    action().catch((error: CallwrightError) => this.#explain(error));
  }

  /** The button that was pressed goes away, so the focus moves to one that stays. */
  #call(): void {
    this.#microphone.focus();
    this.#attempt(() => this.#useMicrophone());
  }

  #hangUp(): void {
    (this.#microphone.hidden ? this.#input : this.#microphone).focus();
    this.#client.end();
  }

  #answer(callId: string, yes: boolean): void {
    (this.#client.mode === "voice" ? this.#microphone : this.#input).focus();
    this.#attempt(async () => void this.#client.confirm(callId, yes, this.#labels[yes ? "yes" : "no"]));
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
    const client = this.#client;
    const starting = client.state === "idle" && client.start({ mode: "text" });
    const id = client.send(text);
    this.#input.value = "";
    try {
      await starting;
    } catch (error) {
      if (this.#input.value === "") {
        this.#input.value = text;
        this.#transcript.withdraw(id);
        this.#showWelcome();
      }
      throw error;
    }
  }
}
