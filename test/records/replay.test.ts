import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, runCli } from "../support/cli.ts";
import { connect } from "../support/client.ts";
import { storeSettings } from "../support/database.ts";
import { functionTool, objectSchema, startScene } from "../support/gateway.ts";
import { gate, never } from "../support/http-server.ts";

const CUSTOMER = {
  full_name: "Ingrid Halvorsen",
  email: "ingrid.sæther@halvorsen.test",
  phone: "+447700900123",
  state: "sent",
};
const find = (id) => ({ toolCall: { name: "find", arguments: { id } } });
const CONVERSATION = [
  find("A17"),
  { text: "It is sent, Ingrid." },
  { toolCall: { name: "cancel" } },
  { text: "Cancelled." },
];

function tools(backend, saved = "state") {
  return [
    functionTool(backend, "find", { parameters_schema: objectSchema({ id: "string" }), save: { [saved]: "state" } }),
    functionTool(backend, "cancel", {
      requires_confirmation: true,
      read_back: "Cancel it?",
      rules: { requires_variables: ["state"] },
    }),
  ];
}

/** A finished conversation with a lookup and a confirmed write. `afterwards` is what the model does in replays. */
async function recorded(afterwards = []) {
  const scene = await startScene({
    script: [...CONVERSATION, ...afterwards],
    answer: () => ({ json: CUSTOMER }),
    tools: (backend) => tools(backend),
    session: { identifier: "member-5521", variables: { plan: "gold" } },
  });
  for (const line of ["I am member-5521, on 07700 900 123. Where is A17?", "Cancel it.", "Yes."])
    await scene.chat.say(line);
  await scene.chat.end();
  return { ...scene, replay: replayOf(scene) };
}

function replayOf({ gateway, chat }) {
  return (body) => gateway.call("POST", `/api/v1/sessions/${chat.id}/replay`, body);
}

async function cliBeside({ gateway, llm }, cwd) {
  const env = { CALLWRIGHT_DATA_DIR: gateway.dataDir, ...(await storeSettings(gateway.dataDir)), ...llm.env };
  return (...args) => runCli(args, { env, cwd });
}

test("a replay shows where the model diverges, sends nothing and records nothing", async () => {
  const reworded = [CONVERSATION[0], { text: "On its way." }, ...CONVERSATION.slice(2)];
  const { replay, backend, gateway, llm } = await recorded([...reworded, find("A71"), ...CONVERSATION.slice(1)]);

  const same = await replay();
  const other = await replay({});

  expect(same.diverged_at).toBeNull();
  expect(same.turns.map((turn) => turn.reworded)).toEqual([false, true, false, false]);
  expect(same.turns[3].replayed.tool_calls).toMatchObject([{ name: "cancel", status: "succeeded" }]);
  expect(other.diverged_at).toBe(1);
  expect(other.turns[1].differences).toEqual([{ subject: "find arguments: id", recorded: '"A17"', replayed: '"A71"' }]);
  expect(JSON.parse(llm.lastToolResult())).toEqual(CUSTOMER);
  expect(backend.requests).toHaveLength(2);
  expect(await gateway.call("GET", "/api/v1/sessions")).toHaveLength(1);
});

test("the draft reads the recorded replies anew, and no model need be asked", async () => {
  const { replay, backend, gateway, assistant, llm } = await recorded();
  await gateway.call("PATCH", `/api/v1/assistants/${assistant.id}`, { tools: tools(backend, "renamed") });

  const draft = await replay({ model: "recorded" });

  expect(draft.diverged_at).toBe(2);
  expect(draft.turns[2].differences).toEqual([
    { subject: "cancel status", recorded: "awaiting_confirmation", replayed: "rejected" },
  ]);
  expect((await replay({ model: "recorded", version: "published" })).diverged_at).toBeNull();
  expect(llm.requests).toHaveLength(CONVERSATION.length);
});

test("beside a running gateway, the command saves a scenario that passes and names nobody", async () => {
  const scene = await recorded();
  const cwd = folderWith({ "edited.json": { name: "Desk", tools: tools(scene.backend, "renamed") } });
  const cli = await cliBeside(scene, cwd);

  const saving = await cli("replay", scene.chat.id, "--offline", "--save", "saved.scenario.yaml");

  expect(saving).toMatchObject({ code: 0, stdout: expect.stringContaining("No divergence") });
  const saved = readFileSync(join(cwd, "saved.scenario.yaml"), "utf8");
  expect(saved).not.toMatch(/ingrid|sæ|halvorsen|5521|900 ?123/i);
  expect(saved).toContain("plan: gold");
  expect((await cli("test", ".")).stdout).toMatch(/^PASS/);
  expect((await cli("test", ".", "--agent", "edited.json")).stdout).toMatch(/^FAIL.*cancel status/s);
  expect(await cli("replay", scene.chat.id, "--offline", "--agent", "edited.json")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Turn 2: DIFFERS.*- call +cancel → awaiting_confirmation.*diverges in turn 2/s),
  });
  expect(await cli("replay", "nothing")).toMatchObject({ code: 1, stderr: expect.stringContaining("no session") });
  expect(scene.backend.requests).toHaveLength(2);
  expect(await scene.gateway.call("GET", "/api/v1/sessions")).toHaveLength(1);
});

test("the commands find a call and its agent in any workspace", async () => {
  const scene = await startScene({ script: [{ text: "Hello." }] });
  const grants = { providers: ["openai"] };
  const { api_key } = await scene.gateway.call("POST", "/api/v1/workspaces", { name: "Client", grants });
  const client = connect(scene.gateway.url, api_key);
  const agent = { name: "Theirs", system_prompt: "Help.", model: { provider: "openai" } };
  const chat = await client.startSession((await client.call("POST", "/api/v1/assistants/import", agent)).id);
  await chat.say("Hello?");
  const cli = await cliBeside(scene, folderWith({}));

  expect(await cli("replay", chat.id, "--offline", "--save", "saved.scenario.yaml")).toMatchObject({ code: 0 });
  expect((await cli("test", ".")).stdout).toMatch(/^PASS.*Theirs.*\n+1 passed/);
});

test("interruptions, failures, long replies, secrets, a handoff and a hang-up come out as they did", async () => {
  const arrived = gate();
  const call = (name, given) => ({ toolCall: { name, arguments: given } });
  const scene = await startScene({
    script: [
      call("slow"),
      { toolCalls: [{ name: "broken" }, { name: "long" }, { name: "pin", arguments: { pin: "731942" } }] },
      { text: "Mixed news." },
      call("over"),
      { text: "Goodbye.", ...call("end") },
    ],
    answer({ path }) {
      if (path === "/slow") return arrived.open() ?? never;
      return path === "/broken"
        ? { status: 500, text: "Down" }
        : { json: { state: "sent", notes: "x".repeat(path === "/long" ? 5000 : 1) } };
    },
    tools: (backend) => [
      functionTool(backend, "slow", { risk_level: "read" }),
      functionTool(backend, "broken"),
      functionTool(backend, "long", { save: { state: "state" } }),
      functionTool(backend, "pin", {
        rules: { requires_variables: ["state"] },
        parameters_schema: objectSchema({ pin: { type: "string", sensitive: true } }),
      }),
      { name: "over", description: "Hands over.", type: "handoff", config: { assistant: "Other" } },
    ],
    settings: { squad: [{ name: "Other", tools: [{ name: "end", description: "Ends.", type: "end_call" }] }] },
  });
  const first = scene.chat.say("Look it up.");
  await arrived.opened;
  await Promise.all([scene.chat.say("No, my PIN is 731942."), first]);
  await scene.chat.say("Someone else, please.");

  const report = await replayOf(scene)({ model: "recorded" });

  expect(report.turns.flatMap(({ differences }) => differences)).toEqual([]);
  expect(report.turns.flatMap(({ replayed }) => replayed.tool_calls.map(({ status }) => status))).toEqual([
    ...["cancelled", "failed"],
    ...Array(4).fill("succeeded"),
  ]);
  expect(report.notes).toEqual([expect.stringContaining("Sensitive values")]);
  expect(JSON.stringify(report)).not.toContain("731942");
  const cli = await cliBeside(scene, folderWith({ "saved.yaml": report.scenario }));
  expect((await cli("test", "saved.yaml")).stdout).toMatch(/^PASS/);
});

test("a turn that was injected is left out of the saved scenario", async () => {
  const scene = await startScene({ script: [{ text: "Hello." }, { text: "News." }, { text: "Bye." }] });
  await scene.chat.say("Hi.");
  await scene.gateway.call("POST", `/api/v1/sessions/${scene.chat.id}/inject`, {
    context: "Tell the news.",
    respond: true,
  });
  await expect.poll(async () => JSON.stringify(await scene.chat.record())).toContain("News.");
  await scene.chat.say("Thanks.");

  const { scenario } = await replayOf(scene)({ model: "recorded" });

  const cli = await cliBeside(scene, folderWith({ "saved.yaml": scenario }));
  expect((await cli("test", "saved.yaml")).stdout).toMatch(/^PASS/);
});

test("a call with no recorded reply fails unsent, and a failing model is an error", async () => {
  const scene = await startScene({
    script: [{ text: "Hello." }, find("A17"), { text: "Sorry." }, { status: 400 }],
    tools: (backend) => tools(backend),
  });
  await scene.chat.say("Hi.");

  const report = await replayOf(scene)();

  expect(report.turns[1].differences).toEqual([{ subject: "calls", recorded: "no call", replayed: "find" }]);
  expect(report.notes.join()).toContain("no recorded reply");
  expect(scene.backend.requests).toEqual([]);
  await expect(replayOf(scene)()).rejects.toThrow("The replay failed");
});

test("a call whose request would go elsewhere, or be built otherwise, differs", async () => {
  const lookUp = (backend, config) => ({
    name: "find",
    description: "Finds an order.",
    type: "api_request",
    parameters_schema: objectSchema({ id: "string" }),
    config: {
      url: `${backend.url}/{{call.id}}/orders/{{arguments.id}}`,
      method: "GET",
      query: { at: "{{now}}" },
      ...config,
    },
  });
  const scene = await startScene({ script: [find("A17"), { text: "Sent." }], tools: (to) => [lookUp(to)] });
  const { gateway, assistant, backend, chat } = scene;
  await chat.say("Where is A17?");
  const differencesWith = async (config) => {
    await gateway.call("PATCH", `/api/v1/assistants/${assistant.id}`, { tools: [lookUp(backend, config)] });
    return (await replayOf(scene)({ model: "recorded" })).turns.flatMap(({ differences }) => differences);
  };

  expect(await differencesWith({ timeout_seconds: 3 })).toEqual([]);
  expect(await differencesWith({ url: `${backend.url}/carts/{{arguments.id}}`, method: "DELETE" })).toEqual([
    {
      subject: "find request",
      recorded: `GET ${backend.url}/${chat.id}/orders/A17`,
      replayed: `DELETE ${backend.url}/carts/A17`,
    },
  ]);
  expect(await differencesWith({ query: { purge: "true" } })).toMatchObject([{ subject: "find request: query" }]);
});
