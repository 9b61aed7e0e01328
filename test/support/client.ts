export const API_KEY = "test-key-0123456789abcdef0123456789";

/** A client of the public API. `request` returns any reply; the other methods throw on a refusal. */
export function connect(url, apiKey = API_KEY) {
  const send = (method, path, body, { headers, signal } = {}) =>
    fetch(url + path, {
      method,
      signal,
      headers: { authorization: `Bearer ${apiKey}`, "content-type": "application/json", ...headers },
      body: typeof body === "string" || body instanceof Uint8Array || body === undefined ? body : JSON.stringify(body),
    });
  const request = async (method, path, body, options) => {
    const response = await send(method, path, body, options);
    const text = await response.text();
    const isFile = /yaml|csv/.test(response.headers.get("content-type"));
    const parsed = text && !isFile ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, body: parsed };
  };
  const call = async (method, path, body, options) => {
    const reply = await request(method, path, body, options);
    if (reply.status >= 300) throw new Error(`${method} ${path}: ${reply.status} ${reply.text}`);
    return reply.body?.data;
  };
  const session = (id) => {
    const path = `/api/v1/sessions/${id}`;
    return {
      id,
      say: (text, options) => call("POST", `${path}/messages`, { text }, options),
      /** The turn's events: `seen` fills as they come, and `done` resolves to all of them. */
      stream: (text) =>
        readEvents(send("POST", `${path}/messages`, { text }, { headers: { accept: "text/event-stream" } })),
      /** All events from now on. */
      follow: async () => readEvents(await send("GET", `${path}/events`)),
      record: () => call("GET", path),
      end: () => call("POST", `${path}/end`),
    };
  };
  return {
    url,
    request,
    call,
    session,
    async parseAgentDocument(file) {
      const reply = await request("POST", "/api/v1/assistants/import", file);
      if (reply.status >= 300) throw new Error(`import: ${reply.status} ${reply.text}`);
      return { ...reply.body.data, findings: reply.body.findings ?? [] };
    },
    async startSession(agentId, fields = {}) {
      const started = await call("POST", "/api/v1/sessions", { assistant_id: agentId, channel: "chat", ...fields });
      return { ...started, ...session(started.id) };
    },
    addCredential: async (name, value) => (await call("POST", "/api/v1/credentials", { name, value })).id,
  };
}

function readEvents(pendingResponse) {
  const seen = [];
  const read = async () => {
    let pending = "";
    for await (const chunk of (await pendingResponse).body.pipeThrough(new TextDecoderStream())) {
      const blocks = (pending + chunk).split("\n\n");
      pending = blocks.pop();
      seen.push(...blocks.filter((block) => block.startsWith("data: ")).map((block) => JSON.parse(block.slice(6))));
    }
    return seen;
  };
  const done = read();
  // A stream that the test never awaits breaks when the gateway stops.
  done.catch(() => {});
  return { seen, done };
}

export const textOf = (events) => events.flatMap((event) => (event.type === "text" ? [event.text] : [])).join("");
