import type { CallwrightClient, ToolActivity } from "../sdk/web/index.ts";
import { button, element } from "./dom.ts";

const MOST_ROWS = 500;
const NEAR_END_PX = 80;

const TOOL_OUTCOMES: Record<string, string> = {
  running: "working",
  awaiting_confirmation: "needs your OK",
  succeeded: "done",
  rejected: "not done",
  cancelled: "cancelled",
  unknown: "outcome unknown",
};
const ENDINGS: Record<string, string> = {
  connection_lost: "The connection was lost.",
  caller_silent: "The call ended because nothing was heard.",
  max_duration: "The conversation reached its time limit.",
  rate_limited: "The conversation ended because it reached a limit on use. Please try again later.",
  gateway_stopped: "The conversation ended because the service stopped.",
  taken_over: "The conversation goes on in another window.",
  transcriber_failed: "The call ended because speech is not available. You can still type.",
  voice_failed: "The call ended because speech is not available. You can still type.",
};

/** What has been said and done, as it happens. */
export class Transcript {
  readonly element = element("div", { class: "log", role: "log", "aria-label": "Conversation", tabindex: "0" });
  readonly #language: string;
  readonly #tools = new Map<string, HTMLElement>();
  /** Still growing. */
  #answer: HTMLElement | undefined;
  #heard: HTMLElement | undefined;
  #choices: HTMLElement | undefined;
  #asksToConfirm = false;

  constructor(client: CallwrightClient, language: string, reply: (text: string) => void) {
    this.#language = language;
    // An alert or a phone's keyboard takes room from the end, where the latest words are.
    new ResizeObserver(() => this.#showEnd()).observe(this.element);
    client.on("text", ({ text }) => this.#follow(() => this.#write(text)));
    client.on("filler", ({ text }) => this.#add(this.#bubble("agent filler", text)));
    client.on("transcript", ({ text, final }) => this.#follow(() => this.#hear(text, final)));
    client.on("tool-started", (call) => this.#showTool(call));
    client.on("tool-finished", (call) => this.#showTool(call));
    client.on("confirmation-requested", (call) => {
      this.#showTool(call);
      this.#asksToConfirm = true;
    });
    client.on("turn-end", ({ interrupted }) => {
      if (interrupted) this.#answer?.classList.add("cut");
      this.#closeAnswer();
      // Only now, since an answer that begins before the read-back is over releases nothing.
      if (this.#asksToConfirm && !interrupted) this.#offerChoices(reply);
      this.#asksToConfirm = false;
    });
    client.on("session-end", ({ reason }) => {
      this.#hear("", true);
      this.#choices?.remove();
      for (const row of this.#tools.values()) row.classList.remove("running");
      this.#tools.clear();
      this.#add(element("p", { class: "ending" }, ENDINGS[reason] ?? "The conversation has ended."));
    });
  }

  showTyped(text: string): void {
    this.#add(this.#bubble("caller", text));
    this.#showEnd();
  }

  #showEnd(): void {
    this.element.scrollTop = this.element.scrollHeight;
  }

  /** A screen reader waits with a busy bubble until it is whole. */
  #bubble(className: string, text: string, isBusy = false): HTMLElement {
    const speaker = element("span", { class: "unseen" }, className === "caller" ? "You: " : "Assistant: ");
    const words = element("span", { dir: "auto", lang: this.#language }, text);
    return element("p", { class: `bubble ${className}`, "aria-busy": `${isBusy}` }, speaker, words);
  }

  #write(text: string): void {
    if (this.#answer) this.#answer.lastElementChild?.append(text);
    else if (text.trim()) this.#answer = this.#add(this.#bubble("agent", text.trimStart(), true));
  }

  #hear(text: string, isFinal: boolean): void {
    // It is not given to #add: words that turn out to be an "mm-hm" must not split the answer.
    this.#heard ??= this.element.appendChild(this.#bubble("caller", "", true));
    this.#heard.lastElementChild?.replaceChildren(text);
    if (!isFinal) return;
    this.#heard.setAttribute("aria-busy", "false");
    if (text) this.#choices?.remove();
    else this.#heard.remove();
    this.#heard = undefined;
  }

  #showTool({ id, name, status }: ToolActivity): void {
    const row = this.#tools.get(id) ?? this.#add(element("p"));
    const words = name.replace(/_+|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
    row.className = `tool ${status in TOOL_OUTCOMES ? status : "failed"}`;
    row.replaceChildren(
      element("span", { class: "tool-name" }, words.trim()),
      ` · ${TOOL_OUTCOMES[status] ?? "failed"}`,
    );
    if (status === "running" || status === "awaiting_confirmation") this.#tools.set(id, row);
    else this.#tools.delete(id);
  }

  #offerChoices(reply: (text: string) => void): void {
    const choices = ["Yes", "No"].map((word) => button("quiet", () => reply(word), word));
    this.#choices = this.#add(element("div", { class: "choices", role: "group", "aria-label": "Confirm" }, ...choices));
  }

  #add(row: HTMLElement): HTMLElement {
    this.#closeAnswer();
    this.#choices?.remove();
    if (this.element.childElementCount >= MOST_ROWS) this.element.firstElementChild?.remove();
    this.#follow(() => this.element.append(row));
    return row;
  }

  #closeAnswer(): void {
    this.#answer?.setAttribute("aria-busy", "false");
    this.#answer = undefined;
  }

  /** Keeps the end in view, unless the visitor has scrolled back. */
  #follow(change: () => void): void {
    const log = this.element;
    const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_END_PX;
    change();
    if (wasAtEnd) this.#showEnd();
  }
}
