import type { Gateway } from "../app.ts";
import { Egress } from "../egress/egress.ts";
import { invalid } from "../lib/errors.ts";
import { errorAt } from "../lib/finding.ts";
import { edited } from "../workspaces/editing.ts";
import { environmentOf, providerOf } from "../workspaces/environment.ts";
import type { StoredWorkspace } from "../workspaces/workspaces.ts";
import { runDoctor } from "./doctor.ts";
import { rememberer } from "./last-checks.ts";
import type { DoctorReport } from "./report.ts";

interface ProviderChange {
  provider: string;
  variables: Record<string, string>;
  even_if_failing: boolean;
}

/** Tries the settings before they are stored, so that a mistyped key never replaces one that callers depend on. */
export async function setProvider(
  gateway: Gateway,
  { provider, variables, even_if_failing }: ProviderChange,
): Promise<DoctorReport & { is_saved: boolean }> {
  const { host, workspace } = gateway;
  const isOwn = (name: string): boolean => providerOf(name) === provider;
  const names = Object.keys(variables);
  if (names.length === 0 || !names.every(isOwn))
    throw invalid("The provider", [errorAt("variables", "Give this provider's key, and no setting of another.")]);
  const change = (current: StoredWorkspace): StoredWorkspace => {
    const earlier = Object.keys(current.variables).filter(isOwn);
    const provider_keys = { ...Object.fromEntries(earlier.map((name) => [name, null])), ...variables };
    return edited(current, { provider_keys }, false);
  };

  const { env, policy, trusts } = environmentOf(host.settings, change(host.workspaces.get(workspace.id)));
  const egress = Object.assign(new Egress([], undefined, host.settings.env), { policy, trusts });
  const trial = { ...gateway, egress, settings: { ...gateway.settings, env } };
  const report = await runDoctor(trial, { only: provider, isServing: true, isTrial: true }).finally(() =>
    egress.close(),
  );
  const is_saved =
    even_if_failing ||
    (report.ok && report.checks.some(({ status, is_excused }) => status !== "skipped" && !is_excused));
  if (is_saved) {
    await host.workspaces.update(workspace.id, change);
    await (await rememberer(trial, report.checks))(report.checks);
  }
  return { ...report, is_saved };
}
