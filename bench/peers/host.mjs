// Serves one peer through the three routes that the driver uses. A peer checks no key, guards no request and records nothing.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { request } from "undici";

const { startChat } = await import(`./${process.argv[2]}.mjs`);
const chats = [];
let agent;

function withExecutor({ endpoint, ...declaration }) {
  const execute = async (given) => {
    const body = JSON.stringify({ name: declaration.name, arguments: given });
    return (
      await request(endpoint, { method: "POST", headers: { "content-type": "application/json" }, body })
    ).body.text();
  };
  return { ...declaration, execute };
}

const server = createServer({ keepAliveTimeout: 60_000 }, async (incoming, response) => {
  const body = await json(incoming);
  const [, chatId] = /sessions\/(\d+)\/messages$/.exec(incoming.url) ?? [];
  if (chatId) {
    const send = (event) => response.write(`data: ${JSON.stringify(event)}\n\n`);
    await chats[chatId](body.text, (text) => send({ type: "text", text }));
    send({ type: "turn_end" });
    return response.end();
  }
  if (body.metadata)
    agent = { modelName: body.llmModel, instructions: body.systemPrompt, tools: body.metadata.tools.map(withExecutor) };
  const id = body.metadata ? "agent" : chats.push(await startChat(agent)) - 1;
  response.end(JSON.stringify({ data: { id } }));
});
server.listen(0, "127.0.0.1", 4096, () => console.log(`http://127.0.0.1:${server.address().port}`));
