// LiveKit Agents with text only: there is no room and no audio.
import * as agents from "@livekit/agents";
import * as openai from "@livekit/agents-plugin-openai";

agents.initializeLogger({ level: "error", pretty: false });

export async function startChat({ modelName, instructions, tools }) {
  const { Agent, AgentSession } = agents.voice;
  const llm = new openai.LLM({ baseURL: process.env.OPENAI_BASE_URL, model: modelName });
  const session = new AgentSession({
    llm,
    turnHandling: { turnDetection: "manual" },
    userAwayTimeout: null,
    vad: null,
  });
  const ignore = () => {};
  const output = { onText: ignore, flush: ignore, onAttached: ignore, onDetached: ignore };
  session.output.transcription = { ...output, captureText: async (caption) => output.onText(caption.text ?? caption) };
  await session.start({ agent: new Agent({ instructions, tools: tools.map((tool) => agents.llm.tool(tool)) }) });
  return (userInput, onText) => {
    output.onText = onText;
    return session.run({ userInput }).wait();
  };
}
