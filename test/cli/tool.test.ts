import { expect, test } from "vitest";
import { folderWith, runCli, TAXI } from "../support/cli.ts";
import { functionTool, objectSchema } from "../support/gateway.ts";
import { startHttpServer } from "../support/http-server.ts";

async function withAgent(file, answer) {
  const backend = await startHttpServer(answer);
  const cwd = folderWith({ "agent.json": file(backend) });
  return { backend, tool: (...args) => runCli(["tool", "agent.json", ...args, "--allow", backend.url], { cwd }) };
}

const native = (properties) => (backend) => ({
  name: "Desk",
  system_prompt: "Help.",
  caller_identity: { enabled: true },
  tools: [functionTool(backend, "order", { parameters_schema: objectSchema(properties, []) })],
});

test("it lists a module's tools with their flags", async () => {
  const { code, stdout } = await runCli(["tool", TAXI, "--list"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/set_trip \(function, read\)\n.*\n +--pickup <string> \(required\)/);
  expect(stdout).toContain("book_ride (function, write, asks for confirmation)");
});

test("it prints what the model would get, and the state to go on from", async () => {
  const trip = await runCli(["tool", TAXI, "--exec", "set_trip", "--pickup", "the station", "--destination=airport"]);
  const [, state] = /--state '(.*)'/.exec(trip.stderr);
  const quote = await runCli(["tool", TAXI, "--exec", "quote_fare", "--state", state]);
  expect(quote).toMatchObject({ code: 0, stdout: expect.stringMatching(/^The fare .*\$27\.40.*\n$/) });
});

test("values take the types that the tool declares, and its arguments win over the command's flags", async () => {
  const sizes = { type: "array", items: { type: "integer" } };
  const properties = { zip_code: "string", offset: "number", gift: "boolean", sizes, box: "object", state: "string" };
  const { backend, tool } = await withAgent(native(properties));
  const flags = '--zip-code 10115 --offset -1.5 --gift --sizes 1,2 --sizes 3 --box {"w":2} --state CA'.split(" ");

  const { code } = await tool("--exec", "order", ...flags, "--from-number", "+15555550100");

  expect(code).toBe(0);
  const [{ body, text }] = backend.requests;
  expect(body.arguments).toEqual({
    zip_code: "10115",
    offset: -1.5,
    gift: true,
    sizes: [1, 2, 3],
    box: { w: 2 },
    state: "CA",
  });
  expect(text).toContain("+15555550100");
});

test("bad arguments are refused as the model's would be, and nothing is sent", async () => {
  const { backend, tool } = await withAgent(native({ count: "integer" }));
  const { code, stdout, stderr } = await tool("--exec", "order", "--count", "many", "--cuont", "2");
  expect({ code, sent: backend.requests }).toEqual({ code: 1, sent: [] });
  expect(stdout).toContain("count must be integer");
  expect(stderr).toContain('no argument "cuont". It declares: count.');
});

test("an SWML URL is fetched for the same call that the tool then belongs to, and its password is not shown", async () => {
  const backend = await startHttpServer(({ path, body }) => {
    if (path === "/swaig") return { json: { response: `Hello, ${body.global_data.tier} ${body.caller_id_num}.` } };
    const functions = [
      { function: "greet", description: "Greets.", web_hook_url: `${url}/swaig?call=${body.call.call_id}` },
    ];
    return { json: { sections: { main: [{ ai: { prompt: { text: "Help." }, SWAIG: { functions } } }] } } };
  });
  const url = backend.url.replace("//", "//user:open-sesame@");

  const run = await runCli(["tool", url, "--exec", "greet", "--var", "tier=gold", "--identifier", "m7", "--json"]);

  expect(JSON.parse(run.stdout)).toMatchObject({ status: "succeeded", result: "Hello, gold m7." });
  const { query, body } = backend.requests.at(-1);
  expect(query.call).toBe(body.call_id);
  expect(run.stdout + run.stderr).not.toMatch(new RegExp(`open-sesame|${btoa("user:open-sesame")}`));
});

test.each([
  [[], 2, /either --list or --exec/],
  [["--exec", "nope", "--id", "1"], 1, /no tool "nope". The tools are: order/],
  [["--exec", "order", "--id", "two", "words"], 2, /quote a value/],
  [["--exec", "order", "--id"], 2, /--id needs a value/],
  [["--exec", "order", "--state", "[]"], 2, /--state takes a JSON object/],
  [["--exec", "order", "--channel", "fax"], 2, /--channel takes one of/],
])("the flags %j are refused", async (flags, code, message) => {
  const { tool } = await withAgent(native({ id: "string" }));
  expect(await tool(...flags)).toMatchObject({ code, stdout: "", stderr: expect.stringMatching(message) });
});
