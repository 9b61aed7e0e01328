import { expect, test } from "vitest";
import { importDesk, openDashboard, startWorld } from "../harness.ts";

const storeTool = ({ gateway, backend }, fields) =>
  gateway.call("POST", "/api/v1/tools", {
    name: "Book",
    description: "Books a room.",
    type: "api_request",
    config: { url: `${backend.url}/book` },
    ...fields,
  });

/** Holds back the browser's requests of one kind until `release` is called. */
async function hold(tab, method, pattern) {
  const held = {};
  const released = new Promise((resolve) => (held.release = resolve));
  await tab.route(pattern, async (route) => {
    if (route.request().method() === method) await released;
    await route.continue();
  });
  return held;
}

test("a double click sends once, whether or not the first request has been answered", async () => {
  const world = await startWorld();
  const { gateway, backend } = world;
  const { id } = await storeTool(world);
  const { tab, visit, press, dialog, tester } = await openDashboard(gateway);
  const posts = [];
  tab.on("request", (request) => request.method() === "POST" && posts.push(request.url().split("/").at(-1)));
  const button = (name) => tab.getByRole("button", { name, exact: true });
  const twiceAtOnce = (name) => button(name).evaluate((element) => [element.click(), element.click()]);
  const secondClick = async () => {
    await tab.mouse.down({ clickCount: 2 });
    await tab.mouse.up({ clickCount: 2 });
  };

  await press("New agent");
  await dialog.field("Name").fill("Once");
  await twiceAtOnce("Create");
  await tab.getByRole("heading", { name: "Once" }).waitFor();

  await visit(`/tools/${id}`);
  await press("Run");
  await tester.sees("Succeeded");
  await secondClick();
  await twiceAtOnce("Duplicate");
  await tab.getByRole("heading", { name: "Book (copy)" }).waitFor();
  await twiceAtOnce("Delete Book (copy)");
  await dialog.press("Delete");
  await tab.getByRole("heading", { name: "Tools" }).waitFor();
  expect(posts).toEqual(["assistants", "test", "duplicate"]);
  expect(backend.requests).toHaveLength(1);
});

test("Run sends each choice with its type, to the URL that is on show", async () => {
  const world = await startWorld();
  const { gateway, backend } = world;
  const properties = {
    nights: { type: "integer", enum: [7, 14] },
    rate: { enum: [0, 1.5, "free"] },
    floor: { oneOf: [{ const: 1 }, { const: 2 }] },
    beds: { type: "array", items: { type: "integer", enum: [90, 140] } },
    code: { type: "string", enum: ["14"] },
    pets: { type: "boolean" },
  };
  const { id } = await storeTool(world, { parameters_schema: { type: "object", properties, required: ["pets"] } });
  const { visit, press, field, tester } = await openDashboard(gateway);
  await visit(`/tools/${id}`);
  await tester.field("nights").selectOption("14");
  await tester.field("rate").selectOption("0");
  await tester.field("floor").selectOption("2");
  await tester.field("140").check();
  await tester.field("code").selectOption("14");
  await field("URL").fill(`${backend.url}/reserve`);
  await press("Run");
  await tester.sees("Succeeded");
  expect(backend.requests.map(({ path, body }) => [path, body])).toEqual([
    ["/reserve", { nights: 14, rate: 0, floor: 2, beds: [140], code: "14", pets: false }],
  ]);
});

test("a new tool is attached however its dialog is closed", async () => {
  const world = await startWorld();
  const { id } = await importDesk(world, { tools: [] });
  const { tab, visit, press, dialog } = await openDashboard(world.gateway);
  await visit(`/agents/${id}/tools`);
  const add = async (name) => {
    await press("Add tool");
    await tab.getByRole("button", { name: "Import from curl" }).click();
    // The option is left out with a warning, so the dialog stays to show it.
    await dialog.field("curl command").fill(`curl --insecure ${world.backend.url}/${name}`);
    await dialog.field("Description").fill(`Reads ${name}.`);
    await dialog.press("Add the tool");
  };
  const isAttached = (name) => tab.locator("summary", { hasText: `Reads ${name}.` }).waitFor();

  await add("orders");
  await dialog.sees("Done");
  await dialog.press("Close");
  await isAttached("orders");

  await add("stock");
  await dialog.sees("Done");
  await tab.keyboard.press("Escape");
  await isAttached("stock");

  const held = await hold(tab, "POST", "**/tools/import");
  await add("prices");
  await dialog.press("Close");
  held.release();
  await isAttached("prices");
  expect(await world.gateway.call("GET", "/api/v1/tools")).toHaveLength(3);
});
