import { expect, test } from "vitest";
import { functionTool, startGateway } from "../support/gateway.ts";
import { startHttpServer } from "../support/http-server.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";

async function startShop() {
  const [llm, backend] = [await startScriptedLlm([]), await startHttpServer()];
  const gateway = await startGateway({ env: llm.env, allow: [backend.url] });
  const api = (method, path, body) => gateway.call(method, `/api/v1${path}`, body);
  const newTool = (key) => api("POST", "/tools", functionTool(backend, key));
  return { gateway, backend, api, newTool };
}

test("a squad member attaches stored tools as its leader does", async () => {
  const { gateway, api, newTool } = await startShop();
  const [off, refund] = [await newTool("off"), await newTool("refund")];
  const squad = [{ name: "Billing", tools: [{ tool_id: off.id, enabled: false }, { tool_id: refund.id }] }];
  const { id } = await api("POST", "/assistants/import", { name: "Desk", squad });
  const path = `/assistants/${id}`;
  expect((await gateway.request("DELETE", `/api/v1/tools/${refund.id}`)).status).toBe(409);

  await api("PATCH", `/tools/${refund.id}`, { description: "Refunds an order." });
  expect(await api("GET", `${path}/versions/published/diff`)).toEqual([]);
  const { changes, digest } = await api("GET", `${path}/publication`);
  expect(changes).toMatchObject([{ names: ["Billing", "refund"], to: "Refunds an order." }]);
  await api("POST", `${path}/publish`, { with_tool_drafts: true, digest });
  expect(await api("GET", `/tools/${refund.id}`)).toMatchObject({ published_version: 2 });

  const restored = await gateway.request("POST", `/api/v1${path}/versions/1/restore`);
  expect(restored.body.data.squad[0].tools[1]).toMatchObject({ pin_mode: "pinned" });
  expect(restored.body.findings).toContainEqual(expect.objectContaining({ path: "squad[0].tools[1]" }));
});

test("a change that does not fit a sharing agent publishes nothing", async () => {
  const { gateway, backend, api, newTool } = await startShop();
  const { id } = await newTool("book");
  const importing = (name, ...tools) => api("POST", "/assistants/import", { name, tools: [{ tool_id: id }, ...tools] });
  const [desk, night] = [await importing("Desk"), await importing("Night", functionTool(backend, "reserve"))];
  await api("PATCH", `/tools/${id}`, { key: "reserve" });

  const body = { with_tool_drafts: true, update_assistants: [night.id] };
  const refusal = await gateway.request("POST", `/api/v1/assistants/${desk.id}/publish`, body);
  expect(refusal).toMatchObject({ status: 422, text: expect.stringContaining("Night") });
  for (const path of [`/tools/${id}`, `/assistants/${desk.id}`, `/assistants/${night.id}`])
    expect(await api("GET", path)).toMatchObject({ published_version: 1 });
});

test("a step put before others is one change, and so is a new order", async () => {
  const { api } = await startShop();
  const steps = (...names) => names.map((name) => ({ name, prompt: `Do ${name}.` }));
  const { id } = await api("POST", "/assistants/import", { name: "Desk", steps: steps("a", "b") });
  const changesTo = async (...names) => {
    await api("PATCH", `/assistants/${id}`, { steps: steps(...names) });
    return (await api("GET", `/assistants/${id}/publication`)).changes;
  };
  expect(await changesTo("new", "a", "b")).toMatchObject([{ path: "steps[0]", names: ["new"] }]);
  expect(await changesTo("b", "a")).toMatchObject([{ path: "steps", from: ["a", "b"], to: ["b", "a"] }]);
});
