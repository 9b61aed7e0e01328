import type { Gateway } from "../app.ts";
import type { BoundNumber } from "../channels/phone/numbers/bound-number.ts";
import { agentForPhones } from "../channels/phone/numbers/ready-agent.ts";
import { carrierCheck } from "./accounts.ts";
import { type Check, failed, passed, runChecks, skipped, type Verdict, warned } from "./check.ts";
import { publicUrlChecks } from "./public-url.ts";

const DEADLINE_MS = 12_000;

export interface NumberReport {
  agent: Verdict;
  credentials: Verdict;
  public_url: Verdict;
  pointing: Verdict;
}

function agentCheck(gateway: Gateway, { settings }: BoundNumber): Check {
  return {
    kind: "agent",
    name: "agent",
    async run() {
      const {
        name,
        required_variables = [],
        variables,
        start_webhook,
      } = await agentForPhones(gateway, settings.assistant_id);
      const missing = required_variables.filter((each) => (variables?.[each] ?? "") === "");
      if (missing.length === 0 || start_webhook) return passed(`${name} is published, and has a model and a voice.`);
      return warned(
        `${name} can only call out, as a call that comes in lacks its required variables: ${missing.join(", ")}. Give them starting values, or add a start webhook.`,
      );
    },
  };
}

function pointingCheck({ connection, carrier: { label } }: BoundNumber): Check {
  return {
    kind: "carrier",
    name: "pointing",
    async run() {
      if (!connection?.pointing)
        return skipped(`${label} cannot be asked where it sends calls. Set it up, and ring the number to see.`);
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
  const checks = [agentCheck(gateway, number), carrierCheck(number), pointingCheck(number), ...reach];
  const verdicts = (await runChecks(checks, DEADLINE_MS)).map(({ status, message }) => ({ status, message }));
  const [agent, credentials, pointing, ...urls] = verdicts as [Verdict, Verdict, Verdict, ...Verdict[]];
  const public_url = urls.find(({ status }) => status !== "passed") ?? urls[0] ?? skipped("A trunk needs none.");
  return { agent, credentials, public_url, pointing };
}
