import type { Gateway } from "../app.ts";
import type { BoundNumber } from "../channels/phone/numbers/bound-number.ts";
import { carrierCheck } from "./accounts.ts";
import { type Check, failed, passed, runChecks, skipped, type Verdict } from "./check.ts";
import { publicUrlChecks } from "./public-url.ts";

const DEADLINE_MS = 12_000;

export interface NumberReport {
  credentials: Verdict;
  public_url: Verdict;
  pointing: Verdict;
}

function pointingCheck({ connection, carrier: { label } }: BoundNumber): Check {
  return {
    kind: "carrier",
    name: "pointing",
    async run() {
      if (!connection?.pointing) return skipped(`${label} is not asked where it sends calls. Ring the number to see.`);
      const target = await connection.pointing.read();
      if (target === connection.urls().answer_url) return passed(`${label} sends its calls here.`);
      if (!target) return failed(`${label} sends its calls nowhere yet.`);
      // The rest of another service's URL may be a secret.
      return failed(`${label} sends its calls to ${URL.canParse(target) ? new URL(target).host : target}.`);
    },
  };
}

/** What stands between a caller and one number's agent. It changes nothing, and rings nobody. */
export async function checkNumber(gateway: Gateway, number: BoundNumber): Promise<NumberReport> {
  const reach = number.carrier.usesWebhooks ? publicUrlChecks(gateway, true, true) : [];
  const results = await runChecks([carrierCheck(number), pointingCheck(number), ...reach], DEADLINE_MS);
  const [credentials, pointing, ...urls] = results.map(({ status, message }): Verdict => ({ status, message }));
  const unneeded = skipped("A trunk needs none.");
  const public_url = urls.find(({ status }) => status !== "passed") ?? urls[0] ?? unneeded;
  return { credentials: credentials as Verdict, public_url, pointing: pointing as Verdict };
}
