import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { temporaryDirectory } from "../support/gateway.ts";
import { never, startHttpServer } from "../support/http-server.ts";
import { allPassed, BACKEND, desk, runScenarios, tool } from "./scene.ts";

const EXAMPLES = fileURLToPath(new URL("../../examples", import.meta.url));

const calling = (name, expected, fields = {}) => ({
  caller: "Go on.",
  model: [{ call: name, with: { id: "A17", command: "true", message: "Hello" } }, "Done."],
  expect: { calls: { name, ...expected } },
  ...fields,
});

test("every example agent has scenarios, and they pass", async () => {
  const { code, stdout } = await runCli(["test", EXAMPLES, "--offline"]);

  expect(stdout).not.toMatch(/FAIL|ERROR/);
  for (const name of readdirSync(EXAMPLES)) expect(stdout).toContain(`PASS  ${join(EXAMPLES, name)}/`);
  expect(code).toBe(0);
});

test("failures, delays, retries and timeouts of hours cost no wait", async () => {
  const agent = desk([
    tool("find", {
      risk_level: "read",
      messages: [{ type: "request_delayed", content: "Still looking.", timing_milliseconds: 4000 }],
    }),
    tool("book"),
    tool("retried", { config: { timeout_seconds: 5, retry: { max_attempts: 3, delay_milliseconds: 2000 } } }),
    tool("later", { is_async: true, reply: "model" }),
    { name: "time", description: "The time.", type: "builtin", config: { function: "check_time" } },
  ]);
  const scenarios = {
    background: {
      mocks: { later: { reply: "finished", delay_seconds: 15 } },
      now: "2030-01-31T09:00:00Z",
      turns: [
        calling("later", { status: "running" }),
        { wait_seconds: 7200, model: "It has finished.", expect: { says: "has finished" } },
        calling("time", { result: { $contains: "11:00" } }),
      ],
      expect: { called: [{ name: "later", result: "finished" }, "time"] },
    },
    delayed: {
      mocks: {
        find: [
          { reply: "quick", delay_seconds: 1 },
          { reply: "slow", delay_seconds: 5 },
        ],
      },
      turns: [
        calling("find", {}, { expect: { never_says: "Still looking" } }),
        calling("find", {}, { expect: { says: "still LOOKING", calls: { name: "find", result: "slow" } } }),
      ],
    },
    down: {
      mocks: { book: { error: "Refused." } },
      turns: [calling("book", { result: { error: { code: "unreachable" } } })],
    },
    lost: { mocks: { book: { connection_lost: true } }, turns: [calling("book", { status: "unknown" })] },
    refused: {
      mocks: { book: { status: 503, reply: "Busy" } },
      turns: [calling("book", { result: { $contains: "HTTP 503. Busy" } })],
    },
    retried: {
      mocks: { retried: [{ timeout: true }, { status: 500 }, { reply: "third" }] },
      turns: [calling("retried", { result: "third" })],
    },
    silent: {
      mocks: { book: { timeout: true } },
      turns: [calling("book", { status: "timed_out", result: { $contains: "may have happened" } })],
    },
    chosen: {
      mocks: {
        find: [
          { when: { id: "B2" }, reply: "other" },
          { result: { found: true }, variables: { seen: 1 } },
        ],
      },
      turns: [calling("find", { result: { found: true } })],
      expect: { variables: { seen: 1 } },
    },
  };

  expect((await runScenarios(agent, scenarios)).stdout).toBe(allPassed(scenarios));
});

test("interruptions, confirmations, steps and the line behave as in a call", async () => {
  const agent = desk(
    [
      tool("find", { risk_level: "read" }),
      tool("book"),
      tool("cancel", { requires_confirmation: true }),
      tool("log", { trigger: "end", parameters_schema: undefined }),
      { name: "text", description: "Texts.", type: "sms", config: { message: "Your link." } },
      {
        name: "person",
        description: "Transfers.",
        type: "transfer_call",
        config: { destinations: [{ label: "Desk", number: "+14155550123" }] },
      },
    ],
    { first_message: "Welcome to the desk.", steps: [{ name: "ask" }, { name: "close", tools: [] }] },
  );
  const mocks = {
    find: { reply: "found", delay_seconds: 3 },
    book: { reply: "booked", delay_seconds: 3 },
    cancel: "cancelled",
    log: "ok",
  };
  const cutIn = (name, interrupts, status) => ({
    mocks,
    turns: [
      calling(name, {}),
      { caller: "Wait.", interrupts, model: status === "cancelled" ? "Yes?" : ["Yes?", "It is booked."] },
    ],
    expect: { calls: { name, status } },
  });
  const phone = { mocks, caller: { number: "+14155550100" } };
  const scenarios = {
    "cut-greeting": {
      opening: { expect: { says: "Welcome to", never_says: "desk" } },
      turns: [{ caller: "Hi.", interrupts: { after_words: 2 }, model: "Hello." }],
    },
    "cut-read": cutIn("find", { during: "find" }, "cancelled"),
    "cut-write": cutIn("book", { after_seconds: 1 }, "succeeded"),
    judged: {
      mocks,
      turns: [
        {
          caller: "Cancel it.",
          model: [{ call: "cancel" }, { read_back: "Cancel your order?" }],
          expect: { says: "Cancel your order?" },
        },
        {
          caller: "That would be splendid.",
          model: [{ verdict: "yes" }, "Done."],
          expect: { calls: { name: "cancel", status: "succeeded" } },
        },
        { hang_up: true, expect: { calls: "log", ended: "caller_ended" } },
      ],
    },
    steps: {
      turns: [
        { caller: "Next.", model: [{ call: "next_step", with: { step: "close" } }, "Bye."], expect: { step: "close" } },
        calling("book", { status: "rejected" }),
      ],
    },
    transferred: {
      ...phone,
      turns: [{ caller: "A person.", model: [{ call: "text" }, { call: "person" }] }],
      expect: {
        line: [
          { type: "send_sms", body: "Your link." },
          { type: "connect", to: [["+14155550123"]] },
        ],
        ended: "transferred",
      },
    },
    "transfer-busy": {
      ...phone,
      mocks: { person: { error: "busy" } },
      turns: [calling("person", { status: "failed", result: { $contains: "busy" } })],
      expect: { ended: false },
    },
    "transfer-in-chat": { turns: [calling("person", { result: { $contains: "not_available" } })] },
  };

  expect((await runScenarios(agent, scenarios)).stdout).toBe(allPassed(scenarios));
});

test("each dialect's tools read a mocked reply as they would a real one", async () => {
  const parameters = { type: "object", properties: { id: { type: "string" } } };
  const declared = { description: "Finds an order.", parameters };
  const url = `${BACKEND}/find`;
  const dataMap = {
    webhooks: [{ url: `${url}?id=\${args.id}`, method: "GET", output: { response: "It is ${state}." } }],
  };
  const functions = [
    { function: "find", ...declared, web_hook_url: url },
    { function: "mapped", ...declared, data_map: dataMap },
  ];
  const request = { request: { url: `${BACKEND}/open`, method: "GET", save_variables: true } };
  const files = {
    "swml.json": {
      version: "1.0.0",
      sections: {
        main: [
          request,
          { play: "say:We close at %{request_response.closes}." },
          { ai: { prompt: { text: "Help." }, SWAIG: { functions } } },
        ],
      },
    },
    "vapi.json": {
      name: "Desk",
      firstMessage: "Hi.",
      model: {
        provider: "openai",
        model: "gpt-4o",
        messages: [],
        tools: [{ type: "function", function: { name: "find", ...declared }, server: { url } }],
      },
    },
    "retell.json": {
      llm_id: "llm_1",
      general_prompt: "Help.",
      general_tools: [{ type: "custom", name: "find", ...declared, url, response_variables: { state: "order.state" } }],
    },
    "telenow.json": {
      name: "Desk",
      systemPrompt: "Help.",
      llmProvider: "openai",
      llmModel: "gpt-4o",
      metadata: { tools: [{ name: "find", ...declared, kind: "http", endpoint: url }] },
    },
    "elevenlabs.json": {
      name: "Desk",
      conversation_config: {
        agent: {
          prompt: {
            prompt: "Help.",
            tools: [
              {
                type: "webhook",
                name: "find",
                description: "Finds.",
                api_schema: { url, method: "POST", request_body_schema: parameters },
              },
            ],
          },
        },
      },
    },
  };
  const plain = (agent) => ({
    agent,
    mocks: { find: { reply: { order: { state: "sent" } } } },
    turns: [calling("find", { result: { order: { state: "sent" } } })],
  });
  const scenarios = {
    elevenlabs: plain("elevenlabs.json"),
    retell: { ...plain("retell.json"), expect: { variables: { state: "sent" } } },
    swml: {
      agent: "swml.json",
      requests: { [BACKEND]: { reply: { closes: "six" } } },
      mocks: {
        mapped: { reply: { state: "sent" } },
        find: {
          reply: {
            response: "Sent.",
            action: [{ set_global_data: { state: "sent" } }, { say: "Goodbye." }, { hangup: true }],
          },
        },
      },
      opening: { expect: { says: "We close at six." } },
      turns: [
        calling("mapped", { result: "It is sent.", request: { query: { id: "A17" } } }),
        {
          caller: "Again.",
          model: { call: "find" },
          expect: { variables: { state: "sent" }, says: "Goodbye", ended: true },
        },
      ],
    },
    telenow: plain("telenow.json"),
    vapi: {
      agent: "vapi.json",
      mocks: { find: { reply: { results: [{ result: "Sent." }] } } },
      turns: [calling("find", { result: "Sent.", request: { body: { message: { type: "tool-calls" } } } })],
    },
  };

  expect((await runScenarios({}, scenarios, { files })).stdout).toBe(allPassed(scenarios));
});

test("nothing leaves the process or is stored, except for a live tool", async () => {
  const backend = await startHttpServer();
  const { url } = backend;
  const mocked = [
    tool("own", { config: { url, auth: { type: "bearer", credential_id: "unset" } } }),
    { name: "remote", description: "Remote.", type: "mcp", config: { url } },
    { name: "shell", description: "Shell.", type: "bash" },
    { name: "page", description: "Page.", type: "client_side" },
    {
      name: "slack",
      description: "Slack.",
      type: "slack_send_message",
      parameters_schema: { type: "object" },
      config: { connection_id: "unset", channel: "#desk", text: "Hello" },
    },
  ];
  const handoff = { name: "over", description: "Hands over.", type: "handoff", config: { assistant: "Other" } };
  const agent = desk([...mocked, handoff, tool("real", { config: { url: `${url}/real` } })], {
    start_webhook: { url },
    call_webhook: { url, protocol: "vapi" },
    post_prompt: { url, prompt: "Summarise." },
    includes: [{ url }],
    mcp_servers: [{ url }],
    squad: [{ name: "Other", first_message: "Other here.", mcp_servers: [{ url }], tools: [mocked[1]] }],
  });
  const scenarios = {
    all: {
      live: "real",
      mocks: {
        ...Object.fromEntries(mocked.map(({ name }) => [name, "mocked"])),
        remote: { reply: { content: [{ type: "text", text: "mocked" }] } },
      },
      turns: [
        ...mocked.map(({ name }) => calling(name, { result: "mocked" })),
        calling("real", { result: { ok: true } }),
        { caller: "Over.", model: { call: "over" }, hang_up: true, expect: { agent: "Other" } },
      ],
    },
  };
  const dataDir = temporaryDirectory();

  const { stdout } = await runScenarios(agent, scenarios, {
    args: ["--allow", url],
    env: { CALLWRIGHT_DATA_DIR: dataDir },
  });

  expect(stdout).toBe(allPassed(scenarios));
  expect(backend.requests.map(({ path }) => path)).toEqual(["/real"]);
  expect((await runCli(["backup", join(dataDir, "copy")], { env: { CALLWRIGHT_DATA_DIR: dataDir } })).stdout).toContain(
    "assistants: 0, sessions: 0",
  );
});

test("a live tool that never answers times out", async () => {
  const { url } = await startHttpServer(() => never);
  const agent = desk([tool("find", { timeout_seconds: 1, config: { url } })]);
  const scenarios = { silent: { live: "find", turns: [calling("find", { status: "timed_out" })] } };

  expect((await runScenarios(agent, scenarios, { args: ["--allow", url] })).stdout).toBe(allPassed(scenarios));
});

test("an SWML URL is fetched only when asked for, and its tools stay mocked", async () => {
  const backend = await startHttpServer(() => ({
    json: {
      sections: {
        main: [
          {
            ai: {
              prompt: { text: "Help." },
              SWAIG: { functions: [{ function: "find", description: "Finds.", web_hook_url: `${backend.url}/find` }] },
            },
          },
        ],
      },
    },
  }));
  const scenario = { mocks: { find: { reply: { response: "Sent." } } }, turns: [calling("find", { result: "Sent." })] };

  const { reportOf } = await runScenarios(
    { swml_url: backend.url },
    { asked: { ...scenario, discover: true }, named: { ...scenario, agent: backend.url }, unasked: scenario },
    { args: ["--allow", backend.url] },
  );

  expect(reportOf("asked")).toMatch(/^PASS/);
  expect(reportOf("named")).toMatch(/^PASS/);
  expect(reportOf("unasked")).toMatch(/^ERROR.*Set discover: true/s);
  expect(backend.requests.map(({ path }) => path)).toEqual(["/", "/"]);
});

test("a wrong argument gives its line, both values, exit code 1 and a JUnit failure", async () => {
  const wrong = `name: Finds <an> order
agent: agent.json
mocks: { find: Sent. }
turns:
  - caller: Where is A17?
    model: [{ call: find, with: { id: A71 } }, It is sent.]
    expect:
      calls:
        - name: find
          with:
            id: A17
`;
  const scenarios = {
    wrong,
    right: wrong.replace("A71", "A17"),
    broken: "turns: [",
    real: { real_model: true, turns: [{ caller: "Hi." }] },
  };

  const { code, stdout, cwd } = await runScenarios(desk([tool("find")]), scenarios, {
    args: ["--offline", "--junit", "out/junit.xml"],
  });

  expect(code).toBe(1);
  expect(stdout).toContain('  wrong.scenario.yaml:11: find arguments: id\n    expected  "A17"\n    got       "A71"\n');
  expect(stdout).toContain("1 passed, 1 failed, 1 could not run, 1 skipped");
  const junit = readFileSync(join(cwd, "out/junit.xml"), "utf8");
  expect(junit).toContain('tests="4" failures="1" errors="1" skipped="1"');
  expect(junit).toMatch(/name="Finds &lt;an&gt; order"[^>]*><failure message="wrong.scenario.yaml:11: /);
});

test("each unmet expectation and each mistake in a scenario is named", async () => {
  const turn = { caller: "Hi.", model: [{ calls: ["find", "book"] }, "All done."] };
  const expecting = (expected) => ({ mocks: { find: "a", book: "b" }, turns: [{ ...turn, expect: expected }] });
  const cases = {
    order: [expecting({ called: ["book", "find"] }), /expected {2}find after book\s+got +find, book/],
    extra: [expecting({ calls: "find" }), /expected {2}find\s+got +find, book/],
    unwanted: [expecting({ not_called: "book" }), /book\s+expected {2}no call/],
    unsaid: [expecting({ says: { $matches: "^Sorry" } }), /got +"All done."/],
    said: [expecting({ never_says: "done" }), /not to hear "done"/],
    state: [expecting({ variables: { a: { b: 1 } } }), /variables: a\s+expected {2}\{"b":1}\s+got +nothing/],
    ending: [expecting({ ended: true, line: "connect", agent: "Other" }), /on the line.*"Other".*ended/s],
    "misspelt-tool": [expecting({ not_called: "boook" }), /no tool "boook". Did you mean "book"/],
    "misspelt-field": [expecting({ sayz: "x" }), /^ERROR.*sayz: Unknown field. Did you mean "says"/s],
    "bad-pattern": [expecting({ says: { $matches: "(" } }), /^ERROR.*takes a regular expression/s],
    unmocked: [{ turns: [turn] }, /Nothing under mocks answers find/],
    short: [{ turns: [{ caller: "Hi." }] }, /Script its answer under model/],
    long: [{ turns: [{ caller: "Hi.", model: ["One.", "Two."] }] }, /never asked for its last step/],
    invalid: [{ turns: [{ caller: "Hi.", model: [{ call: "fnid" }, "Oh."] }] }, /The call of fnid is not_found/],
    late: [
      {
        turns: [
          { caller: "Hi.", model: "Hi." },
          { caller: "Stop.", interrupts: { during: "find" }, model: "Ok." },
        ],
      },
      /had finished before/,
    ],
    ended: [{ turns: [{ hang_up: true }, { caller: "Hi." }] }, /had ended \(caller_ended\)/],
    "no-agent": [{ agent: "gone.yaml", turns: [turn] }, /^ERROR.*no such file/s],
    "an-agent": ["system_prompt: Help.", /It is an agent, not a scenario/],
  };
  const scenarios = Object.fromEntries(Object.entries(cases).map(([name, [scenario]]) => [name, scenario]));

  const { reportOf, stdout } = await runScenarios(desk([tool("find"), tool("book")]), scenarios);

  for (const [name, [, message]] of Object.entries(cases)) expect(reportOf(name), name).toMatch(message);
  expect(stdout).toContain("\n0 passed");
});

test("a wrong command line exits with 2, and a folder without scenarios with 1", async () => {
  expect((await runCli(["test"])).code).toBe(2);
  expect((await runCli(["test", "x.yaml", "--min-pass-rate", "90"])).code).toBe(2);
  expect(await runCli(["test", temporaryDirectory()])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no scenarios"),
  });
});

test("an unscripted opening and failing Liquid are named, and Liquid reads the scenario's clock", async () => {
  const agent = {
    ...desk([]),
    speaks_first: true,
    liquid: ["system_prompt", "first_message"],
    system_prompt: '{% if fails %}{% include "other" %}{% endif %}',
    first_message: '{% if greets %}It is {{ "now" | date: "%B %Y" }}.{% endif %}',
  };
  const turns = [{ caller: "Hi.", model: "Hi." }];

  const { reportOf } = await runScenarios(agent, {
    silent: { channel: "web", turns },
    failing: { variables: { fails: true }, turns },
    dated: { now: "2041-03-01T09:00:00Z", variables: { greets: true }, turns, expect: { says: "March 2041" } },
  });

  expect(reportOf("silent")).toContain("under opening.model");
  expect(reportOf("failing")).toContain("The Liquid of system_prompt failed");
  expect(reportOf("dated")).toMatch(/^PASS/);
});
