import type { CallwrightClient, Message, ToolActivity } from "../sdk/web/index.ts";
import { Answer } from "./answer.ts";
import { button, element } from "./dom.ts";
import type { PageFacts } from "./facts.ts";
import type { Labels } from "./labels/en.ts";

const MOST_ROWS = 500;
const NEAR_END_PX = 80;
/** The next question's buttons come where the last one's were, so they wait until a double tap is over. */
const DOUBLE_TAP_MS = 600;

type OnAnswer = (callId: string, yes: boolean) => void;

/** What has been said and done, as it happens. */
export class Transcript {
  readonly element: HTMLElement;
  readonly #language: string;
  readonly #labels: Labels;
  readonly #onAnswer: OnAnswer;
  /** Calls that have not finished. */
  readonly #tools = new Map<string, { row: HTMLElement; call: ToolActivity }>();
  /** Messages on their way. They stay below all else until they have arrived, as the agent has not had them. */
  readonly #sending = new Map<string, HTMLElement>();
  /** Still growing. */
  #answer: Answer | undefined;
  #heard: HTMLElement | undefined;
  /** The call whose confirmation has been asked for, and not answered. */
  #asked: string | undefined;
  #choices: HTMLElement | undefined;
  #offer: ReturnType<typeof setTimeout> | undefined;
  #answeredAt = Number.NEGATIVE_INFINITY;

  constructor(client: CallwrightClient, { language, labels }: PageFacts, onAnswer: OnAnswer) {
    this.element = element("div", { class: "log", role: "log", "aria-label": labels.conversation, tabindex: "0" });
    this.#language = language;
    this.#labels = labels;
    this.#onAnswer = onAnswer;
    // An alert or a phone's keyboard takes room from the end, where the latest words are.
    new ResizeObserver(() => this.#showEnd()).observe(this.element);
    client.on("message", (message) => this.#showMessage(message));
    client.on("state", ({ state }) => {
      for (const row of this.#sending.values())
        this.#note(row, labels.delivery[state === "reconnecting" ? "waiting" : "sending"]);
    });
    client.on("text", ({ text }) => this.#follow(() => this.#write(text)));
    client.on("filler", ({ text }) => this.#add(this.#bubble("agent filler", text)));
    client.on("transcript", ({ text, final }) => this.#follow(() => this.#hear(text, final)));
    client.on("tool-started", (call) => this.#showTool(call));
    client.on("tool-finished", (call) => this.#showTool(call));
    client.on("confirmation-requested", (call) => {
      this.#showTool(call);
      this.#withdrawChoices();
      this.#asked = call.id;
    });
    client.on("turn-end", ({ interrupted }) => {
      const bubble = this.#answer?.element.parentElement;
      if (interrupted && bubble) this.#note(bubble, labels.interrupted);
      this.#closeAnswer();
      // Only now, since an answer that begins before the read-back is over releases nothing.
      if (!interrupted) this.#offerChoices();
    });
    client.on("session-end", ({ reason }) => {
      if (reason === "erased") this.clear();
      this.#hear("", true);
      // They go on in the other window, and this one will not learn how they end.
      if (reason === "taken_over") {
        for (const { row } of this.#tools.values()) row.remove();
        this.#tools.clear();
        this.#asked = undefined;
      }
      for (const { call } of [...this.#tools.values()])
        this.#showTool({ ...call, status: call.id === this.#asked ? "cancelled" : "unknown" });
      const { endings } = labels;
      const cause = (reason === "transcriber_failed" ? "voice_failed" : reason) as keyof typeof endings;
      this.#add(element("p", { class: "ending" }, endings[cause] ?? endings.other));
    });
  }

  /** Takes back a message that has gone nowhere. */
  withdraw(messageId: string): void {
    this.element.querySelector(`[data-message="${messageId}"]`)?.remove();
  }

  clear(): void {
    this.#withdrawChoices();
    this.#answer = this.#heard = this.#asked = undefined;
    this.#tools.clear();
    this.#sending.clear();
    this.element.replaceChildren();
  }

  #showEnd(): void {
    this.element.scrollTop = this.element.scrollHeight;
  }

  /** A screen reader waits with a busy bubble until it is whole. */
  #bubble(className: string, text: string, isBusy = false): HTMLElement {
    const speaker = element(
      "span",
      { class: "unseen" },
      `${this.#labels[className === "caller" ? "you" : "assistant"]}: `,
    );
    const words = element("div", { class: "words", dir: "auto", lang: this.#language }, text);
    return element("div", { class: `bubble ${className}`, "aria-busy": `${isBusy}` }, speaker, words);
  }

  /** Replaces the remark under a bubble's words. */
  #note(bubble: HTMLElement, remark: string | undefined): void {
    bubble.querySelector("small")?.remove();
    if (remark) this.#follow(() => bubble.append(element("small", {}, remark)));
  }

  #showMessage({ id, text, status }: Message): void {
    const row = this.#sending.get(id) ?? this.#bubble("caller", text);
    this.#sending.delete(id);
    row.dataset.message = id;
    row.ariaBusy = `${status === "sending"}`;
    row.classList.toggle("undelivered", status === "failed" || status === "unknown");
    const isWaiting = status === "sending" && this.element.closest("[data-activity=reconnecting]");
    this.#note(row, status === "delivered" ? undefined : this.#labels.delivery[isWaiting ? "waiting" : status]);
    if (status === "sending") {
      this.#withdrawChoices();
      this.#sending.set(id, this.element.appendChild(row));
      this.#showEnd();
    } else if (status === "delivered") {
      this.#asked = undefined;
      this.#add(row);
    } else {
      this.#insert(row);
      // Only a message that surely did not arrive leaves the question open.
      if (status === "unknown") this.#asked = undefined;
      else if (!this.#answer) this.#offerChoices();
    }
  }

  #write(text: string): void {
    if (!this.#answer && text.trim())
      this.#answer = new Answer(this.#add(this.#bubble("agent", "", true)).lastElementChild as HTMLElement);
    this.#answer?.write(text);
  }

  #hear(text: string, isFinal: boolean): void {
    // It is not given to #add: words that turn out to be an "mm-hm" must not split the answer.
    this.#heard ??= this.#insert(this.#bubble("caller", "", true));
    this.#heard.lastElementChild?.replaceChildren(text);
    if (!isFinal) return;
    this.#heard.ariaBusy = "false";
    if (text) {
      this.#asked = undefined;
      this.#withdrawChoices();
    } else this.#heard.remove();
    this.#heard = undefined;
  }

  #showTool(call: ToolActivity): void {
    const { id, name, status } = call;
    const { tools } = this.#labels;
    const row = this.#tools.get(id)?.row ?? this.#add(element("p"));
    const words = name.replace(/_+|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
    const outcome = (status in tools ? status : "failed") as keyof typeof tools;
    row.className = `tool ${outcome}`;
    row.replaceChildren(element("bdi", {}, words.trim()), ` · ${tools[outcome]}`);
    if (status === "running" || status === "awaiting_confirmation") this.#tools.set(id, { row, call });
    else this.#tools.delete(id);
    if (id !== this.#asked || status === "awaiting_confirmation") return;
    this.#asked = undefined;
    this.#withdrawChoices();
  }

  #offerChoices(): void {
    const callId = this.#asked;
    this.#withdrawChoices();
    if (callId === undefined || this.#sending.size > 0) return;
    const { yes, no, confirm } = this.#labels;
    const choice = (word: string, isYes: boolean): HTMLElement =>
      button(
        "quiet",
        () => {
          if (!choices.isConnected) return;
          this.#answeredAt = performance.now();
          this.#onAnswer(callId, isYes);
        },
        word,
      );
    const choices = element(
      "div",
      { class: "choices", role: "group", "aria-label": confirm },
      choice(yes, true),
      choice(no, false),
    );
    this.#choices = choices;
    this.#offer = setTimeout(
      () => this.#insert(choices),
      Math.max(0, this.#answeredAt + DOUBLE_TAP_MS - performance.now()),
    );
  }

  #withdrawChoices(): void {
    clearTimeout(this.#offer);
    this.#choices?.remove();
  }

  #add(row: HTMLElement): HTMLElement {
    this.#closeAnswer();
    this.#withdrawChoices();
    if (this.element.childElementCount >= MOST_ROWS) this.element.firstElementChild?.remove();
    return this.#insert(row);
  }

  #insert(row: HTMLElement): HTMLElement {
    const [firstSending = null] = this.#sending.values();
    this.#follow(() => this.element.insertBefore(row, firstSending));
    return row;
  }

  #closeAnswer(): void {
    const answer = this.#answer;
    this.#answer = undefined;
    answer?.element.parentElement?.setAttribute("aria-busy", "false");
    if (answer) this.#follow(() => answer.close());
  }

  /** Keeps the end in view, unless the visitor has scrolled back. */
  #follow(change: () => void): void {
    const log = this.element;
    const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_END_PX;
    change();
    if (wasAtEnd) this.#showEnd();
  }
}
