import { startScene } from "../support/gateway.ts";

export const call = (name, given = {}) => ({ toolCall: { name, arguments: given } });
export const offered = (request) =>
  (request.tools ?? []).map((tool) => tool.function.name).filter((name) => name !== "no_tools");
/** Without the date that the gateway adds. */
export const promptOf = (request) => request.messages[0].content.replace(/\n\nToday is .*$/, "");
export const logOf = ({ transcript }) => transcript.flatMap(({ kind, text }) => (kind === "log" ? text : []));

export const swml = (...main) => ({ version: "1.0.0", sections: { main } });
export const say = (text) => ({ play: `say:${text}` });

export const declared = (backend, name, fields = {}) => ({
  function: name,
  description: `Runs ${name}.`,
  web_hook_url: `${backend.url}/${name}`,
  ...fields,
});

/** An `ai` verb whose one function, `act`, is on `backend`. */
export const aiWithAct = (backend, fields = {}) => ({
  ai: { prompt: { text: "Help the caller." }, SWAIG: { functions: [declared(backend, "act")] }, ...fields },
});

/** A chat in which the model has called `act`, and its backend has answered `reply`. */
export async function afterReply(reply, { script = [{ text: "Right." }], ai, ...options } = {}) {
  const scene = await startScene({
    script: [call("act"), ...script],
    answer: () => (typeof reply === "string" ? { text: reply } : { json: reply }),
    agent: (backend) => swml(aiWithAct(backend, ai)),
    ...options,
  });
  const turn = await scene.chat.say("Do it.");
  return { ...scene, turn, record: await scene.chat.record() };
}
