import { once } from "node:events";
import { request } from "node:http";
import { expect, test } from "vitest";
import { openBrowser } from "../support/browser.ts";
import { connect, textOf } from "../support/client.ts";
import { ON_POSTGRES } from "../support/database.ts";
import { startGateway, startScene } from "../support/gateway.ts";
import { gate } from "../support/http-server.ts";

test("revoking a key, on any node, closes its streams and sockets and no others", async () => {
  const answer = gate();
  const { gateway, assistant } = await startScene({ script: [{ text: "A secret.", wait: answer.opened }] });
  const { id, key } = await gateway.call("POST", "/api/v1/api-keys", { name: "Partner", scope: "sessions" });
  const chat = await connect(gateway.url, key).startSession(assistant.id);
  const browser = await openBrowser(chat.socket_url);
  const call = await connect(gateway.url, key).call("POST", "/api/sessions/init-web-call", { agentId: assistant.id });
  const [followed, kept] = [await chat.follow(), await gateway.session(chat.id).follow()];
  const turn = chat.stream("Tell me.");
  await expect.poll(async () => (await chat.record()).transcript).toHaveLength(1);
  const node = ON_POSTGRES ? await startGateway({ dataDir: gateway.dataDir }) : gateway;

  await node.call("DELETE", `/api/v1/api-keys/${id}`);
  answer.open();

  await expect.poll(() => textOf(kept.seen)).toBe("A secret.");
  const revoked = { type: "error", code: "unauthorized", message: expect.stringContaining("revoked") };
  expect([await followed.done, await turn.done]).toEqual([[revoked], [revoked]]);
  expect([await browser.closed, browser.events]).toEqual([1008, []]);
  await expect(openBrowser(chat.socket_url)).rejects.toThrow("401");
  await expect(openBrowser(call.websocketUrl)).rejects.toThrow("401");
});

test("a request whose key is revoked while its body comes does nothing", async () => {
  const gateway = await startGateway();
  const { id, key } = await gateway.call("POST", "/api/v1/api-keys", { name: "Leaver", scope: "admin" });
  const headers = { authorization: `Bearer ${key}`, expect: "100-continue" };
  const slow = request(`${gateway.url}/api/v1/api-keys`, { method: "POST", headers });
  await once(slow, "continue");

  await gateway.call("DELETE", `/api/v1/api-keys/${id}`);
  const [response] = await once(slow.end(JSON.stringify({ name: "Spare", scope: "admin" })), "response");

  expect([response.statusCode, await gateway.call("GET", "/api/v1/api-keys")]).toEqual([401, []]);
});

test("an unknown field on anything that grants access is an error", async () => {
  const { gateway, chat, backend, assistant } = await startScene();

  for (const [path, body, field] of [
    ["api-keys", { name: "Desk", scope: "read", assistant_id: assistant.id }, "assistant_id"],
    ["sign-in", { scope: "read" }, "scope"],
    [`sessions/${chat.id}/socket`, { view: "dashboard", expires_in: 5 }, "expires_in"],
    ["hooks", { target_url: backend.url, assistant_ids: [assistant.id] }, "assistant_ids"],
    ["assistants", { name: "Shop", public_page: { slug: "shop", origin: "https://a.example" } }, "public_page.origin"],
    ["numbers", { limits: { allowed_prefixes: ["+44"] } }, "limits.allowed_prefixes"],
  ]) {
    const reply = await gateway.request("POST", `/api/v1/${path}`, body);
    expect([reply.status, reply.body.error.errors[field]]).toEqual([422, [expect.stringContaining("more access")]]);
  }
  expect(await gateway.call("GET", "/api/v1/api-keys")).toEqual([]);
});
