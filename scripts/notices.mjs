import { readdirSync, readFileSync, writeFileSync } from "node:fs";

/** Writes, beside a bundle, the licences of the libraries that it holds. */
export function writeNotices({ inputs }, folder) {
  const libraries = Object.keys(inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const notices = [...new Set(libraries)].sort().map((library) => {
    const { name, version, license } = JSON.parse(readFileSync(`${library}/package.json`, "utf8"));
    const files = readdirSync(library).filter((file) => /^(?:licen[cs]e|notice)(?:[.-]|$)/i.test(file));
    return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(`${library}/${file}`, "utf8"))];
  });
  writeFileSync(`${folder}/NOTICES.txt`, notices.map((parts) => parts.join("\n\n")).join("\n\n----\n\n"));
}
