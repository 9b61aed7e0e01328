import { expect, test } from "vitest";
import { startApi } from "./scene.ts";

test("a new value reaches the next call, and no reply shows either value", async () => {
  const { v1, data, gateway, backend, parcelTool } = await startApi();
  const credential_id = await gateway.addCredential("depot", "first-value-123");
  const tool = await data("POST", "/tools", parcelTool({ config: { auth: { type: "bearer", credential_id } } }));
  const run = () => v1("POST", `/tools/${tool.id}/test`, { arguments: { code: "A7" } });
  const replies = [
    await run(),
    await v1("PATCH", "/credentials/depot", { name: "depot_key", value: "second-value-123" }),
    await run(),
    await v1("GET", `/credentials/${credential_id}`),
    await v1("GET", "/credentials"),
  ];
  expect(backend.requests.map(({ headers }) => headers.authorization)).toEqual([
    "Bearer first-value-123",
    "Bearer second-value-123",
  ]);
  for (const { status, text } of replies)
    expect([status, text]).toEqual([200, expect.not.stringContaining("value-123")]);
});

test("a credential in use cannot be deleted, nor lose the name by which it is used", async () => {
  const { v1, data, gateway, parcelTool, publish } = await startApi();
  const id = await gateway.addCredential("depot", "first-value-123");
  const tool = await publish("tools", parcelTool({ config: { headers: { "X-Key": "{{secret.depot}}" } } }));
  const refusal = (name) => ({ status: 409, body: { error: { message: expect.stringContaining(name) } } });
  expect(await v1("DELETE", `/credentials/${id}`)).toMatchObject(refusal("Find parcel"));
  expect(await v1("PATCH", `/credentials/${id}`, { name: "other" })).toMatchObject(refusal("Find parcel"));
  expect(await v1("POST", "/credentials", { name: "depot", value: "x" })).toMatchObject(refusal("depot"));

  const pinning = await data("POST", "/assistants", {
    name: "Old desk",
    tools: [{ tool_id: tool.id, tool_version_id: tool.version_id }],
  });
  await data("PUT", `/tools/${tool.id}`, parcelTool());
  await data("POST", `/tools/${tool.id}/publish`);
  expect(await v1("DELETE", `/credentials/${id}`)).toMatchObject(refusal("Old desk"));
  await data("DELETE", `/assistants/${pinning.id}`);
  await data("DELETE", `/credentials/${id}`);
  expect((await v1("GET", `/credentials/${id}`)).status).toBe(404);
});

test("a secret that was written into a tool is changed there, and not as a credential", async () => {
  const { v1, data, parcelTool } = await startApi();
  await data("POST", "/tools", parcelTool({ config: { query: { api_key: "inline-value-123" } } }));
  const [{ id, inline }] = await data("GET", "/credentials");
  expect([inline, (await v1("PATCH", `/credentials/${id}`, { value: "x" })).status]).toEqual([true, 409]);
});
