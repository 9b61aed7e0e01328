import type { Gateway } from "../app.ts";
import { labelOf } from "../providers/labels.ts";
import { resolveChoices } from "../providers/llm/choice.ts";
import { LLM_VENDORS } from "../providers/llm/registry.ts";
import { STT } from "../providers/stt/registry.ts";
import { TTS } from "../providers/tts/registry.ts";
import { isOffered, isSetUp, type Vendor } from "../providers/vendor.ts";
import { providerOf } from "../workspaces/environment.ts";
import { lastCheckOf, readNotes } from "./last-checks.ts";
import type { Provider, ServiceKind } from "./report.ts";

const VENDORS: [ServiceKind, readonly Vendor[]][] = [
  ["model", LLM_VENDORS],
  ["transcriber", STT.providers],
  ["voice", TTS.providers],
];

/** Where a key and a base URL are not what sets it up. */
const VARIABLES: Record<string, Record<string, string>> = {
  google: { GEMINI_API_KEY: "API key", GOOGLE_BASE_URL: "Base URL" },
  bedrock: { BEDROCK_API_KEY: "API key", AWS_REGION: "Region", BEDROCK_BASE_URL: "Base URL" },
  azure: {
    AZURE_OPENAI_API_KEY: "OpenAI key",
    AZURE_OPENAI_ENDPOINT: "OpenAI endpoint",
    AZURE_OPENAI_DEPLOYMENT: "OpenAI deployment",
    AZURE_SPEECH_KEY: "Speech key",
    AZURE_SPEECH_REGION: "Speech region",
  },
};

/** Every hosted provider of models and speech, as this workspace has it. */
export async function providersOf(gateway: Gateway): Promise<Provider[]> {
  const { env } = gateway.settings;
  const notes = await readNotes(gateway);
  const own = Object.keys(gateway.host.workspaces.get(gateway.workspace.id).variables);
  const services = VENDORS.flatMap(([kind, vendors]) => {
    const usual = vendors.find((vendor) => isOffered(vendor, env));
    return vendors.map((vendor) => ({ kind, vendor, isDefault: vendor === usual }));
  });
  const firstOfEach = services.filter(
    ({ vendor }, at) => services.findIndex((each) => each.vendor.name === vendor.name) === at,
  );
  return Promise.all(
    firstOfEach.map(async ({ vendor: { name, keyVariable, urlVariable } }) => {
      const offered = services.filter(({ vendor }) => vendor.name === name);
      const own_variables = own.filter((variable) => providerOf(variable) === name);
      const isGiven =
        offered.some(({ vendor }) => isSetUp(vendor, env)) ||
        resolveChoices({ provider: name }, env)[0]?.kind === "hosted";
      const variables = VARIABLES[name] ?? { [keyVariable]: "API key", [urlVariable]: "Base URL" };
      return {
        name,
        label: labelOf(name),
        offers: offered.map(({ kind }) => kind),
        default_for: offered.filter(({ isDefault }) => isDefault).map(({ kind }) => kind),
        source: own_variables.length > 0 ? "workspace" : isGiven ? "gateway" : null,
        variables: Object.entries(variables).map(([name, label]) => ({ name, label })),
        own_variables,
        last_check: await lastCheckOf(gateway, notes, name),
      };
    }),
  );
}
