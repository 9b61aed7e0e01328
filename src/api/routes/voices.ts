import * as z from "zod";
import { voiceChoiceSchema } from "../../definitions/speech.ts";
import { defineRoute } from "../route.ts";

const listVoices = defineRoute({
  method: "GET",
  url: "/api/v1/voices",
  summary: "List the voices of the operator's account with a provider, or with the default one",
  access: "read",
  query: z.object({ provider: z.string().max(100).optional() }),
  data: z.array(
    z.object({
      /** What an agent writes as `voice.name`. */
      id: z.string(),
      name: z.string(),
      language: z.string().nullable(),
      gender: z.enum(["female", "male", "neutral"]).nullable(),
      provider: z.string(),
    }),
  ),
  async handle({ gateway: { settings, egress }, query }) {
    const { accountVoices } = await import("../../providers/tts/account-voices.ts");
    return accountVoices(query.provider, settings.env, egress);
  },
});

const sampleVoice = defineRoute({
  method: "POST",
  url: "/api/v1/voices/sample",
  summary: "Have a voice say a line, as a WAV file",
  access: "admin",
  audit: false,
  contentType: "audio/wav",
  body: z.strictObject({
    voice: voiceChoiceSchema,
    text: z.string().trim().min(1).max(300).default("Hello, thanks for calling. How can I help you today?"),
    language: z.string().max(35).default("en-US"),
  }),
  data: z.unknown(),
  async handle({ gateway: { settings, egress, models, log }, body, reply }) {
    const { sampleOf } = await import("../../providers/tts/sample.ts");
    const left = new AbortController();
    reply.raw.once("close", () => left.abort());
    const options = {
      env: settings.env,
      modelDir: settings.modelDir,
      egress,
      notify: (line: string) => log.info(line),
      renderSecrets: (template: string) => models.renderSecrets(template),
    };
    return sampleOf(body, options, left.signal);
  },
});

const offersSchema = z.array(
  z.object({
    provider: z.string(),
    label: z.string(),
    is_default: z.boolean(),
    missing: z.string().nullable(),
    default_model: z.string().nullable(),
    models: z.array(z.object({ name: z.string(), is_speech_to_speech: z.boolean() })),
  }),
);

const listModels = defineRoute({
  method: "GET",
  url: "/api/v1/models",
  summary: "List the providers and current models that an agent can choose, and what each provider still needs",
  access: "read",
  data: z.object({ model: offersSchema, transcriber: offersSchema, voice: offersSchema }),
  handle: async ({ gateway }) => (await import("../model-catalogue.ts")).catalogueOf(gateway.settings.env),
});

export const choiceRoutes = [listModels, listVoices, sampleVoice];
