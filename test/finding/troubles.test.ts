import { expect, test } from "vitest";
import { functionTool, startGateway } from "../support/gateway.ts";
import { startHttpServer } from "../support/http-server.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";

test("a listed session counts its failed tool calls, and a live one tells of its failed model", async () => {
  const calling = (name) => ({ toolCall: { name, arguments: {} } });
  const llm = await startScriptedLlm([calling("find"), calling("made_up"), calling("book"), { status: 400 }]);
  const backend = await startHttpServer(({ path }, response) =>
    path === "/book" ? void response.destroy() : { status: 400 },
  );
  const gateway = await startGateway({ env: { ...llm.env, CALLWRIGHT_LOG_LEVEL: "silent" }, allow: [backend.url] });
  const tools = [functionTool(backend, "find", { risk_level: "read" }), functionTool(backend, "book")];
  const { id } = await gateway.parseAgentDocument({ name: "Desk", system_prompt: "Help.", tools });
  await (await gateway.startSession(id)).say("Go");
  await gateway.startSession(id);

  const listed = await gateway.call("GET", "/api/v1/sessions");

  expect(listed.map(({ concerns, tool_failures }) => [concerns, tool_failures])).toEqual([
    [undefined, undefined],
    [["check:model_failed"], { failed: 2, unknown: 1 }],
  ]);
});
