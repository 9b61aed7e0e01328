import { expect, test } from "vitest";
import { functionTool } from "../../support/gateway.ts";
import { openDashboard, startWorld } from "../harness.ts";

/** Published agents that attach one published tool. */
async function startSharing(...names) {
  const world = await startWorld();
  const { gateway, backend } = world;
  const tool = await gateway.call("POST", "/api/v1/tools", functionTool(backend, "book"));
  const agents = [];
  for (const name of names)
    agents.push(await gateway.call("POST", "/api/v1/assistants/import", { name, tools: [{ tool_id: tool.id }] }));
  const bookingStatus = async ({ id }) => {
    const session = await gateway.call("POST", "/api/v1/sessions", { assistant_id: id, channel: "chat" });
    return (await gateway.call("POST", `/api/v1/sessions/${session.id}/messages`, { text: "book {}" })).tool_calls[0]
      .status;
  };
  return { ...world, tool, agents, bookingStatus };
}

test("a tool is edited from an agent, and one Publish gives it to that agent and the chosen others", async () => {
  const { gateway, agents, bookingStatus } = await startSharing("Desk", "Night line", "Kiosk");
  const [desk, night, kiosk] = agents;
  await gateway.call("PATCH", `/api/v1/assistants/${night.id}`, { first_message: "Not ready." });
  const { tab, visit, press, field, sees, dialog, tester, say, expectAccessible } = await openDashboard(gateway);
  await visit(`/agents/${desk.id}/tools`);
  await tab.locator(".entry > summary").click();
  await sees(/shared with (?=.*Night line)(?=.*Kiosk)/);
  await field("Ask the caller first").check();
  await field("Read-back").fill("Shall I book it?");
  await press("Save");
  await sees("Changed since v1");
  await sees("Not published yet");
  await press("Start by text");
  await say("book {}");
  await tester.sees("Shall I book it?");
  expect(await bookingStatus(desk)).toBe("succeeded");

  await press("Publish");
  const change = tab.getByRole("figure", { name: "Tools › book › Ask the caller first" });
  expect(await change.locator("ins").innerText()).toBe("On");
  await tab.getByRole("checkbox", { name: "Night line" }).check();
  await expectAccessible("the review", { part: "dialog" });
  await dialog.press("Publish");
  await sees("Published v2");

  const statuses = await Promise.all([desk, night, kiosk].map(bookingStatus));
  expect(statuses).toEqual(["awaiting_confirmation", "awaiting_confirmation", "succeeded"]);
  expect(await gateway.call("GET", `/api/v1/assistants/${night.id}/versions/published`)).not.toHaveProperty(
    "first_message",
  );
  await visit(`/agents/${kiosk.id}`);
  await sees("Changed since v1");
});

test("a tool's own page says whose callers lack its changes, and publishes only what was reviewed", async () => {
  const { gateway, tool, agents, bookingStatus } = await startSharing("Desk");
  const { visit, press, field, sees, dialog } = await openDashboard(gateway);
  await visit(`/tools/${tool.id}`);
  await field("Ask the caller first").check();
  await press("Save");
  await sees("callers of Desk get this tool as it was");

  await press("Publish");
  await dialog.sees("1 change since version 1");
  await gateway.call("PATCH", `/api/v1/tools/${tool.id}`, { description: "From a colleague." });
  await dialog.press("Publish");
  await dialog.sees("nothing was published");
  await dialog.sees("From a colleague.");
  expect(await bookingStatus(agents[0])).toBe("succeeded");
  await dialog.press("Publish");
  await sees("Published v2");
  expect(await bookingStatus(agents[0])).toBe("awaiting_confirmation");
});
