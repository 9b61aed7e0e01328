import { isJsonObject } from "../lib/json.ts";
import { yieldIfDue } from "../lib/yield.ts";

const LONG_LIST = 50;
/** The envelope, its data, and a list in that. */
const DEEPEST_LIST = 2;
const PIECE_CHARACTERS = 64 * 1024;

export function holdsLongList(value: unknown, depth: number = DEEPEST_LIST): boolean {
  if (Array.isArray(value)) return value.length >= LONG_LIST;
  return depth > 0 && isJsonObject(value) && Object.values(value).some((inner) => holdsLongList(inner, depth - 1));
}

/** As `JSON.stringify`, in UTF-8. A record or a report can be megabytes long, so live calls run between its items. */
export async function encodeYielding(envelope: object): Promise<Buffer> {
  const pieces: Buffer[] = [];
  let text = "";
  for (const part of partsOf(envelope, DEEPEST_LIST)) {
    text += part;
    if (text.length < PIECE_CHARACTERS) continue;
    pieces.push(Buffer.from(text));
    text = "";
    await yieldIfDue();
  }
  return Buffer.concat([...pieces, Buffer.from(text)]);
}

function* partsOf(value: unknown, depth: number): Generator<string> {
  if (!holdsLongList(value, depth)) yield JSON.stringify(value);
  else if (Array.isArray(value)) {
    for (const [index, item] of [...value].entries()) yield `${index ? "," : "["}${JSON.stringify(item ?? null)}`;
    yield "]";
  } else {
    const fields = Object.entries(Object(value)).filter(([, inner]) => inner !== undefined);
    for (const [index, [name, inner]] of fields.entries()) {
      yield `${index ? "," : "{"}${JSON.stringify(name)}:`;
      yield* partsOf(inner, depth - 1);
    }
    yield "}";
  }
}
