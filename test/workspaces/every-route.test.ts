import { expect, test } from "vitest";
import { mayUse } from "../../src/api/admission.ts";
import { addMember } from "../support/people.ts";
import { keyedRoutes, nameOf, probesOf, requestTo, send } from "./probes.ts";
import { CALLER, furnish, rowsOf, startOperator } from "./scene.ts";

const NEVER_EXISTED = "01a2d659-972c-7000-8000-0123456789ab";
/** Their rows are not named in requests, or are written by a read or in the background. */
const BOOKKEEPING = /^(?:audit_log|call_series|call_terms|figure_|session_facts|session_states|session_words|search_)/;

const hasParameter = ({ url }) => url.includes(":");
const ownRoutes = keyedRoutes.filter(({ access }) => access !== "operator" && access !== "member");
const withoutBookkeeping = (tables) => Object.entries(tables).filter(([name]) => !BOOKKEEPING.test(name));

async function idsOf(operator, { id }) {
  const ids = withoutBookkeeping(await rowsOf(operator, id)).flatMap(([, rows]) => rows.flatMap((row) => row.id ?? []));
  // Each workspace has this one.
  return ids.filter((each) => each !== "+14155550188");
}

async function startTwo() {
  const scene = await startOperator();
  const [alder, birch] = [await scene.addWorkspace("Alder"), await scene.addWorkspace("Birch")];
  await furnish(scene, alder, "alder", "+14155550101");
  await furnish(scene, birch, "birch", "+14155550102");
  const { operator } = scene;
  const headersOf = async (client, scope = "admin") => {
    const { key } = await client.call("POST", "/api/v1/api-keys", { name: "Probe", scope, requests_per_minute: 1e6 });
    return { "x-api-key": key };
  };
  const [theirs, own] = [await idsOf(operator, alder), await idsOf(operator, birch)];
  return { operator, alder, birch, theirs, own, headersOf };
}

/** For each route, the first of `ids` that its path's first parameter finds. */
async function subjectsAmong(url, headers, ids) {
  const prefixOf = (route) => /^.*?:\w+/.exec(route.url)?.[0];
  const found = new Map();
  for (const route of ownRoutes.filter((each) => each.method === "GET" && hasParameter(each))) {
    for (const id of found.has(prefixOf(route)) ? [] : ids)
      if ((await send(url, headers, requestTo(route, [id]))).status === 200) found.set(prefixOf(route), id);
  }
  return (route) => found.get(prefixOf(route)) ?? NEVER_EXISTED;
}

test("another workspace's id, in any route's path, filter or body, is answered as one that never existed", async () => {
  const { operator, alder, birch, theirs, own, headersOf } = await startTwo();
  const [headers, ownerHeaders] = [await headersOf(birch), await headersOf(alder)];
  const subjectOf = await subjectsAmong(operator.url, headers, own);
  const before = withoutBookkeeping(await rowsOf(operator, alder.id));
  const faults = [];
  const answerTo = async (probe, id) => {
    const request = probe.of(id);
    const { status, text } = await send(operator.url, headers, request);
    if (text.includes("alder")) faults.push(`${request.method} ${request.path} shows ${text}`);
    // What was made has an id and a time of its own, so only what is said of it is compared.
    const said = status < 300 && request.method !== "GET" ? JSON.stringify(JSON.parse(text).findings ?? []) : text;
    return `${status} ${said.replaceAll(new RegExp(id.replace("+", "(?:\\+|%2B)").replaceAll("-", "[-_]"), "gi"), "ID")}`.replace(
      /\d{4}-\d\d-\d\dT[\d:.]+Z/g,
      "TIME",
    );
  };

  for (const route of ownRoutes.filter(({ url }) => url !== "/api/v1/sign-in")) {
    const plain = { of: () => requestTo(route, [subjectOf(route)]) };
    if (route.method === "GET") await answerTo(plain, NEVER_EXISTED);
    for (const probe of probesOf(route, [subjectOf(route)])) {
      const takesNumber = probe.place === "path" && route.url.includes(":number");
      const usual = await answerTo(probe, takesNumber ? "+14155560199" : NEVER_EXISTED);
      if (probe.place === "path" && !usual.startsWith("404")) faults.push(`${nameOf(route)} gives ${usual}`);
      for (const id of theirs.filter((each) => each.startsWith("+") === takesNumber)) {
        const answer = await answerTo(probe, id);
        if (answer !== usual) faults.push(`${nameOf(route)}, ${id} in the ${probe.place}: ${answer}, not ${usual}`);
      }
    }
  }
  await birch.call("POST", "/api/v1/erasures", { number: CALLER, identifier: "said-alder" });

  expect(faults).toEqual([]);
  expect(withoutBookkeeping(await rowsOf(operator, alder.id))).toEqual(before);
  // Each route must have been tried with an id that exists. If one is missing here, add its kind to `furnish`.
  const unreached = [];
  const outermost = ownRoutes.filter(({ url }) => /^[^:]*:\w+$/.test(url));
  const families = new Set(ownRoutes.filter(hasParameter).map(({ url }) => url.split(":")[0]));
  for (const family of families) {
    const within = (each) => each.url.startsWith(`${family}:`);
    const route = outermost.find(within) ?? ownRoutes.find(within);
    let isReached = false;
    for (const id of theirs)
      isReached ||= ![404, 422].includes((await send(operator.url, ownerHeaders, requestTo(route, [id]))).status);
    if (!isReached) unreached.push(family);
  }
  expect(unreached).toEqual([]);
}, 240_000);

test("each role and key reaches only its routes, and no other workspace through them", async () => {
  const { operator, alder, birch, theirs, own, headersOf } = await startTwo();
  const callers = {};
  for (const scope of ["admin", "sessions", "read"]) callers[scope] = await headersOf(birch, scope);
  for (const role of ["owner", "editor", "viewer", "analyst"])
    callers[role] = { cookie: (await addMember(birch, role)).cookie, "x-requested-with": "dashboard" };
  const ownSubjectOf = await subjectsAmong(operator.url, callers.admin, own);
  const theirSubjectOf = await subjectsAmong(operator.url, await headersOf(alder), theirs);
  const before = withoutBookkeeping(await rowsOf(operator, alder.id));

  const faults = [];
  const admitted = {};
  for (const [who, headers] of Object.entries(callers)) {
    admitted[who] = [];
    for (const route of keyedRoutes.filter(({ url }) => url !== "/api/v1/sign-in")) {
      const id = route.access === "operator" ? alder.id : theirSubjectOf(route);
      const { status, text } = await send(operator.url, headers, requestTo(route, [id]));
      const isAdmitted = mayUse(route, who, birch.id) && route.url !== "/metrics";
      if ((status === 403) === isAdmitted || status === 401 || status >= 500 || text.includes("alder"))
        faults.push(`${who}: ${nameOf(route)} gives ${status} ${text}`);
      if (isAdmitted && route.access !== "member") admitted[who].push(nameOf(route));
      if (who !== "analyst" || route.method !== "GET") continue;
      const shown = (await send(operator.url, headers, requestTo(route, [ownSubjectOf(route)]))).text;
      if (shown.includes("said-birch") || shown.includes(CALLER))
        faults.push(`analyst: ${nameOf(route)} shows ${shown}`);
    }
  }

  expect(faults).toEqual([]);
  expect(withoutBookkeeping(await rowsOf(operator, alder.id))).toEqual(before);
  for (const who of ["viewer", "analyst", "read"])
    expect(admitted[who].filter((name) => !name.startsWith("GET"))).toEqual(
      who === "analyst" ? [] : ["POST /api/v1/sessions/:id/listen"],
    );
  expect(admitted.analyst).toContain("GET /api/v1/tool-calls/stats");
  expect(admitted.editor.filter((name) => /api-keys|members|\/workspace\/export|PATCH .*workspace/.test(name))).toEqual(
    [],
  );
  expect(admitted.owner).toEqual(admitted.admin);
}, 240_000);
