import { createHash, randomInt } from "node:crypto";
import type { Caller } from "../../definitions/caller.ts";
import { internationalNumber } from "../../definitions/dial-target.ts";
import type { Split } from "../../store/experiments.ts";

/** Basis points in the whole. */
export const WHOLE_SHARE = 10_000;

/**
 * Each known caller has a fixed place in an experiment, the same on every node, and the candidate takes the places below
 * its share. Raising the share therefore moves nobody back. Another experiment draws the places anew.
 */
export function goesToCandidate({ id, basis_points }: Split, { number, identifier }: Caller): boolean {
  // WhatsApp gives a number without its plus.
  const known = (number ?? internationalNumber(identifier ?? "") ?? identifier)?.replace(/^\+/, "");
  if (!known) return randomInt(WHOLE_SHARE) < basis_points;
  return createHash("sha256").update(`${id} ${known}`).digest().readUIntBE(0, 6) % WHOLE_SHARE < basis_points;
}
