import { objectSchema, startGateway } from "../support/gateway.ts";
import { startHttpServer } from "../support/http-server.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";

// A label of more than 63 characters fails in the resolver library, so no query leaves the machine.
export const UNRESOLVABLE = `${"x".repeat(70)}.invalid`;

/** An empty gateway, a backend that it may reach, and a model that plays `script`. */
export async function startApi({ script = [], answer, env } = {}) {
  const llm = await startScriptedLlm(script);
  const backend = await startHttpServer(answer);
  const gateway = await startGateway({ env: { ...llm.env, ...env }, allow: [backend.url] });
  const v1 = (method, path, body, options) => gateway.request(method, `/api/v1${path}`, body, options);
  const data = (method, path, body, options) => gateway.call(method, `/api/v1${path}`, body, options);
  const parcelTool = (fields = {}) => ({
    name: "Find parcel",
    key: "find_parcel",
    description: "Find where a parcel is, given its tracking code.",
    type: "api_request",
    parameters_schema: objectSchema({ code: { type: "string", description: "The tracking code." } }),
    risk_level: "read",
    ...fields,
    config: { url: `${backend.url}/v1/{code}`, method: "GET", path_parameters: [{ name: "code" }], ...fields.config },
  });
  const publish = async (list, fields) =>
    data("POST", `/${list}/${(await data("POST", `/${list}`, fields)).id}/publish`);
  return { llm, backend, gateway, v1, data, parcelTool, publish };
}
