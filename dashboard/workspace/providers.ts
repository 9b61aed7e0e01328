import type { Provider, ServiceKind } from "../../src/doctor/report.ts";
import { type Query, useGet } from "../api/queries.ts";

export const SERVICES: Record<ServiceKind, string> = { model: "Model", transcriber: "Transcriber", voice: "Voice" };

export const servicesInWords = (kinds: ServiceKind[]): string =>
  new Intl.ListFormat("en-GB").format(kinds.map((kind) => SERVICES[kind].toLowerCase()));

export const useProviders = (): Query<Provider[]> => useGet<Provider[]>("/providers");

/** A check's message with the form's labels in place of these providers' variables. */
export function withLabels(message: string, providers: Provider[]): string {
  const labels = new Map(providers.flatMap(({ variables }) => variables.map(({ name, label }) => [name, label])));
  return message.replace(/\b[A-Z]+(?:_[A-Z]+)+\b/g, (name) => {
    const label = labels.get(name);
    return label ? `the ${label.replace(/^[A-Z][a-z]+\b/, (word) => word.toLowerCase())}` : name;
  });
}

/** A variable of the gateway's environment keeps its name, since that is what to change. */
export function usePlainWords(): (message: string) => string {
  const pasted = useProviders().data?.data.filter(({ source }) => source === "workspace") ?? [];
  return (message) => withLabels(message, pasted);
}
