import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { inspectAgent } from "../../src/agents/inspect-agent.ts";
import { nativeYaml } from "../../src/agents/native-yaml.ts";
import { agentFileSchema } from "../../src/api/agent-schema.ts";
import { parseDocumentText } from "../../src/lib/documents/document-text.ts";
import { parseAgentDocument } from "../../src/platforms/formats.ts";
import { folderWith, runCli } from "../support/cli.ts";
import { startGateway } from "../support/gateway.ts";
import {
  elevenLabsAgent,
  elevenLabsProperty,
  elevenLabsWebhook,
  orderSchema,
  retellAgent,
  retellTool,
  vapiAssistant,
  vapiFunction,
} from "./exports.ts";

const SHOP = "https://shop.invalid";
const SECRET = "s3cr3t-value-0042";
const fitsSchema = new Ajv({ strict: false, logger: false }).compile(agentFileSchema());

// What YAML, a template or the repair of pasted text might take for something else.
const AWKWARD = [
  "no",
  "null",
  "012",
  "1e3",
  ": ",
  "# ",
  "- ",
  "\n",
  "\n\n",
  "\r\n",
  "\t",
  "  ",
  "\u00A0",
  "\n\u00A0",
  "'",
  '"',
  "\\",
  "```",
  "---",
  "*a",
  "é",
  "😀",
  "{",
  "}}",
  "{{",
  "{{shop}}",
  "{ref}",
  "${args.ref}",
  "{{ now }}",
  "word",
];
const words = fc.array(fc.constantFrom(...AWKWARD), { maxLength: 8 }).map((parts) => parts.join(""));
const agentParts = fc.record({
  prompt: words,
  line: words,
  value: words,
  name: fc.constantFrom("find", "Find order", "2nd-try", "no"),
  seconds: fc.integer({ min: 1, max: 30 }),
  flag: fc.boolean(),
});

const FILES = {
  vapi: ({ prompt, line, value, name, seconds, flag }) => {
    const tool = vapiFunction(name, {
      async: flag,
      server: { url: SHOP, timeoutSeconds: seconds, secret: SECRET },
      parameters: [{ key: "note", value }],
      messages: [{ type: "request-complete", content: line, blocking: flag }],
    });
    const second = vapiAssistant(SHOP, [tool], { name: "Second", firstMessage: prompt });
    return { members: [{ assistant: vapiAssistant(SHOP, [tool], { firstMessage: line }) }, { assistant: second }] };
  },
  retell: ({ prompt, line, value, name, seconds, flag }) =>
    retellAgent({
      default_dynamic_variables: { shop: value },
      tools: [
        retellTool(SHOP, name, {
          url: SHOP,
          tool_id: "t",
          args_at_root: flag,
          timeout_ms: seconds * 1000,
          headers: { Authorization: `Bearer ${SECRET}` },
        }),
      ],
      nodes: [
        {
          id: "a",
          name: value,
          type: "conversation",
          instruction: { type: "prompt", text: prompt },
          edges: [{ destination_node_id: "b", transition_condition: { type: "prompt", prompt: line } }],
        },
        { id: "b", type: "function", tool_id: "t", else_edge: { destination_node_id: "a" } },
      ],
    }),
  elevenlabs: ({ prompt, line, value, name, seconds }) => {
    const properties = {
      ref: elevenLabsProperty({ description: line }),
      note: elevenLabsProperty({ constant_value: value }),
    };
    const api = {
      url: SHOP,
      method: "POST",
      request_headers: { "X-Api-Key": SECRET },
      request_body_schema: { type: "object", properties },
    };
    return elevenLabsAgent({ prompt, tools: [elevenLabsWebhook(name, api, { response_timeout_secs: seconds })] });
  },
  telenow: ({ prompt, line, name, seconds, flag }) => ({
    name: "Desk",
    llmProvider: "openai",
    systemPrompt: prompt,
    metadata: {
      tools: [
        { name, endpoint: SHOP, bearer: SECRET, handoff: line, timeoutSecs: seconds, requiresConfirmation: flag },
      ],
    },
  }),
  swml: ({ prompt, line, value }) => {
    const functions = [
      {
        function: "find",
        description: `Find it. ${line}`,
        parameters: orderSchema,
        web_hook_url: `https://user:${SECRET}@shop.invalid/`,
      },
    ];
    return {
      sections: {
        main: [{ ai: { prompt: { text: `Help. ${prompt}` }, global_data: { value }, SWAIG: { functions } } }, "hangup"],
      },
    };
  },
  native: ({ prompt, line, value, name, seconds, flag }) => ({
    name: "Desk",
    system_prompt: prompt,
    first_message: line,
    variables: { value, nothing: null },
    limits: { max_steps: seconds },
    tools: [
      {
        name,
        description: "Find it.",
        type: "api_request",
        is_async: flag,
        config: { url: `${SHOP}/?api_key=${SECRET}` },
      },
      { tool_id: "stored" },
    ],
  }),
};

test.each(Object.keys(FILES))(
  "the native file of a %s agent imports as the same assistant, fits the schema and has no secret",
  (dialect) => {
    const roundTrip = fc.property(agentParts, (parts) => {
      const imported = parseAgentDocument(JSON.parse(JSON.stringify(FILES[dialect](parts))));
      expect(imported).toMatchObject({ dialect, assistant: {} });

      const text = nativeYaml(imported.assistant);
      const document = parseDocumentText(text).value;
      const again = parseAgentDocument(document);

      expect(text).not.toContain(SECRET);
      expect([again.dialect, again.secrets, again.findings]).toEqual(["native", {}, []]);
      expect(again.assistant).toEqual(imported.assistant);
      expect(fitsSchema(document) || fitsSchema.errors).toBe(true);
    });
    fc.assert(roundTrip, { seed: 10, numRuns: 150 });
  },
);

const PLAIN = { prompt: "Help.", line: "One moment.", value: "north", name: "find", seconds: 9, flag: false };

function placesIn(value) {
  return typeof value === "object" && value !== null
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];
}

test.each(["vapi", "retell", "elevenlabs"])("a damaged %s export gets findings, and never a crash", async (dialect) => {
  const junk = fc.constantFrom(null, 0, -5, 1e99, true, "", "x", "__proto__", [], [null], [[]], {}, { type: "x" });
  const damaged = fc.asyncProperty(
    fc.array(fc.tuple(fc.nat(), junk), { minLength: 1, maxLength: 3 }),
    async (changes) => {
      const file = JSON.parse(JSON.stringify(FILES[dialect](PLAIN)));
      const places = placesIn(file);
      for (const [at, value] of changes) Reflect.set(...places[at % places.length], structuredClone(value));

      const { compiled, findings } = await inspectAgent(file);

      expect(compiled === undefined).toBe(findings.some(({ level }) => level === "error"));
    },
  );
  await fc.assert(damaged, { seed: 10, numRuns: 200 });
});

test("tools in a place that is not read are a warning, where tuning is a note", () => {
  const { findings } = parseAgentDocument(retellAgent({}, { tools: [retellTool(SHOP, "find")] }));

  expect(findings).toContainEqual(
    expect.objectContaining({ level: "warning", message: expect.stringMatching(/Ignored.*tools/) }),
  );
});

test.each([
  [
    { agent_id: "a", response_engine: { type: "retell-llm", llm_id: "llm_9" } },
    /Export in Retell's dashboard.*get-retell-llm\/llm_9/,
  ],
  [{ response_engine: { type: "custom-llm", llm_websocket_url: "wss://shop.invalid" } }, /your own WebSocket server/],
  [{ members: [{ assistantId: "id-9" }] }, /api\.vapi\.ai\/assistant\/id-9/],
  [[vapiFunction("find")], /only Vapi tools.*after the agent's own export/],
  [{ orgId: "o", nodes: [], edges: [] }, /Vapi workflow/],
  [{ tool_config: elevenLabsWebhook("find", { url: SHOP }) }, /only ElevenLabs tools/],
  [{ conversation_config: { tts: { voice_id: "v" } } }, /no prompt.*convai\/agents/],
  [{ colour: "blue" }, /Retell agent.*ElevenLabs agent.*Vapi assistant.*Telenow agent/],
])("the partial or unknown export %j is refused with where to get the whole", (file, message) => {
  const { assistant, findings } = parseAgentDocument(file);

  expect(assistant).toBeUndefined();
  expect(findings.filter(({ level }) => level === "error")).toEqual([
    expect.objectContaining({ message: expect.stringMatching(message) }),
  ]);
});

test("convert joins an agent with its stored tools, reports by file, and saves secrets only when asked", async () => {
  const agent = vapiAssistant(SHOP);
  agent.model.toolIds = ["tool-1", "tool-2"];
  const cwd = folderWith({
    "agent.json": agent,
    "tools.json": [vapiFunction("find", { id: "tool-1" }), vapiFunction("other", { id: "tool-3" })],
  });
  const convert = () => runCli(["convert", "agent.json", "tools.json", "--secrets", "secrets.sh"], { cwd });

  const { code, stdout, stderr } = await convert();

  expect(code).toBe(0);
  expect(stdout).toMatch(/^# yaml-language-server: \$schema=http\S+\/assistant\.schema\.json\n/);
  expect(parse(stdout)).toMatchObject({
    server: { headers: { "X-Vapi-Secret": "{{secret.x_vapi_secret}}" } },
    tools: [{ name: "find" }],
  });
  expect(stdout + stderr).not.toContain("vapi-shared-secret-1");
  expect(stderr).toMatch(
    /Changed:.*tools\.json.*does not name this export.*Still to supply:.*agent\.json.*tool-2.*CALLWRIGHT_CREDENTIAL_X_VAPI_SECRET/s,
  );
  expect(readFileSync(join(cwd, "secrets.sh"), "utf8")).toBe(
    "export CALLWRIGHT_CREDENTIAL_X_VAPI_SECRET='vapi-shared-secret-1'\n",
  );
  expect(statSync(join(cwd, "secrets.sh")).mode & 0o777).toBe(0o600);
  expect((await convert()).stdout).toBe(stdout);
  writeFileSync(join(cwd, "secrets.sh"), "export OTHER=1\n");
  expect(await convert()).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("Name a new file") });
  expect(readFileSync(join(cwd, "secrets.sh"), "utf8")).toBe("export OTHER=1\n");
});

test("the schema is served without a key, and marks a misspelt field of a tool's own type", async () => {
  const { url } = await startGateway();
  const fits = new Ajv({ strict: false, logger: false }).compile(
    await (await fetch(`${url}/assistant.schema.json`)).json(),
  );
  const file = (config) => ({
    name: "Desk",
    tools: [{ name: "find", description: "Find it.", type: "function", config }],
  });

  expect(fits(file({ url: SHOP, protocol: "retell", async: true }))).toBe(true);
  expect(fits(file({ url: SHOP, protocl: "retell" }))).toBe(false);
});
