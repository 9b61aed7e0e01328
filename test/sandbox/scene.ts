import { readdirSync, readFileSync } from "node:fs";
import { startGateway } from "../support/gateway.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";

/** An assistant with each sandboxed type, made through the API, whose model makes the call that each message spells out. */
export async function startSandboxScene({ env, model, fields = {} } = {}) {
  const script = [];
  const llm = await startScriptedLlm(script, model);
  const gateway = await startGateway({ env: { ...llm.env, ...env } });
  const publish = async (list, body) =>
    gateway.call("POST", `/api/v1/${list}/${(await gateway.call("POST", `/api/v1/${list}`, body)).id}/publish`);
  const tools = [];
  for (const type of ["bash", "text_editor", "computer"])
    tools.push(await publish("tools", { name: type, description: `Use the ${type}.`, type, ...fields[type] }));
  const assistant = await publish("assistants", { name: "Operator", tools: tools.map(({ id }) => ({ tool_id: id })) });
  const open = async () => {
    const chat = await gateway.startSession(assistant.id);
    const call = async (name, given) => {
      script.push({ toolCall: { name, arguments: given } }, { text: "Done." });
      return (await chat.say("Go on.")).tool_calls[0];
    };
    return { ...chat, call, bash: (command) => call("bash", { command }) };
  };
  return { llm, gateway, tools, assistant, open, chat: await open() };
}

/** Whether any process on this machine has the text in its command line. */
export function isRunning(text) {
  return readdirSync("/proc").some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(text);
    } catch {
      return false;
    }
  });
}
