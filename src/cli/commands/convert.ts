import { readFile, writeFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { modelSupportFindings } from "../../agents/deployment.ts";
import { importReport } from "../../agents/import-report.ts";
import { type InspectedAgent, inspectAgent } from "../../agents/inspect-agent.ts";
import { nativeYaml } from "../../agents/native-yaml.ts";
import { voiceFindings } from "../../agents/voice-findings.ts";
import type { SecretValues } from "../../definitions/secrets/inline-secrets.ts";
import { KEYPAD_SECRET_PREFIX, secretNamesIn } from "../../definitions/secrets/secret-reference.ts";
import { GatewayError, messageOf } from "../../lib/errors.ts";
import { errorsIn, type Finding, hasErrors } from "../../lib/finding.ts";
import { expandSourceUrl } from "../../platforms/formats.ts";
import { modelFindings } from "../../providers/llm/language-model.ts";
import { credentialVariable } from "../../secrets/vault.ts";
import { type AgentSource, isUrl, openAgentSource, unusable } from "../agent-source.ts";
import { inspectOffline } from "../inspect-offline.ts";
import { ALLOW_OPTION, LOCAL_GATEWAY, notify, settingsFor } from "../options.ts";
import { printable } from "../printable.ts";
import { UsageError } from "../usage-error.ts";

/** Prints the native file, and the import report on standard error. */
export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    options: { ...ALLOW_OPTION, secrets: { type: "string" } },
    allowPositionals: true,
  });
  const source = await openExports(positionals);
  if (source.document === undefined) throw unusable(source, source.findings);
  const settings = settingsFor(positionals, values.allow);
  // A file that names a URL as its source goes on naming it.
  const inspected = await (isUrl(source.origin)
    ? inspectOffline(source.document, settings)
    : inspectAgent(expandSourceUrl(source.document)));
  const { assistant: draft, definition, secrets, locate } = inspected;
  if (!draft) throw unusable(source, errorsIn(inspected.findings));

  if (values.secrets !== undefined) await writeSecrets(values.secrets, secrets);
  const gatewayUrl = settings.env.CALLWRIGHT_PUBLIC_URL?.replace(/\/+$/, "") || LOCAL_GATEWAY;
  process.stdout.write(`# yaml-language-server: $schema=${gatewayUrl}/assistant.schema.json\n${nativeYaml(draft)}`);

  const services = [
    ...modelFindings(definition?.model, settings.env),
    ...modelSupportFindings(definition, settings.env),
    ...(await voiceFindings(definition, settings.env)),
  ];
  const lacking = [...servingNotes(source), ...services.map(locate), ...credentialsToSet(inspected, values.secrets)];
  const { carried_over, changed, to_supply } = importReport(inspected, lacking);
  const rest = inspected.findings.filter((finding) => !changed.includes(finding) && !to_supply.includes(finding));
  const sections = {
    [`Carried over from ${inspected.dialect}`]: carried_over.map(printable),
    Changed: [...source.findings, ...changed].map(source.describe),
    "Still to supply": to_supply.map(source.describe),
    "To look at": rest.filter(({ level }) => level !== "info").map(source.describe),
  };
  for (const [title, lines] of Object.entries(sections))
    if (lines.length > 0) notify([`${title}:`, ...lines].join("\n  "));
  return hasErrors(inspected.findings) ? 1 : 0;
}

/** Several files are read as one list, and each finding is placed in its own file. */
async function openExports(names: readonly string[]): Promise<AgentSource> {
  const sources = await Promise.all(names.map(openAgentSource));
  const [first] = sources;
  if (!first) throw new UsageError("Name an agent: a file or a URL.");
  const alone = sources.length === 1 ? first : sources.find(({ document }) => document === undefined);
  return (
    alone ?? {
      ...first,
      document: sources.map(({ document }) => document ?? null),
      describe(finding) {
        const [, index = 0, path = finding.path] = /^\[(\d+)\]\.?(.*)$/s.exec(finding.path) ?? [];
        return (sources[Number(index)] ?? first).describe({ ...finding, path });
      },
    }
  );
}

const toSupply = (message: string): Finding => ({ level: "warning", path: "", message });

function servingNotes({ serve, origin }: AgentSource): Finding[] {
  if (serve)
    return [toSupply("A module's tools are code. Serve the module, and put its address in each tool's config.url.")];
  return isUrl(origin)
    ? [
        toSupply(
          "This is what the URL served just now. If it holds tokens for one call, they will expire: serve the URL itself instead.",
        ),
      ]
    : [];
}

function credentialsToSet({ assistant, secrets }: InspectedAgent, savedIn: string | undefined): Finding[] {
  const names = secretNamesIn(assistant).filter(
    (name) => !name.startsWith(KEYPAD_SECRET_PREFIX) && !process.env[credentialVariable(name)],
  );
  return names.map((name) => {
    const whence = !Object.hasOwn(secrets, name)
      ? "Its value is not in the file."
      : savedIn === undefined
        ? "Its value was left out; --secrets FILE saves it."
        : `Its value is in ${savedIn}.`;
    return toSupply(`Set ${credentialVariable(name)}, or add the credential "${name}". ${whence}`);
  });
}

/** For a shell to source. Only its owner may read it, and no file is overwritten. */
async function writeSecrets(path: string, secrets: SecretValues): Promise<void> {
  const lines = Object.entries(secrets).map(
    ([name, value]) => `export ${credentialVariable(name)}='${value.replaceAll("'", "'\\''")}'\n`,
  );
  const text = lines.join("");
  if ((await readFile(path, "utf8").catch(() => undefined)) === text) return;
  await writeFile(path, text, { flag: "wx", mode: 0o600 }).catch((cause: unknown) => {
    throw new GatewayError("bad_setting", {
      problem: `Nothing was converted, since the secrets could not be saved. ${messageOf(cause)}.`,
      fix: "Name a new file, in a folder that exists, or delete the old one.",
      cause,
    });
  });
}
