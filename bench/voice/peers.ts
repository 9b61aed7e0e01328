import { fileAt, PEERS_PYTHON, startServer } from "../processes.ts";
import { type Contestant, PROMPT, TOOL_DESCRIPTION } from "./contestant.ts";
import { DELAYS_MS, FILLER } from "./services.ts";

/** The agent in peers/voice/NAME_agent.py. */
export function peer(name: "pipecat" | "livekit"): Contestant {
  return async ({ env, toolUrl }, { listener, reply, fillerDelayMs, isOnPhone = false }) => {
    const plan = {
      prompt: PROMPT,
      toolDescription: TOOL_DESCRIPTION,
      toolUrl,
      listener,
      reply,
      isOnPhone,
      endpointMs: DELAYS_MS.endpoint,
      filler: fillerDelayMs === undefined ? null : { text: FILLER, delayMs: fillerDelayMs },
    };
    const command = [PEERS_PYTHON, fileAt("peers/voice/host.py"), name, JSON.stringify(plan)];
    const { url, ...server } = await startServer(command, env);
    return { newCall: async () => url.replace("http", "ws"), ...server };
  };
}
