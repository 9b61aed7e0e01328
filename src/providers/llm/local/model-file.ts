import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { cachePathOf, fetchFromHub, type HubFile, type HubOptions, HubRefusal, writeToCache } from "../../model-hub.ts";
import { DEFAULT_MODELS } from "./default-models.ts";
import { convertToGguf, DESCRIPTION_FILES, readDescription, WEIGHTS_FILE } from "./safetensors.ts";

const CONVERTED_FILE = "converted-q8_0.gguf";
// No part begins with a dot, so a reference cannot climb out of the cache.
const HUB_REFERENCE = /^(\w[\w.-]*\/\w[\w.-]*)(?:\/((?:\w[\w.-]*\/)*\w[\w.-]*\.gguf))?$/;

export interface ModelFile {
  name: string;
  path: string;
}

interface Options extends HubOptions {
  notify: (line: string) => void;
}

export function cachedDefault(cacheDir: string): string | undefined {
  return DEFAULT_MODELS.find((name) => existsSync(cachePathOf(hubFileOf(name), cacheDir)));
}

export async function obtainModelFile(reference: string | undefined, options: Options): Promise<ModelFile> {
  if (reference) return existsSync(reference) ? fromDisk(resolve(reference), options) : fromHub(reference, options);
  const cached = cachedDefault(options.cacheDir);
  if (cached) return fromHub(cached, options);
  options.notify(`Fetching a local language model into ${options.cacheDir}. This happens once.`);
  for (const name of DEFAULT_MODELS) {
    try {
      return await fromHub(name, options);
    } catch (error) {
      if (!(error instanceof HubRefusal)) throw error;
      options.notify(`Skipping ${hubFileOf(name).repository}: ${error.message}.`);
    }
  }
  throw new Error("the model hub refused each of the default models");
}

function hubFileOf(reference: string): HubFile {
  const [, repository, path = CONVERTED_FILE] = HUB_REFERENCE.exec(reference) ?? [];
  if (repository) return { repository, path };
  throw new Error("it is not a file, a folder or a hub reference such as owner/repository/file.gguf");
}

async function fromHub(reference: string, options: Options): Promise<ModelFile> {
  const file = hubFileOf(reference);
  const { repository } = file;
  if (file.path !== CONVERTED_FILE) return { name: repository, path: await fetchFromHub(file, options) };
  const path = cachePathOf(file, options.cacheDir);
  if (!existsSync(path)) {
    const folder = join(options.cacheDir, repository);
    for (const description of DESCRIPTION_FILES) await fetchFromHub({ repository, path: description }, options);
    // Refuses a model of another kind before gigabytes are fetched.
    await readDescription(folder);
    const weights = await fetchFromHub({ repository, path: WEIGHTS_FILE }, options);
    await convert(folder, path, options);
    await rm(weights, { force: true });
  }
  return { name: repository, path };
}

async function fromDisk(source: string, options: Options): Promise<ModelFile> {
  const name = basename(source);
  if ((await stat(source)).isFile()) return { name, path: source };
  const files = await readdir(source);
  const [gguf, another] = files.filter((file) => file.endsWith(".gguf"));
  if (another) throw new Error("the folder holds several GGUF files, so name one of them");
  if (gguf) return { name, path: join(source, gguf) };
  if (!files.includes(WEIGHTS_FILE)) throw new Error(`the folder holds neither a GGUF file nor ${WEIGHTS_FILE}`);
  const { size, mtimeMs } = await stat(join(source, WEIGHTS_FILE));
  const version = createHash("sha256").update(`${source} ${size} ${mtimeMs}`).digest("hex").slice(0, 16);
  const path = join(options.cacheDir, `${name}-${version}.gguf`);
  await convert(source, path, options);
  return { name, path };
}

async function convert(folder: string, target: string, options: Options): Promise<void> {
  if (existsSync(target)) return;
  await writeToCache(target, { label: "Converting to 8-bit weights", ...(await convertToGguf(folder)) }, options);
}
