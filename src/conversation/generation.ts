import type { Entry } from "../definitions/record.ts";
import { render } from "../definitions/template/render.ts";
import type { ModelRequest, ModelResponse } from "./model-port.ts";
import { offeredTools } from "./policy.ts";
import type { Utterance } from "./speech-queue.ts";
import { SpeakableText } from "./tool-syntax.ts";
import { type Dialogue, scopeOf, type Turn } from "./turn.ts";

export interface Generation {
  response: ModelResponse;
  /** Holds what was said, if anything was. */
  entry?: Entry;
}

/** Asks the model to go on with the conversation, and speaks its text as it streams. */
export async function generate(turn: Turn, toolChoice: ModelRequest["toolChoice"]): Promise<Generation> {
  const { dialogue } = turn;
  const { agent, ledger, speech } = dialogue;
  const speakable = new SpeakableText(agent.toolSyntax);
  let utterance: Utterance | undefined;
  const speak = (safe: string): void => {
    const text = utterance ? safe : safe.trimStart();
    if (text === "" || turn.interrupted) return;
    utterance ??= speech.open(undefined);
    turn.write(utterance, text);
  };
  const request = {
    system: systemPrompt(dialogue),
    messages: ledger.messages(),
    tools: offeredTools(dialogue),
    toolChoice,
  };
  try {
    const response = await requestModel(turn, request, (text) => speak(speakable.push(text)));
    speak(speakable.end());
    return { response, entry: utterance?.entry };
  } finally {
    if (!turn.interrupted) utterance?.playback.end();
  }
}

/** A model request that sees nothing of the conversation but `question`, and whose text is not spoken. */
export async function askAside(turn: Turn, system: string, question: string): Promise<string> {
  const speakable = new SpeakableText(turn.dialogue.agent.toolSyntax);
  let answer = "";
  const request: ModelRequest = { system, messages: [{ role: "user", text: question }], tools: [], toolChoice: "none" };
  const { truncated } = await requestModel(turn, request, (text) => {
    answer += speakable.push(text);
  });
  return truncated ? "" : (answer + speakable.end()).trim();
}

function systemPrompt(dialogue: Dialogue): string {
  const { prompt } = dialogue.agent;
  const [first = ""] = prompt;
  return prompt.length <= 1 && typeof first === "string" ? first : render(prompt, scopeOf(dialogue));
}

async function requestModel(turn: Turn, request: ModelRequest, onText: (text: string) => void): Promise<ModelResponse> {
  const { ledger, ports } = turn.dialogue;
  const { usage } = ledger.state;
  usage.model_requests++;
  const response = await ports.model.generate(request, { onText }, turn.signal);
  usage.input_tokens += response.usage?.input_tokens ?? 0;
  usage.output_tokens += response.usage?.output_tokens ?? 0;
  usage.cached_input_tokens += response.usage?.cached_input_tokens ?? 0;
  turn.signal.throwIfAborted();
  return response;
}
