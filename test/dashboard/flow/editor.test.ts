import { expect, test } from "vitest";
import { importDesk, openDashboard, startWorld } from "../harness.ts";
import { largeRetellFlow } from "./flows.ts";

const offered = (request) =>
  (request.tools ?? []).map((tool) => tool.function.name).filter((name) => name !== "no_tools");

async function openFlow(gateway, id, options) {
  const dashboard = await openDashboard(gateway, options);
  const { tab } = dashboard;
  const panel = tab.getByRole("region", { name: "Selected" });
  const node = (name) => tab.locator(".flow-canvas").getByRole("button", { name: new RegExp(`^${name}\\b`) });
  await dashboard.visit(`/agents/${id}/flow`);
  return {
    ...dashboard,
    panel,
    node,
    fill: (label, text) => panel.getByLabel(label, { exact: true }).fill(text),
    async pick(button, choice) {
      await dashboard.press(button);
      await dashboard.dialog.press(choice);
    },
    isLit: (name) => expect.poll(() => node(name).getAttribute("aria-current")).toBe("step"),
    async saved() {
      await tab.keyboard.press("Control+s");
      await tab.getByText("Unsaved", { exact: true }).waitFor({ state: "detached" });
      return gateway.call("GET", `/api/v1/assistants/${id}`);
    },
  };
}

test("a flow is built on the canvas, its steps offer just the tools chosen, and a test lights up its way", async () => {
  const world = await startWorld();
  const { gateway, llm, backend } = world;
  const { id } = await importDesk(world, { steps: undefined });
  const { tab, panel, node, fill, pick, press, tester, say, isLit, saved, expectAccessible } = await openFlow(
    gateway,
    id,
  );

  await pick("Add", "Step");
  await fill("Name", "Greet");
  await pick("Connect", "Step");
  await fill("Name", "greet");
  await panel.getByText("Another one has this name").waitFor();
  await fill("Name", "Quote");
  await panel.getByLabel("Only these").check();
  await panel.getByLabel("quote_fare").check();
  await pick("Connect", "Hang up");
  await fill("Name", "Anything");
  await panel.getByLabel("All tools").check();

  await node("Step Quote").click();
  await panel.getByRole("button", { name: "Remove: To Anything" }).click();
  await press("Add a branch");
  await press("Add a condition");
  await fill("Variable", "quote");
  await panel.getByLabel("Test").selectOption("is set");
  await expectAccessible("a step's fields");
  await node("Step Quote").locator(".source").dragTo(node("Step Greet"));
  await fill("When to go to Greet", "The caller starts over");
  await tab.locator(".flow-label", { hasText: "If quote is set" }).click();
  await press("Remove this line");
  await tab.getByText("Removed the line from Quote to Anything.").waitFor();
  await press("Undo");
  await node("Step Greet").click();
  await fill("Name", "Welcome");
  expect((await saved()).steps).toMatchObject([
    { name: "Welcome", tools: [], valid_steps: ["Quote"] },
    {
      tools: ["quote_fare"],
      valid_steps: ["Welcome"],
      criteria: expect.stringContaining("\n- Welcome: The caller starts over"),
      branches: [{ step: "Anything", when: [{ left: "{{quote}}", is: "exists" }] }],
    },
    { name: "Anything", tools: "all" },
  ]);

  await tester.press("Start by text");
  await isLit("Step Welcome");
  await say('quote_fare {"to": "pier"}');
  await tester.sees("not available in this step");
  expect(backend.requests).toEqual([]);
  expect(offered(llm.requests[0])).toEqual(["next_step"]);
  await say("next_step {}");
  await isLit("Step Quote");
  await tester.sees("Heard: You are now in the step Quote");
  expect(offered(llm.requests.at(-1))).toEqual(["quote_fare", "next_step"]);
  await say('quote_fare {"to": "pier"}');
  await isLit("Step Anything");
  await expect.poll(() => offered(llm.requests.at(-1))).toEqual(["quote_fare", "book_ride", "end_call"]);
  await tester.press("End");
  await expect.poll(() => tab.locator(".flow-node[aria-current]").count()).toBe(0);
});

test("a member is built as any agent is, and handoffs are picked, drawn and followed", async () => {
  const world = await startWorld();
  const { gateway, llm } = world;
  await gateway.parseAgentDocument({ name: "Night line", first_message: "Night line here." });
  const { id } = await importDesk(world, { steps: undefined });
  const { tab, node, fill, pick, press, field, tester, say, isLit, saved, visit } = await openFlow(gateway, id);
  const seat = (name) => tab.getByRole("group", { name: "Squad" }).getByRole("button", { name });
  const part = (name) => tab.getByRole("group", { name: "Parts of the member" }).getByRole("button", { name }).click();

  await pick("Add", "New member");
  await fill("Name", "Billing");
  await fill("Said before handing off", "One moment.");
  await press("Edit its prompt, tools and voice");
  await field("System prompt").fill("You handle invoices.");
  await part("Flow");
  await pick("Add", "Questions");
  await pick("Add", "Step");
  await pick("Connect", "Front desk");
  await pick("Connect", "Night line");
  expect(await saved()).toMatchObject({
    tools: [{}, {}, { key: "to_billing", config: { assistant: "Billing", message: "One moment." } }],
    squad: [{ steps: [{ gather: { then_step: "New step" } }, { tools: ["to_front_desk", "to_night_line"] }] }],
  });

  await seat("Front desk").click();
  await tester.press("Start by text");
  await isLit("Start Front desk");
  await say("to_billing {}");
  await isLit("Member Billing");
  await expect.poll(() => llm.requests.at(-1).messages[0].content).toContain("You handle invoices.");
  await seat(/Billing.*Now/).click();
  await part("Flow");
  await isLit("Questions Questions");
  await say('gather_submit {"answer": "Ada"}');
  await isLit("Step New step");
  await say("to_night_line {}");
  await tester.sees("Night line here.");
  await isLit("Agent Night line");

  await seat("Front desk").click();
  await visit(`/agents/${id}/flow?at=squad[0].tools[1]`);
  await tab.getByRole("region", { name: "Tools", exact: true }).getByText("to_night_line").first().waitFor();
  await seat("Front desk").click();
  await node("Member Billing").press("Delete");
  const { tools, squad } = await saved();
  expect([tools.length, squad]).toEqual([2, undefined]);
});

test("an imported flow of 40 steps is readable, and loses nothing to edits by keyboard on a phone", async () => {
  const { gateway } = await startWorld();
  const { id } = await gateway.call("POST", "/api/v1/assistants/import", largeRetellFlow());
  const imported = (await gateway.call("GET", `/api/v1/assistants/${id}`)).steps;
  const steps = imported.with(30, { ...imported[30], tools: ["lost"], history: "spoken" });
  await gateway.call("PATCH", `/api/v1/assistants/${id}`, { steps });
  const { tab, panel, node, visit, saved } = await openFlow(gateway, id, { viewport: { width: 390, height: 800 } });
  const keys = async (...names) => {
    for (const name of names) await tab.keyboard.press(name);
  };

  await node("Step menu").waitFor();
  expect(await tab.locator(".flow-node").count()).toBe(41);
  await expect.poll(() => tab.locator(".react-flow__edge").count()).toBe(46);
  await expect.poll(async () => (await node("Step menu").boundingBox()).width).toBeGreaterThan(150);
  expect(await node("Step person").innerText()).toContain("From 39 places");

  await node("Start Parcel desk").focus();
  await keys("Tab", "Enter", "Tab", "Tab", "Tab");
  await tab.keyboard.type("main");
  await keys("Escape", "Tab", "Delete");
  await tab.getByText("Removed orders_0.").waitFor();
  await keys("Enter");
  await node("Step orders_0").waitFor();
  const renamed = JSON.stringify(steps).replaceAll('"menu"', '"main"').replaceAll("- menu:", "- main:");
  expect((await saved()).steps).toEqual(JSON.parse(renamed));
  expect(await tab.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

  await visit(`/agents/${id}/flow?at=steps[30].tools`);
  await panel.getByText(/no tool .lost/).waitFor();
  expect(await node("Step stock_5 Has a warning").getAttribute("aria-pressed")).toBe("true");
});

test("contexts are added, entered, renamed and removed", async () => {
  const world = await startWorld();
  const { id } = await importDesk(world);
  const { tab, panel, node, fill, pick, press, saved } = await openFlow(world.gateway, id);
  await node("Step quote").click();
  expect(await panel.getByLabel("Those of the step before").isChecked()).toBe(true);
  await pick("Connect", "Context");
  await fill("Name", "Sales");
  await pick("Add", "Step");
  const first = await saved();
  expect(first.steps).toBeUndefined();
  expect(first.contexts).toMatchObject({
    default: { steps: [{ valid_steps: ["book", "done"], valid_contexts: ["Sales"] }, {}, {}] },
    Sales: { steps: [{ name: "New step" }] },
  });

  await node("Context Sales").press("Enter");
  await fill("Name", "Shop");
  expect(Object.keys((await saved()).contexts)).toEqual(["default", "Shop"]);
  await press("Remove Shop");
  expect(JSON.stringify((await saved()).contexts)).not.toContain("Shop");
  expect(await tab.locator(".flow-node").count()).toBe(5);
});

test("a viewer reads every step, and can neither change nor test it", async () => {
  const world = await startWorld();
  const { gateway } = world;
  const { id } = await importDesk(world, { squad: [{ name: "Billing" }] });
  const { key } = await gateway.call("POST", "/api/v1/api-keys", { name: "Viewer", scope: "read" });
  const { tab, panel, node, tester } = await openFlow(gateway, id);
  await tab.request.post(`${gateway.url}/api/v1/sign-in`, { headers: { "x-api-key": key } });
  await tab.reload();
  await tester.sees("Your role cannot test");
  await node("Step book").press("Delete");
  await node("Step book").press("Enter");
  expect(await panel.getByLabel("Instructions").isDisabled()).toBe(true);
  expect(await tab.getByRole("button", { name: /^(Add|Connect|Remove|Start here|Start by)/ }).count()).toBe(0);
  expect(await tab.locator(".flow-node .connectablestart").count()).toBe(0);
});
