import { expect, test } from "vitest";
import { functionTool } from "../../support/gateway.ts";
import { openDashboard, startWorld } from "../harness.ts";

test("steps follow a tool that is renamed or removed, and no other agent is left without it", async () => {
  const { gateway, backend } = await startWorld();
  const stock = await gateway.call("POST", "/api/v1/tools", functionTool(backend, "stock"));
  await gateway.call("POST", `/api/v1/tools/${stock.id}/publish`);
  const agentCalled = (name) =>
    gateway.parseAgentDocument({
      name,
      tools: [{ tool_id: stock.id }, functionTool(backend, "book"), functionTool(backend, "cancel")],
      steps: [
        { name: "ask", prompt: "Ask.", tools: ["stock", "cancel"] },
        { name: "act", prompt: "Act.", tools: ["book", "cancel"] },
      ],
    });
  const [{ id }] = [await agentCalled("Shop"), await agentCalled("Depot")];
  const { tab, visit, press, sees, field, dialog } = await openDashboard(gateway);
  const toggle = (key) => tab.locator(".entry > summary").getByText(key, { exact: true }).click();

  await visit(`/agents/${id}/tools`);
  await toggle("stock");
  await field("Name for the model").clear();
  // On the way, it has the key of another tool.
  await field("Name for the model").pressSequentially("books_left");
  await toggle("books_left");
  await toggle("book");
  await press("Remove from this agent");
  await toggle("cancel");
  await field("Name for the model").fill("call_off");
  await press("Publish");
  await dialog.sees("Tools › cancel › Name for the model");
  await dialog.sees("Request format: Plain name and arguments");
  expect(await tab.getByRole("dialog").innerText()).not.toMatch(/Config|Key:|telenow|fail for callers/);
  const { steps } = await gateway.call("GET", `/api/v1/assistants/${id}`);
  expect(steps.map(({ tools }) => tools)).toEqual([["books_left", "call_off"], ["call_off"]]);

  const sharer = tab.getByRole("checkbox", { name: "Depot" });
  await sharer.check();
  await dialog.press("Publish");
  await dialog.sees('A step offers the tool by its old name, "stock"');
  await sharer.uncheck();
  await dialog.press("Publish");
  await sees("Published v2");

  await toggle("books_left");
  await tab.getByText("In this agent only").click();
  await field("Enabled").uncheck();
  await press("Publish");
  await dialog.sees("1 change since");
  expect(await tab.getByRole("dialog").innerText()).not.toContain("fail for callers");
});

test("a step keeps its name if the one that is typed is another's", async () => {
  const { gateway } = await startWorld();
  const steps = ["ask", "act"].map((name) => ({ name, prompt: "Help." }));
  const { id } = await gateway.parseAgentDocument({ name: "Shop", steps });
  const { tab, visit, field, sees } = await openDashboard(gateway);
  await visit(`/agents/${id}/flow`);
  await tab.getByRole("button", { name: "Step act" }).click();
  await field("Name").clear();
  await field("Name").pressSequentially("ask");
  await sees("Another one has this name.");
  await tab.keyboard.press("Tab");
  await expect.poll(() => field("Name").inputValue()).toBe("act");
});
