import { startApi } from "../api/scene.ts";

/** An API whose backend stands for the imported service. `run` gives the request that the backend then received. */
export async function startImports() {
  const api = await startApi();
  const attempt = (body, query = "") => api.v1("POST", `/tools/import${query}`, body);
  const importing = async (body, query) => {
    const reply = await attempt(body, query);
    if (reply.status >= 300) throw new Error(reply.text);
    return { tools: reply.body.data.tools, findings: reply.body.findings ?? [], text: reply.text };
  };
  const run = async ({ id }, args = {}) => {
    const trial = await api.data("POST", `/tools/${id}/test`, { arguments: args });
    if (trial.status !== "succeeded") throw new Error(JSON.stringify(trial));
    return api.backend.requests.at(-1);
  };
  return { ...api, origin: api.backend.url, attempt, importing, run };
}
