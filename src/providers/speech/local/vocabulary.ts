import { readFile } from "node:fs/promises";
import { Tokenizer } from "@huggingface/tokenizers";

export interface Vocabulary {
  /** The id of a single token, such as `<|de|>` or a comma. */
  idOf(token: string): number | undefined;
  /** The tokens that write the text after a space. */
  spell(text: string): number[];
  /** Leaves control tokens out. */
  decode(ids: readonly number[]): string;
}

export async function loadVocabulary(path: string): Promise<Vocabulary> {
  const file: { added_tokens: { id: number }[]; decoder: { type: string } } = JSON.parse(await readFile(path, "utf8"));
  const tokenizer = new Tokenizer(file, {});
  const controls = new Set(file.added_tokens.map(({ id }) => id));
  // Moonshine's tokenizer adds the space by itself.
  const space = file.decoder.type === "ByteLevel" ? " " : "";
  return {
    idOf: (token) => tokenizer.token_to_id(token),
    spell: (text) => tokenizer.encode(space + text, { add_special_tokens: false }).ids,
    decode(ids) {
      const written = ids.filter((id) => !controls.has(id));
      return written.length > 0 ? tokenizer.decode(written, { clean_up_tokenization_spaces: false }).trim() : "";
    },
  };
}
