import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect } from "vitest";
import { API_KEY } from "../support/client.ts";
import { functionTool, objectSchema, startGateway } from "../support/gateway.ts";
import { listenForTest, startHttpServer } from "../support/http-server.ts";
import { createMcpHost, serving } from "../support/mcp-server.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";
import { openTab } from "../web/harness.ts";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

export const MCP_TOKEN = "mcp-token-0123456789abcdef";

/** The model calls whichever tool the caller names, with the JSON that follows, and then says the result. */
export const obedient = ({ messages }) => {
  const { role, content } = messages.at(-1);
  const [, name, given] = /^(\w+) (\{.*)$/.exec(content) ?? [];
  return role === "user" && name ? { toolCall: { name, arguments: given } } : { text: `Heard: ${content}` };
};

/** An empty gateway, with a model, a backend and an MCP server that it may reach. */
export async function startWorld({ script = obedient, answer, env, model } = {}) {
  const llm = await startScriptedLlm(script, model);
  const backend = await startHttpServer(answer);
  const mcp = createMcpHost(
    serving([
      { name: "check_stock", description: "Counts an item.", annotations: { readOnlyHint: true }, run: () => "Four" },
      {
        name: "reserve",
        description: "Reserves an item.",
        inputSchema: objectSchema({ item: "string" }),
        run: () => "Reserved",
      },
    ]),
    { token: MCP_TOKEN },
  );
  mcp.url = await listenForTest(mcp.server);
  const gateway = await startGateway({ env: { ...llm.env, ...env }, allow: [backend.url, mcp.url] });
  return { llm, backend, mcp, gateway };
}

/** A published agent with a lookup, a booking that asks first, and steps. */
export function importDesk({ gateway, backend }, fields = {}) {
  return gateway.parseAgentDocument({
    name: "Front desk",
    system_prompt: "Help the caller.",
    caller_identity: { enabled: true, label: "Account number" },
    public_page: { slug: "desk" },
    steps: [
      { name: "quote", prompt: "Find the fare.", valid_steps: ["book", "done"] },
      { name: "book", prompt: "Book the ride.", valid_steps: ["quote", "next"] },
      { name: "done", prompt: "Say goodbye.", end: true },
    ],
    tools: [
      functionTool(backend, "quote_fare", {
        risk_level: "read",
        parameters_schema: objectSchema({ to: "string" }),
        save: { quote: "$" },
      }),
      functionTool(backend, "book_ride", { requires_confirmation: true, read_back: "Shall I book it?" }),
    ],
    ...fields,
  });
}

const NOT_BEHIND_DIALOG = "dialog[open] *, body:not(:has(dialog[open])) *";

/** A browser that has signed in, with short ways to use it. */
export async function openDashboard({ url }, options = {}) {
  const tab = await openTab({ viewport: { width: 1440, height: 900 }, reducedMotion: "reduce", ...options });
  tab.setDefaultTimeout(15_000);
  tab.on("dialog", (question) => question.accept());
  const within = (root) => ({
    press: (name) => root.getByRole("button", { name, exact: true }).click(),
    follow: (name) => root.getByRole("link", { name, exact: true }).click(),
    // Behind a dialog that has yet to close, Playwright would fill a field without effect.
    field: (label) => root.getByLabel(label, { exact: true }).and(tab.locator(NOT_BEHIND_DIALOG)),
    sees: (text) => root.getByText(text).filter({ visible: true }).first().waitFor(),
  });
  const page = within(tab);
  await tab.request.post(`${url}/api/v1/sign-in`, { headers: { "x-api-key": API_KEY } });
  await tab.goto(`${url}/#/agents`);
  await tab.getByRole("heading", { name: "Agents" }).waitFor();
  const tester = tab.getByRole("complementary", { name: "Test" });
  return {
    tab,
    ...page,
    dialog: within(tab.getByRole("dialog")),
    tester: within(tester),
    openTab: within(tab.getByRole("navigation", { name: "Sections" })).follow,
    /** Resolves once nothing on the page is loading. */
    async visit(route) {
      await tab.goto(`${url}/#${route}`);
      await tab.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
      await tab.waitForFunction(() => document.querySelector("h1") && !document.querySelector(".loading"));
    },
    async say(text) {
      await tester.getByLabel("Message").fill(text);
      await tab.keyboard.press("Enter");
    },
    /** What is said beside a field. */
    remarkOn: (label) =>
      page.field(label).evaluate((control) => document.getElementById(`${control.id}-remark`)?.textContent),
    /** `part` is a selector, and `rules` names the only ones to run. */
    async expectAccessible(what, { part = "html", rules } = {}) {
      if (!(await tab.evaluate(() => "axe" in window))) await tab.evaluate(AXE);
      const { violations } = await tab.evaluate(
        async ([part, runOnly]) => {
          // Its other results are large, and slow to send here.
          const { violations } = await axe.run(part, { resultTypes: ["violations"], preload: false, runOnly });
          return { violations };
        },
        [part, rules],
      );
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      expect
        .soft(
          serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
          what,
        )
        .toEqual([]);
    },
  };
}
