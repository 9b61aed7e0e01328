import type { Provider, ServiceKind } from "../../src/doctor/report.ts";
import { type Query, useGet } from "../api/queries.ts";
import { inWords } from "../ui/format.ts";

export const SERVICES: Record<ServiceKind, string> = { model: "Model", transcriber: "Transcriber", voice: "Voice" };

export const servicesInWords = (kinds: ServiceKind[]): string =>
  new Intl.ListFormat("en-GB").format(kinds.map((kind) => SERVICES[kind].toLowerCase()));

export const useProviders = (): Query<Provider[]> => useGet<Provider[]>("/providers");

/** Such as `squad[0].voice.fallbacks[1].name`. */
const SETTING_PATH =
  /(?<![\w/.-])(?:\w+\[\d+\]\.)*(model|transcriber|voice)(\.fallbacks\[\d+\])?\.(name|provider|model|api_key|base_url)\b(:?)/g;

/** A check's message with words for an agent's settings, and the form's labels for these providers' variables. */
export function withLabels(message: string, providers: Provider[]): string {
  const labels = new Map(providers.flatMap(({ variables }) => variables.map(({ name, label }) => [name, label])));
  const worded = message.replace(SETTING_PATH, (_, service, fallback, field, colon) =>
    colon
      ? ""
      : `the ${fallback ? "fallback " : ""}${service}'s ${inWords(field).replace(/^[A-Z][a-z]/, (start) => start.toLowerCase())}`,
  );
  return worded.replace(/\b[A-Z]+(?:_[A-Z]+)+\b/g, (name) => {
    const label = labels.get(name);
    return label ? `the ${label.replace(/^[A-Z][a-z]+\b/, (word) => word.toLowerCase())}` : name;
  });
}

/** A variable of the gateway's environment keeps its name, since that is what to change. */
export function usePlainWords(): (message: string) => string {
  const pasted = useProviders().data?.data.filter(({ source }) => source === "workspace") ?? [];
  return (message) => withLabels(message, pasted);
}
