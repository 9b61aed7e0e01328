import { readFile } from "node:fs/promises";

interface TokenizerFile {
  model: { vocab: Record<string, number> };
  added_tokens: { id: number; content: string }[];
  decoder: { type: string };
}

export interface Vocabulary {
  /** The id of a control token, such as `<|de|>`. */
  controlId(name: string): number | undefined;
  /** Leaves control tokens out. */
  decode(ids: readonly number[]): string;
}

/** A byte-level vocabulary writes each of these as a character from U+0100 on. */
const UNPRINTABLE = Array.from({ length: 256 }, (_, byte) => byte).filter(
  (byte) => byte <= 0x20 || (byte >= 0x7f && byte <= 0xa0) || byte === 0xad,
);

function byteLevelBytes(piece: string): Buffer {
  return Buffer.from(Array.from(piece, (letter) => UNPRINTABLE[letter.charCodeAt(0) - 0x100] ?? letter.charCodeAt(0)));
}

function sentencePieceBytes(piece: string): Buffer {
  const hex = /^<0x(..)>$/.exec(piece)?.[1];
  return hex ? Buffer.from(hex, "hex") : Buffer.from(piece.replaceAll("▁", " "));
}

export async function loadVocabulary(path: string): Promise<Vocabulary> {
  const { model, added_tokens, decoder }: TokenizerFile = JSON.parse(await readFile(path, "utf8"));
  const pieces = new Map(Object.entries(model.vocab).map(([piece, id]) => [id, piece]));
  for (const { id } of added_tokens) pieces.delete(id);
  const bytesOf = decoder.type === "ByteLevel" ? byteLevelBytes : sentencePieceBytes;
  return {
    controlId: (name) => added_tokens.find(({ content }) => content === name)?.id,
    decode: (ids) => `${Buffer.concat(ids.map((id) => bytesOf(pieces.get(id) ?? "")))}`.trim(),
  };
}
