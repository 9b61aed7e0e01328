import { retellAgent } from "../../moving-in/exports.ts";

/** A Retell flow of 40 nodes: a menu, six errands that loop and return to it, and three nodes reached from anywhere. */
export function largeRetellFlow() {
  const edge = (to, prompt) => ({ destination_node_id: to, transition_condition: { type: "prompt", prompt } });
  const node = (id, edges, more) => ({
    id,
    name: id,
    type: "conversation",
    instruction: { type: "prompt", text: `Deal with ${id}, and keep it short.` },
    edges,
    ...more,
  });
  const errands = ["orders", "returns", "billing", "address", "stock", "hours"];
  const stagesOf = (errand) =>
    Array.from({ length: 6 }, (_, at) =>
      node(`${errand}_${at}`, [
        at < 5 ? edge(`${errand}_${at + 1}`, "The caller has answered") : edge("menu", "They need something else"),
        ...(at === 3 ? [edge(`${errand}_1`, "The details were wrong")] : []),
      ]),
    );
  const anywhere = (id) =>
    node(id, [], {
      global_node_setting: {
        condition: `The caller asks for ${id}`,
        go_back_conditions: [edge("", "That is settled")],
      },
    });
  const menu = node(
    "menu",
    errands.map((errand) => edge(`${errand}_0`, `The caller asks about ${errand}`)),
  );
  return retellAgent({ nodes: [menu, ...errands.flatMap(stagesOf), ...["person", "privacy", "repeat"].map(anywhere)] });
}
