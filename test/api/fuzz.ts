// Runs schemathesis against a gateway of its own. Start it only in an empty network namespace, as openapi.test.ts
// does: the gateway resolves and calls the URLs that are generated.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { fileURLToPath } from "node:url";
import { createServer } from "../../src/api/server.ts";
import { openGateway } from "../../src/app.ts";
import { readSettings } from "../../src/settings.ts";
import { API_KEY, connect } from "../support/client.ts";
import { createFakeOpenAi } from "../support/providers/fake-openai.ts";

if (Object.keys(networkInterfaces()).join() !== "lo") throw new Error("Run this in an empty network namespace.");

const llm = createFakeOpenAi(() => ({ text: "Hello." }), { record: false }).server;
await once(llm.listen(0, "127.0.0.1"), "listening");
const llmUrl = `http://127.0.0.1:${llm.address().port}`;
const settings = readSettings({
  CALLWRIGHT_API_KEY: API_KEY,
  CALLWRIGHT_DATA_DIR: "data",
  CALLWRIGHT_EGRESS_ALLOW: llmUrl,
  CALLWRIGHT_LOG_LEVEL: "error",
  OPENAI_BASE_URL: `${llmUrl}/v1`,
  OPENAI_API_KEY: "sk-test",
});
const gateway = await openGateway(settings, { isServer: true, notify() {} });
await gateway.apiKeys.load(API_KEY);
const url = await createServer(gateway).listen({ port: 0, host: "127.0.0.1" });

// A generated id finds nothing, so routes that take one are given a real one.
const client = connect(url);
const tool = { name: "find", description: "Find a parcel.", type: "api_request", config: { url: llmUrl } };
const ids = { "v1/tools": (await client.call("POST", "/api/v1/tools", tool)).id };
ids["v1/assistants"] = (await client.parseAgentDocument({ name: "Desk", tool_ids: [ids["v1/tools"]] })).id;
ids["v1/credentials"] = await client.addCredential("depot", "depot-secret-123");
ids["v1/sessions"] = (await client.startSession(ids["v1/assistants"])).id;
ids.agents = (await client.call("POST", "/api/agents", { name: "Depot" })).id;
const overrides = Object.entries(ids).map(
  ([list, id]) =>
    `[[operations]]\ninclude-name-regex = '^(?!DELETE)\\w+ /api/${list}/\\{id\\}'\nparameters = { "path.id" = "${id}", "path.version" = "1" }\n`,
);
writeFileSync("schemathesis.toml", overrides.join("\n"));

const options = {
  header: `X-API-Key: ${API_KEY}`,
  checks: "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance",
  // A stream of events has no end to wait for, and a voice's sample needs a speech service or a download.
  "exclude-path-regex": "/(events|voices/sample)$",
  "suppress-health-check": "all",
  "generation-database": "none",
  warnings: "off",
  seed: "1",
};
const words = [...Object.entries(options).map(([name, value]) => `--${name}=${value}`), ...process.argv.slice(2)];
const program = fileURLToPath(new URL("../../.venv/bin/schemathesis", import.meta.url));
const [code] = await once(
  spawn(program, ["run", `${url}/openapi.json`, "--no-shrink", ...words], { stdio: "inherit" }),
  "exit",
);
process.exit(code ?? 1);
