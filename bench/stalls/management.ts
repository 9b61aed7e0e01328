import {
  agentOf,
  anchoredOpenApi,
  plainOpenApi,
  SIZES,
  telenowAgentOf,
  times,
  toolOf,
  variables,
  words,
} from "./inputs.ts";
import { PAGE, type Scene, V1 } from "./scene.ts";

/** The routes that tools and assistants have in common. */
async function walkDrafts(
  { walker }: Scene,
  collection: string,
  draft: object,
  copy: object,
  trial: [string, object],
): Promise<void> {
  const one = `${collection}/${(await walker.ask("POST", collection, draft)).id}`;
  await walker.ask("POST", `${one}/publish`);
  await walker.ask("PUT", one, { ...draft, description: words(1000) });
  await walker.ask("PATCH", one, { description: words(1800) });
  await walker.ask("POST", `${one}/publish`);
  const parts = ["", "/validate", "/usage", "/preview", "/publication", "/versions", "/versions/1", "/versions/1/diff"];
  await walker.readAll(collection + PAGE, ...parts.map((part) => one + part));
  await walker.ask("POST", `${one}/versions/1/restore`);
  await walker.ask("POST", one + trial[0], { ...trial[1], variables });
  await walker.ask("DELETE", `${collection}/${(await walker.ask("POST", `${one}/duplicate`, copy)).id}`);
}

export async function walkAgents(scene: Scene): Promise<void> {
  const { walker, round, backend, mcpUrl, agentId } = scene;
  const [anchored, many] = [anchoredOpenApi(backend, `shared${round}`), plainOpenApi(backend, `many${round}`, 500)];
  await walker.ask("POST", `${V1}/tools/import`, anchored, { label: "432 kB, one YAML anchor" });
  await walker.ask("POST", `${V1}/tools/import`, many, { label: "500 operations" });
  await walker.ask("POST", `${V1}/tools/import`, `curl ${backend}/curl${round} --json '${JSON.stringify(variables)}'`);
  await walker.ask("POST", `${V1}/assistants/import`, agentOf(backend, `huge${round}`, 500), { label: "500 tools" });
  await walkDrafts(scene, `${V1}/tools`, toolOf(backend, `wide${round}`, 50), { key: `copy${round}` }, ["/test", {}]);
  await walkDrafts(scene, `${V1}/assistants`, agentOf(backend, `draft${round}`), {}, [
    "/test-tool",
    { name: `draft${round}_0` },
  ]);
  await walker.ask("GET", `${V1}/assistants/${agentId}/import-notes`);
  await walker.ask("DELETE", `${V1}/assistants/${agentId}/import-notes/changed-1`);
  await walker.ask("POST", `${V1}/mcp/verify`, { url: mcpUrl });
  await walker.ask("POST", `${V1}/mcp/tools`, { url: mcpUrl, prefix: `mcp${round}` });

  const agent = telenowAgentOf(backend, `telenow${round}`);
  const one = `/api/agents/${(await walker.ask("POST", "/api/agents", agent)).id}`;
  await walker.ask("PUT", one, { ...agent, description: words(1000) });
  await walker.ask("PATCH", one, { description: words(1800) });
  await walker.readAll(`/api/agents${PAGE}`, one);
  await walker.ask("DELETE", one);
}

export async function walkAccess({ walker, round, signInToken }: Scene): Promise<void> {
  const key = await walker.ask("POST", `${V1}/api-keys`, { name: `key${round}`, scope: "read" });
  await walker.readAll(`${V1}/api-keys${PAGE}`, `${V1}/me`);
  await walker.ask("DELETE", `${V1}/api-keys/${key.id}`);
  await walker.ask("POST", `${V1}/sign-in`);
  await walker.ask(
    "POST",
    `${V1}/sign-in-link`,
    { token: signInToken },
    { headers: { "x-requested-with": "dashboard" } },
  );
  await walker.ask("DELETE", `${V1}/sign-in`);

  const { id } = await walker.ask("POST", `${V1}/credentials`, {
    name: `token${round}`,
    value: "0123456789".repeat(40),
  });
  const one = `${V1}/credentials/${id}`;
  await walker.ask("PATCH", one, { value: "9876543210".repeat(40) });
  await walker.readAll(`${V1}/credentials${PAGE}`, one, `${one}/usage`);
  await walker.ask("DELETE", one);
}

export async function walkDoctor({ walker, agentId, backend }: Scene): Promise<void> {
  await walker.ask("POST", `${V1}/doctor`, { assistant_id: agentId });
  await walker.readAll("/doctor/nonce", `${V1}/voices`, `${V1}/models`, `${V1}/providers`, `${V1}/setup`);
  await walker.ask("POST", `${V1}/voices/sample`, { voice: { provider: "deepgram" }, text: words(150) });
  const variables = { GROQ_API_KEY: "scripted-key", GROQ_BASE_URL: `${backend}/v1` };
  await walker.ask("POST", `${V1}/providers`, { provider: "groq", variables });
}

export async function walkKnowledge({ walker, round }: Scene): Promise<void> {
  const bases = `${V1}/knowledge-bases`;
  const base = `${bases}/${(await walker.ask("POST", bases, { name: `Handbook ${round}`, embedding: { provider: "none" } })).id}`;
  const text = times(SIZES.documentSections, (n) => `## Section ${n}\n\n${words(900)}`).join("\n\n");
  const { id } = await walker.ask("POST", `${base}/documents?name=one.md`, text);
  await walker.ask("POST", `${base}/documents?name=other.md`, text);
  await walker.ask("PATCH", base, { description: words(1800) });
  await walker.readAll(
    bases,
    base,
    `${base}/usage`,
    `${base}/documents`,
    `${base}/documents/${id}/passages${PAGE}`,
    `${base}/search?query=parcels`,
  );
  await walker.ask("DELETE", `${base}/documents/${id}`);
  await walker.ask("DELETE", base);
}

export async function walkPages({ walker, slug }: Scene): Promise<void> {
  await walker.readAll("/healthz", "/readyz", "/metrics", "/openapi.json", "/assistant.schema.json");
  await walker.readAll("/", "/web/dashboard.js", `/p/${slug}`, `/p/${slug}/about`);
  await walker.readAll(`${V1}/tool-types`, `${V1}/connectors`, `${V1}/carriers`);
  await walker.ask("POST", `/p/${slug}/sessions`, {});
}
