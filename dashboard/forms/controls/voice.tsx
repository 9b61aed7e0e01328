import { useMutation } from "@tanstack/react-query";
import { Square, Volume2 } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import type { ListedVoice } from "../../../src/providers/speech/provider.ts";
import { apiUrl, withQuery } from "../../api/client.ts";
import { useGet } from "../../api/queries.ts";
import { textIn, type Values } from "../../api/types.ts";
import { Button } from "../../ui/button.tsx";
import type { Option } from "../../ui/select.tsx";
import { Field } from "../field.tsx";
import { type ControlProps, useAgentAt } from "./control.ts";
import { choose, LEADERS, useProviders } from "./models.tsx";
import { OpenSelect } from "./open-select.tsx";
import { languageName } from "./places.ts";

const LONGEST_SAMPLE = 300;

async function fetchSample(wanted: Values, signal: AbortSignal): Promise<ArrayBuffer> {
  const headers = { "x-requested-with": "dashboard" };
  const reply = await fetch(apiUrl("/voices/sample"), {
    method: "POST",
    headers,
    body: JSON.stringify(wanted),
    signal,
  });
  if (reply.ok) return reply.arrayBuffer();
  const refusal = await reply.json().catch(() => undefined);
  throw new Error(refusal?.error?.message ?? "The sample could not be made. Try again.");
}

/** Resolves once it has been heard, or stopped. */
async function play(wanted: Values, signal: AbortSignal): Promise<void> {
  // Made during the click, or a browser may keep it silent.
  const context = new AudioContext();
  try {
    const source = new AudioBufferSourceNode(context, {
      buffer: await context.decodeAudioData(await fetchSample(wanted, signal)),
    });
    signal.throwIfAborted();
    source.connect(context.destination);
    await new Promise((resolve) => {
      source.onended = resolve;
      signal.onabort = resolve;
      source.start();
    });
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    void context.close();
  }
}

/** Those of the agent's language come first. */
function optionsOf(voices: ListedVoice[], language: string): Option[] {
  const isOwn = (voice: ListedVoice): boolean => voice.language?.slice(0, 2) === language.slice(0, 2);
  const groupOf = (voice: ListedVoice): string => (voice.language ? languageName(voice.language) : "");
  return voices
    .toSorted((one, other) => Number(isOwn(other)) - Number(isOwn(one)) || groupOf(one).localeCompare(groupOf(other)))
    .map((voice) => [voice.id, voice.gender ? `${voice.name} (${voice.gender})` : voice.name, groupOf(voice)]);
}

export function VoiceControl(props: ControlProps): ReactNode {
  const { path, wording, value, owner } = props;
  const { offer, inherited } = useProviders(props);
  const agent = useAgentAt(path);
  const [, index] = /languages\[(\d+)\]/.exec(path) ?? [];
  const speaker: Values = index ? Object(Object(agent.languages)[index]) : agent;
  const language = textIn(speaker.language) || "en-US";
  // Static, since each reading asks the provider.
  const listing = useGet<ListedVoice[]>(
    offer && !offer.missing ? withQuery("/voices", { provider: offer.provider }) : undefined,
    { staleTime: "static" },
  );
  const voices = listing.data?.data ?? [];

  const playing = useRef<AbortController>(undefined);
  const sample = useMutation({
    mutationFn() {
      const { fallbacks, ...voice } = inherited ?? owner.value;
      const greeting = textIn(speaker.first_message).trim();
      const text = greeting && !/\{[{%]|\$\{|</.test(greeting) ? greeting.slice(0, LONGEST_SAMPLE) : undefined;
      const provider = voice.provider ?? (voice.name ? undefined : offer?.provider);
      playing.current?.abort();
      playing.current = new AbortController();
      return play({ voice: { ...voice, provider }, text, language }, playing.current.signal);
    },
  });
  const { reset } = sample;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a sample, and its failure, are of one voice.
  useEffect(
    () => () => {
      playing.current?.abort();
      reset();
    },
    [value, offer?.provider],
  );
  const help = listing.error ? `The voices cannot be listed. ${listing.error.message}` : wording.help;
  return (
    <Field label={wording.label} path={path} help={help} problem={sample.error?.message}>
      {(control) => (
        <div className="with-button">
          <OpenSelect
            {...control}
            value={textIn(value)}
            onChange={(name) =>
              choose(
                props,
                offer,
                voices.some(({ id }) => id === name),
                name,
              )
            }
            none={inherited ? LEADERS : "The provider's default"}
            example="Its name or ID"
            options={optionsOf(voices, language)}
          />
          <Button
            needs="editor"
            icon={sample.isPending ? Square : Volume2}
            onClick={() => (sample.isPending ? playing.current?.abort() : sample.mutate())}
          >
            {sample.isPending ? "Stop" : "Play sample"}
          </Button>
        </div>
      )}
    </Field>
  );
}
