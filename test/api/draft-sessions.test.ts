import { expect, test } from "vitest";
import { connect } from "../support/client.ts";
import { startScene } from "../support/gateway.ts";

test("an admin talks to the draft, which callers do not get, and its record is marked", async () => {
  const { llm, backend, gateway, assistant, restart } = await startScene({ script: () => ({ text: "Yes." }) });
  const path = `/api/v1/assistants/${assistant.id}`;
  const promptOf = async (chat) => {
    await chat.say("Hello");
    return JSON.stringify(llm.requests.at(-1));
  };
  await gateway.call("POST", "/api/v1/hooks", { target_url: backend.url, events: ["call.started"] });
  await gateway.call("PATCH", path, { system_prompt: "Be terse." });
  const { id } = await gateway.call("POST", `${path}/test-session`, {});
  expect(await promptOf(gateway.session(id))).toContain("Be terse.");
  await expect.poll(() => backend.requests).toMatchObject([{ body: { session_id: id, draft: true } }]);

  const caller = await gateway.startSession(assistant.id);
  expect(await promptOf(caller)).not.toContain("Be terse.");
  expect(await caller.record()).not.toHaveProperty("draft");
  const { key } = await gateway.call("POST", "/api/v1/api-keys", { name: "Site", scope: "sessions" });
  expect((await connect(gateway.url, key).request("POST", `${path}/test-session`, {})).status).toBe(403);

  await gateway.call("PATCH", path, { system_prompt: "Be florid." });
  const { gateway: next } = await restart();
  expect(await promptOf(next.session(id))).toContain("Be terse.");
  expect(await next.session(id).record()).toMatchObject({ draft: true });
  expect((await next.request("POST", `/api/v1/sessions/${id}/replay`, {})).status).toBe(200);

  await next.call("DELETE", `/api/v1/sessions/${id}`);
  expect(await next.internals.store.database.selectFrom("fetched_definitions").selectAll().execute()).toEqual([]);
});
