import { startFakeCarrier } from "../../support/carriers/fake-carrier.ts";
import { startFakeDeepgram } from "../../support/providers/fake-deepgram.ts";
import { importDesk, startWorld } from "../harness.ts";

/** A gateway with something on every page. `items` are the routes of those that have their own, the agent's first. */
export async function furnish() {
  const [deepgram, carrier] = await Promise.all([startFakeDeepgram(), startFakeCarrier("twilio")]);
  const world = await startWorld({ env: { ...deepgram.env, ...carrier.env } });
  const { gateway, backend } = world;
  const create = async (collection, body) => (await gateway.call("POST", `/api/v1/${collection}`, body)).id;
  const { id } = await importDesk(world);
  const hook = await create("hooks", { target_url: `${backend.url}/events` });
  const config = { url: backend.url };
  const tool = await create("tools", { name: "Find", description: "Finds.", type: "api_request", config });
  await carrier.bind(gateway, { assistant_id: id });
  const campaign = await create("campaigns", { name: "Reminders", assistant_id: id, time_zone: "UTC" });
  await create(`campaigns/${campaign}/contacts`, "phone\n+14155550201");
  const base = await create("knowledge-bases", { name: "Handbook", embedding: { provider: "none" } });
  await create("credentials", { name: "depot", value: "a-long-secret-value" });
  await create("alerts", { type: "write_in_doubt", url: `${backend.url}/alerts` });
  await create("workspaces", { name: "North" });
  await gateway.call("PUT", "/api/v1/budget", { amount: 100 });
  const chat = await gateway.startSession(id);
  await chat.say('quote_fare {"to": "pier"}');
  await chat.end();
  const live = await gateway.startSession(id);
  await gateway.call("PATCH", `/api/v1/assistants/${id}`, { first_message: "Front desk." });
  await create(`assistants/${id}/experiments`, { version: "draft", share: 0.1 });
  const items = [
    `/agents/${id}`,
    `/tools/${tool}`,
    `/calls/${chat.id}`,
    `/calls/${live.id}`,
    `/webhooks/${hook}`,
    `/campaigns/${campaign}`,
    `/knowledge/${base}`,
  ];
  return { gateway, items };
}

/** All that the menu leads to, the items, and the tabs of each. A new page is toured without being named here. */
export async function routesOnShow({ tab, visit }, items) {
  const linksIn = (selector) => tab.locator(selector).evaluateAll((links) => links.map(({ hash }) => hash.slice(1)));
  const routes = new Set([...(await linksIn("nav[aria-label=Main] a")), ...items]);
  for (const route of [...routes]) {
    await visit(route);
    for (const own of await linksIn("nav.tabs a")) routes.add(own);
  }
  return [...routes];
}
