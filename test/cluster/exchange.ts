import { createBalancer } from "../support/balancer.ts";
import { startFakeCarrier } from "../support/carriers/fake-carrier.ts";
import { connect } from "../support/client.ts";
import { functionTool } from "../support/gateway.ts";
import { listenForTest } from "../support/http-server.ts";
import { startFakeDeepgram } from "../support/providers/fake-deepgram.ts";
import { startCluster } from "./scene.ts";

/** Nodes behind a balancer that gives each request to the next. `start(cluster)` starts one. */
export async function startExchange(carrierName, start, { count = 3, answer, origin, tools = [] } = {}) {
  const origins = [];
  const url = await listenForTest(createBalancer(origins));
  const [deepgram, carrier] = await Promise.all([startFakeDeepgram(), startFakeCarrier(carrierName)]);
  const cluster = await startCluster({
    answer,
    origin,
    env: { ...deepgram.env, ...carrier.env, CALLWRIGHT_PUBLIC_URL: url },
  });
  const nodes = await Promise.all(Array.from({ length: count }, () => start(cluster)));
  origins.push(...nodes.map((node) => node.url));
  const api = connect(url);
  const assistant = await api.parseAgentDocument({
    name: "Depot",
    first_message: "Depot here.",
    voice: { provider: "deepgram" },
    transcriber: { provider: "deepgram" },
    call_handling: { speculate: false, record: origin !== undefined },
    tools: [functionTool(cluster.backend, "book"), ...tools],
  });
  await carrier.bind(api, { assistant_id: assistant.id });
  const records = async () =>
    Promise.all((await api.call("GET", "/api/v1/sessions")).map(({ id }) => api.session(id).record()));
  return { ...cluster, api, carrier, assistant, nodes, origins, records };
}

export async function startCampaign({ api, assistant }, numbers) {
  const settings = {
    name: "Reminders",
    assistant_id: assistant.id,
    time_zone: "UTC",
    concurrency: 2,
    calls_per_second: 10,
  };
  const { id } = await api.call("POST", "/api/v1/campaigns", {
    ...settings,
    calling_hours: { start: "00:00", end: "24:00" },
  });
  await api.call("POST", `/api/v1/campaigns/${id}/contacts`, ["phone", ...numbers].join("\n"));
  await api.call("POST", `/api/v1/campaigns/${id}/start`);
  return async () => (await api.request("GET", `/api/v1/campaigns/${id}`)).body.data?.status;
}
