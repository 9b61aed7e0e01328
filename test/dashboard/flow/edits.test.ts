import fc from "fast-check";
import { expect, test } from "vitest";
import { layOut, NODE } from "../../../dashboard/flow/layout.ts";
import { connect, disconnect } from "../../../dashboard/flow/model/connections.ts";
import { graphOf } from "../../../dashboard/flow/model/graph.ts";
import { removeMember, renameAgent } from "../../../dashboard/flow/model/squad.ts";
import { addStep, removeStep, renameContext, renameStep, startAt } from "../../../dashboard/flow/model/step-edits.ts";

const graphFor = (agent) => graphOf(agent, 0, { id: "own", tools: [], agents: [] });
const nodeOf = (graph, name) => graph.nodes.find((node) => node.name === name);

/** The lines between steps, by name. */
function linesOf(agent) {
  const { nodes, edges } = graphFor(agent);
  const name = (id) => nodes.find((node) => node.id === id).name;
  return edges.flatMap(({ from, to, kind }) => (kind === "start" ? [] : `${name(from)}>${name(to)}`)).sort();
}

const NAMES = ["a", "b", "c", "d", "e"];
const reference = fc.constantFrom("next", "A", ...NAMES);
const routes = fc.record(
  {
    valid_steps: fc.array(reference, { maxLength: 3 }),
    branches: fc.array(fc.record({ step: reference }), { maxLength: 2 }),
    gather: fc.record({ then_step: reference }, { requiredKeys: [] }),
  },
  { requiredKeys: [] },
);
const anyFlow = fc
  .tuple(...NAMES.map((name) => routes.map((step) => ({ name, history: "keep", ...step }))))
  .map((steps) => ({ name: "Desk", steps }));

test("an edit changes the lines that it is about, and no others", () => {
  fc.assert(
    fc.property(anyFlow, fc.constantFrom(...NAMES), (agent, name) => {
      const before = linesOf(agent);
      const node = nodeOf(graphFor(agent), name);
      const renamed = renameStep(agent, node, "z");
      expect(linesOf(renamed)).toEqual(before.map((line) => line.replace(name, "z")).sort());
      expect(renamed.steps.map(({ history }) => history)).toEqual(NAMES.map(() => "keep"));
      expect(linesOf(startAt(agent, node))).toEqual(before);
      expect(linesOf(addStep(agent, node.context, { name: "z", valid_steps: [] }))).toEqual(before);
      // Questions that led to the removed step leave their own step's routes to apply.
      const left = linesOf(removeStep(agent, node));
      const kept = before.filter((line) => !line.includes(name));
      expect(
        agent.steps.some(({ gather }) => gather?.then_step) ? kept.filter((line) => left.includes(line)) : left,
      ).toEqual(kept);
    }),
    { seed: 21, numRuns: 300 },
  );
});

test("new names follow through contexts, data maps and the squad, and a removed member takes its handoffs along", () => {
  const agent = {
    name: "Desk",
    contexts: {
      default: { initial_step: "ask", steps: [{ name: "ask", valid_contexts: ["Sales"], tools: ["route", "back"] }] },
      sales: { valid_contexts: ["default"] },
    },
    tools: [
      {
        key: "jump",
        config: { data_map: { output: { action: [{ change_step: "ask" }, { change_context: "sales" }] } } },
      },
      { key: "route", type: "handoff", config: { destinations: [{ assistant: "Billing" }, { assistant: "Help" }] } },
      { key: "back", type: "handoff", config: { assistant: "billing", history: 4 } },
    ],
    squad: [
      { name: "Billing" },
      { name: "Help", tools: [{ key: "on", type: "handoff", config: { assistant: "Billing" } }] },
    ],
  };
  const graph = graphFor(agent);
  const stepped = renameStep(agent, nodeOf(graph, "ask"), "greet");
  const renamed = renameAgent(renameContext(stepped, nodeOf(graph, "sales").context, "shop"), 1, "Invoices");
  expect(JSON.stringify(renamed)).toBe(
    JSON.stringify(agent)
      .replaceAll('"ask"', '"greet"')
      .replace(/sales/gi, "shop")
      .replace(/billing/gi, "Invoices"),
  );

  const left = removeMember(agent, [], 1);
  expect(left.squad).toEqual([{ name: "Help", tools: [] }]);
  expect(left.tools.slice(1)).toMatchObject([{ key: "route", config: { destinations: [{ assistant: "Help" }] } }]);
  expect(left.contexts.default.steps[0].tools).toEqual(["route"]);
});

test("a draft with fields of any type can be drawn, connected and disconnected", () => {
  const json = fc.jsonValue({ maxDepth: 2 });
  const having = (names) =>
    fc.record(Object.fromEntries(names.split(" ").map((name) => [name, json])), { requiredKeys: [] });
  const steps = fc.array(fc.oneof(json, having("name valid_steps valid_contexts gather branches tools criteria")));
  const tools = fc.array(having("name key config").map((tool) => ({ ...tool, type: "handoff" })));
  fc.assert(
    fc.property(fc.oneof(anyFlow, fc.record({ steps, tools, contexts: json, squad: json })), (agent) => {
      const graph = graphFor(agent);
      const ids = graph.nodes.map(({ id }) => id);
      const { corners } = layOut(
        ids,
        graph.edges.map((edge) => ({ ...edge, hasLabel: edge.label !== "" })),
      );
      const places = [...corners.values()];
      for (const one of places)
        expect(
          places.filter(({ x, y }) => Math.abs(x - one.x) < NODE.width && Math.abs(y - one.y) < NODE.height),
        ).toEqual([one]);
      const [from, to] = [graph.nodes[1] ?? graph.nodes[0], graph.nodes.at(-1)];
      graphFor(connect(graph, from, to) ?? disconnect(graph, [], from, to) ?? agent);
    }),
    { seed: 9, numRuns: 200 },
  );
});
