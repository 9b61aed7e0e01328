import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readSettings } from "../../src/settings.ts";

const LONGEST_CALL_SECONDS = 3600;

test("by default, calls have no deadline at a stop", () => {
  expect(readSettings({}).drainMs).toBe(Number.POSITIVE_INFINITY);
});

test.each(["compose.yaml", "deploy/kubernetes.yaml", "deploy/callwright.service"])(
  "%s outwaits the longest call, and leaves time for a goodbye",
  (file) => {
    const text = readFileSync(file, "utf8").replace(/^\s*#.*/gm, "");
    const drain = Number(/CALLWRIGHT_DRAIN_SECONDS\D+(\d+)/.exec(text)[1]);
    const kills = [...text.matchAll(/(?:stop_grace_period|GracePeriodSeconds|TimeoutStopSec)\D+(\d+)/g)];

    expect(drain).toBeGreaterThan(LONGEST_CALL_SECONDS);
    expect(new Set(kills.map(([, seconds]) => seconds - drain))).toEqual(new Set([60]));
  },
);
