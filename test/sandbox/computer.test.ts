import { expect, test } from "vitest";
import { startSandboxScene } from "./scene.ts";

const fields = { computer: { config: { display_width_px: 640, display_height_px: 480 } } };
const partsOf = (request) => request.messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));

function sizeOf(base64) {
  const png = Buffer.from(base64, "base64");
  return [png.toString("latin1", 1, 4), png.readUInt32BE(16), png.readUInt32BE(20)];
}

test("the model types on the display and sees its latest two screenshots, which no record holds", async () => {
  const { chat, llm, gateway } = await startSandboxScene({ fields });
  await chat.call("computer", { action: "left_click", coordinate: [100, 100] });
  await chat.call("computer", { action: "type", text: "echo 'typed $x' > note" });
  await chat.call("computer", { action: "key", text: "Return" });

  const urls = partsOf(llm.requests.at(-1)).flatMap((part) => part.image_url?.url ?? []);
  const pictures = urls.map((url) => url.replace("data:image/png;base64,", ""));
  expect(pictures.map(sizeOf)).toEqual([
    ["PNG", 640, 480],
    ["PNG", 640, 480],
  ]);
  expect((await chat.bash("until [ -s note ]; do sleep 0.1; done; cat note")).result).toBe("typed $x");
  expect((await chat.call("computer", { action: "mouse_move", coordinate: [640, 0] })).result).toMatch(/640 by 480/);
  expect((await chat.call("computer", { action: "key", text: "Nonsense" })).result).toMatch(/No such key/);
  await chat.end();
  const rows = await gateway.internals.store.database.selectFrom("tool_calls").selectAll().execute();
  expect(rows).toHaveLength(6);
  expect(JSON.stringify([rows, await chat.record()])).not.toContain(pictures[0].slice(0, 20));
  expect(llm.refusals).toEqual([]);
});

test("Anthropic gets the screenshot inside the tool's result", async () => {
  const { chat, llm } = await startSandboxScene({ fields, model: { provider: "anthropic" } });
  await chat.call("computer", { action: "screenshot" });

  const [text, image] = llm.lastToolResult();
  expect([text, image]).toMatchObject([
    { type: "text" },
    { type: "image", source: { type: "base64", media_type: "image/png" } },
  ]);
  expect(sizeOf(image.source.data)).toEqual(["PNG", 640, 480]);
});

test("a model that refuses images is told that one is left out", async () => {
  const { chat, llm } = await startSandboxScene({ fields, model: { refusesImages: true } });

  expect(await chat.call("computer", { action: "screenshot" })).toMatchObject({ status: "succeeded" });
  expect(llm.lastToolResult()).toMatch(/cannot see images/);
});
