import { expect, test } from "vitest";
import { startThread } from "../connectors/thread-scene.ts";

test("a thread goes on whichever node gets its messages, also while its session must stay on one", async () => {
  const scene = await startThread();
  const { write, replies, data, llm } = scene;
  const nodes = [scene.gateway, await scene.node()];
  const writeTo = (index, id, text) => {
    scene.gateway = nodes[index];
    return write(id, text);
  };
  await Promise.all([writeTo(0, "m1", "One"), writeTo(1, "m1", "One")]);
  await replies();
  await writeTo(1, "m2", "Two");
  await replies();
  await writeTo(0, "m3", "Three");
  await replies();

  const [session, ...others] = await data("GET", "/sessions");
  await nodes[0].session(session.id).follow();
  await writeTo(1, "m4", "Four");
  expect(await replies()).toEqual(["One", "Two", "Three", "Four"].map((text) => `You said: ${text}`));
  expect([others, llm.requests.length]).toEqual([[], 4]);
  expect(await data("GET", "/connections/whatsapp")).toMatchObject({ last_error: null });
});
