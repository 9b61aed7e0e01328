import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const paths = ["chromium", "chromium-browser"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = paths.find((path) => existsSync(path));
  if (!found) throw new Error("The browser tests need chromium on PATH.");
  return found;
}
