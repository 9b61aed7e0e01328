import { expect, test } from "vitest";
import { stringify } from "yaml";
import { objectSchema } from "../support/gateway.ts";
import { startApi } from "./scene.ts";

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test("a large YAML file is imported whole, and its findings keep their paths", async () => {
  const { gateway, backend, llm } = await startApi({ script: [{ text: "Hello." }] });
  const tools = many(120, (index) => ({
    name: `find_${index}`,
    description: `Find a parcel of the kind ${index}. ${"It takes a tracking code. ".repeat(20)}`,
    parameters: objectSchema({ code: "string" }),
    endpoint: backend.url,
    bearer: `bearer-hush-${index}`,
  }));
  tools[119].description = "Tool";

  const { body } = await gateway.request(
    "POST",
    "/api/v1/assistants/import",
    stringify({ name: "Depot", llmProvider: "openai", metadata: { tools } }),
  );
  await (await gateway.startSession(body.data.id)).say("Hi.");

  expect(body.findings.map(({ path }) => path)).toEqual(["metadata.tools[119].description"]);
  expect(llm.requests[0].tools).toHaveLength(120);
  expect((await gateway.request("GET", `/api/agents/${body.data.id}`)).text).not.toContain("hush");
});

test("each of 300 operations gets the schema that they share through an anchor", async () => {
  const { data, backend } = await startApi();
  const requestBody = { content: { "application/json": { schema: objectSchema({ code: "string" }) } } };
  const paths = many(300, (index) => [`/op${index}`, { post: { summary: `Run step ${index} of it.`, requestBody } }]);
  const text = stringify({ openapi: "3.1.0", servers: [{ url: backend.url }], paths: Object.fromEntries(paths) });
  expect(text.match(/: \*/g)).toHaveLength(299);

  const { tools } = await data("POST", "/tools/import", text);

  expect(tools.map(({ parameters_schema }) => parameters_schema.required)).toEqual(many(300, () => ["code"]));
});
