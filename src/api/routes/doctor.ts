import * as z from "zod";
import { proofOf } from "../../doctor/proof.ts";
import { providerSchema, reportSchema, setupSchema } from "../../doctor/report.ts";
import { defineRoute } from "../route.ts";

const run = defineRoute({
  method: "POST",
  url: "/api/v1/doctor",
  summary: "Try each model, transcriber, voice, carrier and connection, and the public URL",
  access: "admin",
  audit: { action: "doctor.run", when: ({ body }) => body.only !== "public_url" },
  body: z.strictObject({
    assistant_id: z.string().min(1).max(200).nullish(),
    only: z
      .string()
      .min(1)
      .max(100)
      .optional()
      .describe("Without an assistant: a provider's name, carrier, public_url or sign_in."),
  }),
  data: reportSchema,
  async handle({ gateway, body: { assistant_id: id, only } }) {
    const { runDoctor } = await import("../../doctor/doctor.ts");
    if (!id) return runDoctor(gateway, { only, isServing: true });
    const { definition } = (await gateway.versions.published(id)).runnable.compiled.agent;
    return runDoctor(gateway, { agent: { id, definition, secrets: {} }, isServing: true });
  },
});

const setup = defineRoute({
  method: "GET",
  url: "/api/v1/setup",
  summary: "The steps from no keys to a first phone call, and how each stands. It asks no provider",
  access: "admin",
  data: setupSchema,
  handle: async ({ gateway }) => (await import("../../doctor/setup.ts")).setupOf(gateway),
});

const providers = defineRoute({
  method: "GET",
  url: "/api/v1/providers",
  summary: "List the providers of models and speech, whether each is set up, and its last check. It asks none of them",
  access: "read",
  data: z.array(providerSchema),
  handle: async ({ gateway }) => (await import("../../doctor/providers.ts")).providersOf(gateway),
});

const setProvider = defineRoute({
  method: "POST",
  url: "/api/v1/providers",
  summary: "Try a provider's key and, unless it fails, put it in place of the one that this workspace has",
  access: "admin",
  role: "owner",
  audit: { action: "provider.set", details: ({ is_saved }, { body }) => ({ provider: body.provider, is_saved }) },
  body: z.strictObject({
    provider: z.string().max(100),
    variables: z.record(z.string(), z.string()).describe("Such as OPENAI_API_KEY. They are never shown."),
    even_if_failing: z.boolean().default(false),
  }),
  data: reportSchema.extend({ is_saved: z.boolean() }),
  handle: async ({ gateway, body }) => (await import("../../doctor/provider-trial.ts")).setProvider(gateway, body),
});

const proof = defineRoute({
  method: "GET",
  url: "/doctor/:nonce",
  summary: "Show the doctor that an address leads to this gateway. A WebSocket gets the same proof",
  access: "public",
  data: z.object({ proof: z.string() }),
  handle: async ({ gateway, params }) => ({ proof: proofOf(gateway.host.store, params.nonce ?? "") }),
});

export const doctorRoutes = [run, setup, providers, setProvider, proof];
