// A check may be billed, so its result is kept for as long as the settings that it tried stay the same.
import type { Gateway } from "../app.ts";
import { readRows } from "../store/rows.ts";
import { readSetupNotes, writeSetupNotes } from "../store/workspaces.ts";
import { providerOf } from "../workspaces/environment.ts";
import type { Check } from "./check.ts";
import type { CheckResult, LastCheck } from "./report.ts";

export interface Notes {
  /** By topic. */
  checks?: Record<string, LastCheck & { settings: string }>;
  /** These two outlast the conversations that showed them. */
  hasTested?: boolean;
  hasPhoned?: boolean;
}

/** What a check is about: its provider, or else its kind. */
export function topicOf({ kind, name }: Pick<Check, "kind" | "name">): string {
  return kind === "model" || kind === "transcriber" || kind === "voice" ? (name.split(" ")[0] ?? "") : kind;
}

export async function readNotes({ host, workspace }: Gateway): Promise<Notes> {
  return JSON.parse((await readSetupNotes(host.store.database, workspace.id)) ?? "{}");
}

export function changeNotes(gateway: Gateway, change: (notes: Notes) => Notes): Promise<unknown> {
  const { host, workspace } = gateway;
  return host.store.cluster.exclusively(`setup:${workspace.id}`, async () =>
    writeSetupNotes(host.store.database, workspace.id, JSON.stringify(change(await readNotes(gateway)))),
  );
}

async function settingsOf({ settings, store }: Gateway, topic: string): Promise<unknown> {
  if (topic === "public_url") return settings.publicUrl;
  if (topic === "sign_in") return settings.sso;
  if (topic === "carrier") return readRows(store.database, "numbers");
  return Object.entries(settings.env)
    .filter(([name]) => providerOf(name) === topic)
    .sort();
}

async function digestOf(gateway: Gateway, topic: string): Promise<string> {
  return gateway.store.keyring.digest("checked settings", JSON.stringify([await settingsOf(gateway, topic)]));
}

export async function lastCheckOf(gateway: Gateway, notes: Notes, topic: string): Promise<LastCheck | null> {
  const kept = notes.checks?.[topic];
  if (!kept || kept.settings !== (await digestOf(gateway, topic))) return null;
  return { checked_at: kept.checked_at, checks: kept.checks };
}

/** Call it before the checks run, as the settings may change meanwhile. What it returns keeps their results. */
export async function rememberer(
  gateway: Gateway,
  checks: readonly Pick<Check, "kind" | "name">[],
): Promise<(results: readonly CheckResult[]) => Promise<unknown>> {
  const topics = [...new Set(checks.map(topicOf))];
  const digests = await Promise.all(topics.map((topic) => digestOf(gateway, topic)));
  return (results) => {
    const checked_at = new Date().toISOString();
    // An agent's own check of the same service comes later in the results.
    const own = checks.flatMap(
      ({ kind, name }) => results.find((each) => each.kind === kind && each.name === name) ?? [],
    );
    const made = topics.map((topic, at) => [
      topic,
      { checked_at, settings: digests[at], checks: own.filter((result) => topicOf(result) === topic) },
    ]);
    return changeNotes(gateway, (notes) => ({ ...notes, checks: { ...notes.checks, ...Object.fromEntries(made) } }));
  };
}
