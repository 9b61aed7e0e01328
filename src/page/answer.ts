import { element } from "./dom.ts";
import type * as Markdown from "./markdown.ts";

let markdown: typeof Markdown | undefined;
/** Those that were written before it had loaded. */
const shownPlain = new Set<Answer>();

/** Until it has loaded, or if it cannot be, answers are plain text. */
export function loadMarkdown(scriptUrl: string): void {
  import(new URL("markdown.js", scriptUrl).href).then(
    (loaded: typeof Markdown) => {
      markdown = loaded;
      for (const answer of shownPlain) answer.draw();
      shownPlain.clear();
    },
    (error: unknown) => console.error(error),
  );
}

/** The agent's words, as they stream. */
export class Answer {
  readonly element: HTMLElement;
  #source = "";
  #isGrowing = true;

  constructor(words: HTMLElement) {
    this.element = words;
  }

  write(piece: string): void {
    this.#source += piece;
    this.draw();
  }

  close(): void {
    this.#isGrowing = false;
    this.draw();
  }

  draw(): void {
    if (!markdown) shownPlain.add(this);
    const source = this.#source.trim() && this.#source.trimStart();
    const fresh = [
      ...element("div", {}, ...(markdown?.renderMarkdown(source, this.#isGrowing) ?? [source])).childNodes,
    ];
    const shown = [...this.element.childNodes];
    // Blocks that have not changed stay, or a tap on a link in one would be lost.
    for (const [at, node] of fresh.entries()) {
      if (!shown[at]) this.element.append(node);
      else if (!shown[at].isEqualNode(node)) shown[at].replaceWith(node);
    }
    for (const node of shown.slice(fresh.length)) node.remove();
  }
}
