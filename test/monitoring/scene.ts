import { API_KEY } from "../support/client.ts";

/** The model calls whichever tool the caller names, with the JSON that follows. */
export function obedient({ messages }) {
  const { role, content } = messages.at(-1);
  const [, name, given] = /^(\w+) ?(.*)$/.exec(content) ?? [];
  return role === "user" && name ? { toolCall: { name, arguments: given || "{}" } } : { text: "Done." };
}

/** Each sample's value, by its name and labels as written. */
export async function scrape({ url }, key = API_KEY) {
  const text = await (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${key}` } })).text();
  const lines = text.split("\n").filter((line) => line && !line.startsWith("#"));
  return Object.fromEntries(lines.map((line) => line.split(/ (?=\S+$)/)).map(([name, value]) => [name, Number(value)]));
}
