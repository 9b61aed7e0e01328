import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inject, onTestFinished } from "vitest";
import { query } from "./postgres-server.ts";

export const SECRET_KEY = "test-secret-key-0123456789abcdef0123456789";
export const ON_POSTGRES = process.env.TEST_STORE === "postgres";

/** The settings for an empty database, which lasts until the test ends. */
export async function newDatabase(origin = inject("postgres")) {
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await query(`${origin}/postgres`, `create database ${name}`);
  onTestFinished(() =>
    query(`${origin}/postgres`, `drop database ${name} with (force)`).then(
      () => {},
      () => {},
    ),
  );
  return { CALLWRIGHT_DATABASE_URL: `${origin}/${name}`, CALLWRIGHT_SECRET_KEY: SECRET_KEY };
}

const databases = new Map();

/** In the suite's run on PostgreSQL, each data directory stands for a database. */
export async function storeSettings(dataDir) {
  if (ON_POSTGRES && !databases.has(dataDir)) databases.set(dataDir, await newDatabase());
  return databases.get(dataDir) ?? {};
}

/** All that a gateway has stored: its files' bytes, and its rows if they are in PostgreSQL. */
export async function storedText(dataDir) {
  const files = readdirSync(dataDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const texts = files.map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"));
  const url = databases.get(dataDir)?.CALLWRIGHT_DATABASE_URL;
  if (url) texts.push((await query(url, "select schema_to_xml('public', true, true, '') as rows")).rows[0].rows);
  return texts.join("\n");
}
