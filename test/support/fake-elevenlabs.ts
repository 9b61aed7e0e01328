// ElevenLabs' streaming text-to-speech and its list of voices. It speaks the audio of fake-speech-audio.ts.
import {
  answerWithSpeech,
  checkKey,
  createSpeechServer,
  type FakeSpeechOptions,
  refuseIf,
  untilTestEnds,
} from "./fake-speech-server.ts";

export interface FakeElevenLabsOptions extends FakeSpeechOptions {
  /** The account's own voices: names by id. */
  voices?: Record<string, string>;
}

const PREMADE = { "21m00Tcm4TlvDq8ikWAM": "Rachel", EXAVITQu4vr4xnSDxMaL: "Sarah", TxGEqnHWrfWFTfGW9XjX: "Josh" };

export async function createFakeElevenLabs(options: FakeElevenLabsOptions = {}) {
  const speeches = [];
  const voices = { ...PREMADE, ...options.voices };
  const errorBody = ({ status, message }) => ({
    detail: { status: status === 401 ? "invalid_api_key" : "error", message },
  });
  const fake = await createSpeechServer(options, errorBody, (request, response) => {
    const { method, path, query, body } = request;
    checkKey(request.headers["xi-api-key"], options);
    if (method === "GET" && path === "/v2/voices") {
      const found = Object.entries(voices).filter(([, name]) =>
        name.toLowerCase().includes(query.search.toLowerCase()),
      );
      return response.end(JSON.stringify({ voices: found.map(([voice_id, name]) => ({ voice_id, name })) }));
    }
    const [, voiceId] = /^\/v1\/text-to-speech\/([^/]+)(?:\/stream)?$/.exec(path) ?? [];
    refuseIf(method !== "POST" || !voiceId, 404, "Not Found");
    refuseIf(!Object.hasOwn(voices, voiceId), 404, `A voice with the voice_id ${voiceId} was not found.`);
    refuseIf(!/^(ulaw_8000|pcm_(8000|16000|22050|24000))$/.test(query.output_format), 422, "Invalid output_format.");
    refuseIf(!/[\p{L}\p{N}]/u.test(body.text ?? ""), 400, "Input text is empty.");
    refuseIf(body.language_code && !/_v2_5$/.test(body.model_id), 400, "This model does not support language_code.");
    refuseIf(body.previous_text && body.model_id === "eleven_v3", 400, "This model does not support previous_text.");
    const [codec, rate] = query.output_format.split("_");
    const format = { encoding: codec === "ulaw" ? "mulaw" : "pcm16", sampleRate: Number(rate) };
    speeches.push({ ...request, voiceId, text: body.text, format });
    return answerWithSpeech(speeches.at(-1), response, options);
  });
  const env = { ELEVENLABS_API_KEY: options.key ?? "elevenlabs-test-key", ELEVENLABS_BASE_URL: fake.url };
  return { ...fake, env, speeches };
}

export function startFakeElevenLabs(options: FakeElevenLabsOptions = {}) {
  return untilTestEnds(createFakeElevenLabs(options));
}
