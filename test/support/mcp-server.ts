// Free of vitest, so that the benchmark can run it too.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

/** The official SDK's server, with a session for each client. `open()` makes one session's MCP server. */
export function createMcpHost(open, { token, jsonReplies = false } = {}) {
  const sessions = new Map();
  const requests = [];
  const host = { sessions, requests, token };
  host.server = createServer(async (request, response) => {
    const body = request.method === "POST" ? await json(request) : undefined;
    const { headers, method } = request;
    requests.push({ method: body?.method ?? method, params: body?.params, headers, response });
    if (host.token && headers.authorization !== `Bearer ${host.token}`)
      return response.writeHead(401).end(`Bad token: ${headers.authorization}`);
    const id = headers["mcp-session-id"];
    if (id && !sessions.has(id)) return response.writeHead(404).end("Session not found");
    const transport =
      sessions.get(id) ??
      new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        enableJsonResponse: jsonReplies,
        onsessioninitialized: (opened) => void sessions.set(opened, transport),
        onsessionclosed: (closed) => void sessions.delete(closed),
      });
    if (!id) await open().connect(transport);
    await transport.handleRequest(request, response, body);
  });
  return host;
}

/** Serves `tools`, two to a page. Each has `run(arguments, state)`, where `state` is its session's own. */
export function serving(tools) {
  return () => {
    const server = new Server({ name: "Test shop", version: "2.0.0" }, { capabilities: { tools: {} } });
    const state = { cart: [] };
    server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
      const from = Number(params?.cursor ?? 0);
      const page = tools
        .slice(from, from + 2)
        .map(({ run, ...tool }) => ({ inputSchema: { type: "object" }, ...tool }));
      return { tools: page, ...(from + 2 < tools.length && { nextCursor: String(from + 2) }) };
    });
    server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
      const tool = tools.find(({ name }) => name === params.name);
      if (!tool) throw new Error(`Unknown tool ${params.name}`);
      const result = await tool.run(params.arguments, state);
      return typeof result === "string" ? { content: [{ type: "text", text: result }] } : result;
    });
    return server;
  };
}
