import type { Waiting } from "./outbox.ts";

/** All that is needed to go on in another page. What was said stays with the gateway, so erasing it there is enough. */
export interface KeptSession {
  url: string;
  seen: number;
  graceMs: number | undefined;
  waiting: readonly Waiting[];
}

/** A value that lasts as long as the tab, and that no other tab sees. Where storage is forbidden, nothing is kept. */
export function tabValue<Value>(name: string): { read(): Value | undefined; write(value: Value | undefined): void } {
  const key = `callwright:${name}`;
  return {
    read() {
      try {
        return JSON.parse(sessionStorage.getItem(key) ?? "");
      } catch {
        return undefined;
      }
    },
    write(value) {
      try {
        // First, so that a full storage is left with nothing rather than with something stale.
        sessionStorage.removeItem(key);
        if (value) sessionStorage.setItem(key, JSON.stringify(value));
      } catch {}
    },
  };
}
