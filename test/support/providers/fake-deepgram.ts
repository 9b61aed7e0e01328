// Deepgram's /v1/listen, /v2/listen and /v1/speak. It understands, and speaks, the audio of fake-speech-audio.ts.
import { randomUUID } from "node:crypto";
import { WebSocketServer } from "ws";
import { wavHeader } from "../../../src/voice/audio/wav.ts";
import { ListenConnection, type ListenScript } from "./fake-deepgram-listen.ts";
import {
  answerWithSpeech,
  checkKey,
  createSpeechServer,
  describeRequest,
  type FakeSpeechOptions,
  Refusal,
  refuseIf,
  sendJson,
  untilTestEnds,
} from "./fake-speech-server.ts";

export interface FakeDeepgramOptions extends FakeSpeechOptions, ListenScript {
  /** Runs before each transcriber's handshake is answered, and may hold it, or return a status to refuse it. */
  onConnect?: (request) => unknown;
  /** Serves /v1/speak as a socket, for the benchmark's peers. */
  onSpeakSocket?: (socket, format) => void;
}

const LANGUAGE = /^([a-z]{2}|multi|en-(US|AU|GB|IN|NZ)|es-419|fr-CA|de-CH|nl-BE|pt-(BR|PT)|zh-(CN|TW|HK))$/;
const FLUX_PARAMETER =
  /^(model|encoding|sample_rate|(eager_)?eot_threshold|eot_timeout_ms|keyterm|language_hint|tag|mip_opt_out)$/;
const VOICE = /^aura-(2-)?(agathe|andromeda|apollo|asteria|celeste|helena|luna|orion|thalia|viktoria|zeus)-[a-z]{2}$/;
const NO_SUCH_MODEL = "No such model/language/tier combination found.";

function formatOf({ encoding, sample_rate }, defaultRate?: number) {
  refuseIf(encoding !== "linear16" && encoding !== "mulaw", 400, `The fake has no encoding ${encoding}.`);
  const sampleRate = Number(sample_rate ?? (defaultRate && encoding === "mulaw" ? 8000 : defaultRate));
  refuseIf(!sampleRate, 400, "sample_rate is required with encoding.");
  return { encoding: encoding === "mulaw" ? "mulaw" : "pcm16", sampleRate };
}

function isOutside(value: string | undefined, lowest: number, highest: number): boolean {
  return value !== undefined && !(Number(value) >= lowest && Number(value) <= highest);
}

function checkListen({ path, query, params }): void {
  const { model = "base" } = query;
  refuseIf(params.getAll("keyterm").join(" ").length > 2000, 400, "Keyterm limit exceeded (500 tokens).");
  if (path === "/v2/listen") {
    refuseIf(!/^flux-general-(en|multi)$/.test(model), 400, NO_SUCH_MODEL);
    for (const name in query) refuseIf(!FLUX_PARAMETER.test(name), 400, `Unknown query parameter: ${name}`);
    refuseIf(query.language_hint && model.endsWith("-en"), 400, "language_hint needs flux-general-multi.");
    refuseIf(isOutside(query.eot_timeout_ms, 500, 60_000), 400, "eot_timeout_ms is out of range.");
    refuseIf(isOutside(query.eager_eot_threshold, 0.3, query.eot_threshold ?? 0.7), 400, "Bad eager_eot_threshold.");
    return;
  }
  refuseIf(!/^(nova|enhanced|base)/.test(model) || !LANGUAGE.test(query.language ?? "en"), 400, NO_SUCH_MODEL);
  refuseIf(query.language === "multi" && !/^nova-([23](-general)?|3-medical)$/.test(model), 400, NO_SUCH_MODEL);
  refuseIf(query.keyterm && !model.startsWith("nova-3"), 400, "`keyterm` is only supported for Nova-3 and Flux.");
  refuseIf(query.keywords && model.startsWith("nova-3"), 400, "Keywords are not supported for Nova-3.");
  refuseIf(isOutside(query.utterance_end_ms, 1000, 5000), 400, "utterance_end_ms is out of range.");
  refuseIf(query.utterance_end_ms && query.interim_results !== "true", 400, "utterance_end_ms needs interim_results.");
}

function voiceFormatOf({ query }) {
  refuseIf(!VOICE.test(query.model ?? "aura-asteria-en"), 400, "No such model/version combination found.");
  refuseIf(isOutside(query.speed, 0.7, 1.5), 400, "speed is out of range.");
  refuseIf(query.speed && !/-e[ns]$/.test(query.model), 400, "speed is not supported for this language.");
  return formatOf({ encoding: "linear16", ...query }, 24_000);
}

/** `connections` are the listening sockets, and `speeches` the requests for speech, each with its `text`. */
export async function createFakeDeepgram(options: FakeDeepgramOptions = {}) {
  const connections: ListenConnection[] = [];
  const speeches = [];
  const authorise = ({ headers }) => checkKey(/^token (.+)/i.exec(headers.authorization ?? "")?.[1], options);
  const errorBody = ({ status, message }) => ({
    err_code: status === 401 ? "INVALID_AUTH" : "Bad Request",
    err_msg: message,
    request_id: randomUUID(),
  });
  const fake = await createSpeechServer(options, errorBody, (request, response) => {
    if (request.method === "GET" && request.path === "/v1/models") {
      authorise(request);
      const voice = {
        name: "thalia",
        canonical_name: "aura-2-thalia-en",
        architecture: "aura-2",
        languages: ["en", "en-US"],
      };
      return sendJson(response, { stt: [], tts: [{ ...voice, metadata: { tags: ["feminine", "clear"] } }] });
    }
    refuseIf(request.method !== "POST" || request.path !== "/v1/speak", 404, "Not found.");
    authorise(request);
    refuseIf(!request.query.encoding, 400, "The fake has no MP3.");
    const { text } = request.body;
    refuseIf(!text?.trim(), 400, "Input text contained no characters.");
    refuseIf(text.length > 2000, 413, "Input text exceeds the maximum of 2000 characters.");
    const speech = { ...request, text, format: voiceFormatOf(request) };
    speeches.push(speech);
    const header = request.query.container === "none" ? undefined : wavHeader(speech.format);
    return answerWithSpeech(speech, response, options, header);
  });

  const upgrades = new WebSocketServer({ noServer: true });
  fake.server.on("upgrade", async (incoming, stream, head) => {
    const request = describeRequest(incoming);
    stream.on("error", () => {});
    try {
      const status = await options.onConnect?.(request);
      refuseIf(status, Number(status), "The service is unavailable.");
      const speak = request.path === "/v1/speak" && options.onSpeakSocket;
      refuseIf(!speak && !/^\/v[12]\/listen$/.test(request.path), 404, "Not found.");
      authorise(request);
      if (!speak) checkListen(request);
      const format = speak ? voiceFormatOf(request) : formatOf(request.query);
      upgrades.handleUpgrade(incoming, stream, head, (socket) => {
        socket.on("error", () => {});
        if (speak) speak(socket, format);
        else connections.push(new ListenConnection(socket, request, format, options));
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const body = fake.bodyOf(error);
      stream.end(`HTTP/1.1 ${error.status} Refused\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
    }
  });
  const env = { DEEPGRAM_API_KEY: options.key ?? "deepgram-test-key", DEEPGRAM_BASE_URL: fake.url };
  return { ...fake, env, connections, speeches };
}

export function startFakeDeepgram(options: FakeDeepgramOptions = {}) {
  return untilTestEnds(createFakeDeepgram(options));
}
