import { expect, test } from "vitest";
import { functionTool, startScene } from "../support/gateway.ts";

const call = (name, given = {}) => ({ toolCall: { name, arguments: given } });
const offered = (request) =>
  (request.tools ?? []).map((tool) => tool.function.name).filter((name) => name !== "no_tools");
const prompt = (request) => request.messages[0].content;
const said = (request) => JSON.stringify(request.messages.slice(1));
const swaig = (backend, key, fields) => functionTool(backend, key, { config: { protocol: "swaig" }, ...fields });
const acting =
  (...action) =>
  () => ({ json: { response: "Done.", action } });

const steps = [
  { name: "quote", prompt: "Quote for {{city}}.", criteria: "A fare was given.", tools: ["fare"] },
  { name: "booking", prompt: "Take the booking.", tools: ["book"] },
  { name: "wrap", prompt: "Wrap up." },
];

test("a tool outside the step is neither offered nor run, and the model moves only where it may", async () => {
  const { chat, llm, backend, restart } = await startScene({
    script: [
      call("book"),
      call("next_step", { step: "wrap" }),
      call("next_step", { step: "BOOKING" }),
      call("book"),
      { text: "Booked." },
      call("next_step"),
      { text: "Bye." },
    ],
    settings: { steps, variables: { city: "Oslo" } },
    tools: (backend) => [functionTool(backend, "fare"), functionTool(backend, "book")],
  });

  const turn = await chat.say("Book now.");
  await (await restart()).chat.say("Thanks.");

  expect(turn.tool_calls.map(({ status }) => status)).toEqual(["rejected", "invalid", "succeeded", "succeeded"]);
  expect(backend.requests).toHaveLength(1);
  expect(prompt(llm.requests[0])).toMatch(/Help the caller\..*Quote for Oslo\..*A fare was given/s);
  expect(prompt(llm.requests[3])).not.toContain("Quote for");
  expect([0, 3, 6].map((index) => offered(llm.requests[index]))).toEqual([
    ["fare", "next_step"],
    ["book", "next_step"],
    ["book"],
  ]);
});

test("a backend can go to any step, and one that does not exist is noted", async () => {
  const { chat, llm } = await startScene({
    script: [call("fare"), { text: "Ok." }],
    answer: acting({ change_step: "nowhere" }, { change_step: "wrap" }),
    settings: { steps },
    tools: (backend) => [swaig(backend, "fare"), swaig(backend, "book")],
  });
  await chat.say("Go.");
  expect(prompt(llm.requests[1])).toContain("Wrap up.");
  expect((await chat.record()).tool_calls[0].notes).toEqual(['There is no step "nowhere" here.']);
});

test("an isolated context starts with a clear history, its own prompt and its filler", async () => {
  const contexts = {
    default: { steps: [{ name: "triage", valid_contexts: ["billing"] }] },
    billing: { prompt: "You are billing.", isolated: true, enter_fillers: [{ content: "Putting you through." }] },
  };
  const { chat, llm } = await startScene({
    script: [call("change_context", { context: "billing" }), { text: "Billing here." }],
    settings: { contexts },
  });

  const events = await chat.stream("My private question.").done;

  expect(events).toContainEqual({ type: "filler", text: "Putting you through." });
  expect(prompt(llm.requests[1])).toContain("You are billing.");
  expect(said(llm.requests[1])).not.toContain("private question");
  expect(offered(llm.requests[1])).toEqual([]);
});

test.each([
  ["default", { words: true, calls: true, instructions: false }, true],
  ["keep", { words: true, calls: true, instructions: true }, true],
  ["spoken", { words: true, calls: false, instructions: false }, true],
  ["hide", { words: false, calls: false, instructions: false }, false],
  ["isolate", { words: false, calls: false, instructions: false }, true],
])("history: %s", async (history, inStep, wordsAfterwards) => {
  const { chat, llm } = await startScene({
    script: [call("look"), call("next_step"), call("next_step"), { text: "Ok." }],
    answer: () => ({ text: "looked-up" }),
    settings: { steps: [{ name: "one", prompt: "First orders." }, { name: "two", history }, { name: "three" }] },
    tools: (backend) => [functionTool(backend, "look")],
  });
  await chat.say("Early words.");

  const [, , second, third] = llm.requests;
  expect({
    words: said(second).includes("Early words"),
    calls: said(second).includes("looked-up"),
    instructions: prompt(second).includes("First orders"),
  }).toEqual(inStep);
  expect(said(third).includes("Early words")).toBe(wordsAfterwards);
});

test("a gathering step asks one question at a time, and saves typed, confirmed answers", async () => {
  const questions = [
    { key: "party", question: "How many?", type: "integer" },
    { key: "name", question: "What name?", confirm: true, say: true },
  ];
  const submit = (given) => call("gather_submit", given);
  const { chat, llm } = await startScene({
    script: [
      submit({ answer: "many" }),
      submit({ answer: "4" }),
      submit({ answer: "Kim", confirmed_by_user: "false" }),
      { text: "Kim, right?" },
      submit({ answer: "Kim", confirmed_by_user: "true" }),
      { text: "Thanks." },
    ],
    settings: {
      steps: [
        { name: "details", gather: { questions, output_key: "booking", then_step: "next" } },
        { name: "done", prompt: "Confirm for {{booking.name}}." },
      ],
    },
    tools: (backend) => [functionTool(backend, "book")],
  });

  expect((await chat.say("Four of us.")).text).toBe("What name?");
  await chat.say("Kim.");
  await chat.say("Yes.");

  expect(offered(llm.requests[0])).toEqual(["gather_submit"]);
  expect(prompt(llm.requests[0])).toContain("How many?");
  expect((await chat.record()).variables).toEqual({ booking: { party: 4, name: "Kim" } });
  expect(prompt(llm.requests.at(-1))).toContain("Confirm for Kim.");
  expect(said(llm.requests.at(-1))).not.toContain("gather_submit");
});

test("an answer that the caller has not given is refused", async () => {
  const questions = ["a", "b"].map((key) => ({ key, question: `${key}?` }));
  const { chat } = await startScene({
    script: [call("gather_submit", { answer: "1" }), call("gather_submit", { answer: "made up" }), { text: "b?" }],
    settings: { steps: [{ name: "details", gather: { questions } }] },
  });
  await chat.say("1");
  expect((await chat.record()).variables).toEqual({ a: "1" });
});

test("a step can speak and move on by itself, and an end step leaves the steps behind", async () => {
  const { chat, llm } = await startScene({
    script: [{ text: "Calls are recorded." }, { text: "How can I help?" }, { text: "Sure." }],
    settings: {
      steps: [
        { name: "notice", advance_after_speaking: true },
        { name: "ask", prompt: "Ask now.", end: true },
      ],
    },
  });
  expect((await chat.say("Hi.")).text).toBe("Calls are recorded. How can I help?");
  await chat.say("A taxi.");
  expect(llm.requests.map((request) => prompt(request).includes("Ask now."))).toEqual([false, true, false]);
});

test("a toggled tool is offered for its count of uses", async () => {
  const { chat, llm } = await startScene({
    script: [call("unlock"), call("bonus"), call("bonus"), { text: "Ok." }],
    answer: ({ path }) =>
      path === "/unlock" ? acting({ toggle_functions: [{ function: "bonus", active: 1 }] })() : { json: {} },
    tools: (backend) => [swaig(backend, "unlock"), swaig(backend, "bonus", { active: false })],
  });
  expect((await chat.say("Go.")).tool_calls.map(({ status }) => status)).toEqual([
    "succeeded",
    "succeeded",
    "rejected",
  ]);
  expect(llm.requests.map((request) => offered(request).includes("bonus"))).toEqual([false, true, false, false]);
});

test("a reset swaps the prompt, and carries a summary over", async () => {
  const { chat, llm } = await startScene({
    script: [call("escalate"), { text: "The caller lost a bag." }, { text: "Manager here." }],
    answer: acting({
      context_switch: {
        system_prompt: "You are the manager.",
        user_prompt: "Help me.",
        consolidate: true,
        full_reset: true,
      },
    }),
    tools: (backend) => [swaig(backend, "escalate")],
  });

  expect((await chat.say("Where is my bag?")).text).toBe("Manager here.");

  expect(said(llm.requests[1])).toContain("Where is my bag?");
  expect(prompt(llm.requests[2])).toMatch(
    /^You are the manager.\n\n## The conversation so far\n\nThe caller lost a bag.\n\nToday is/,
  );
  expect(said(llm.requests[2])).not.toContain("Where is my bag?");
  expect(llm.requests[2].messages.at(-1)).toEqual({ role: "user", content: "Help me." });
});

test("hooks run as the conversation starts and ends, unseen by the model", async () => {
  const { chat, llm, backend } = await startScene({
    script: [call("on_end"), { text: "Ok." }],
    answer: acting({ set_global_data: { name: "Kim" } }),
    settings: { first_message: "Hello {{name}}." },
    tools: (backend) => [
      swaig(backend, "on_start", { trigger: "start" }),
      swaig(backend, "on_end", { trigger: "end" }),
    ],
  });
  expect(chat.greeting).toBe("Hello Kim.");
  expect((await chat.say("Hi.")).tool_calls).toMatchObject([{ status: "not_found" }]);
  await chat.end();

  await expect.poll(() => backend.requests.map(({ path }) => path)).toEqual(["/on_start", "/on_end"]);
  expect(JSON.stringify(llm.requests[0])).not.toMatch(/on_start|on_end/);
});

test("names that lead nowhere are findings", async () => {
  const { assistant } = await startScene({
    settings: { steps: [{ name: "one", tools: ["ghost"], valid_steps: ["two"] }] },
  });
  expect(assistant.findings.map(({ path }) => path)).toEqual(
    expect.arrayContaining(["steps[0].tools", "steps[0].valid_steps"]),
  );
});

test("a step offers no tools, all of them, those that it lists, or those of the step before", async () => {
  const { chat, llm, backend } = await startScene({
    script: [call("fare"), call("next_step"), call("next_step"), call("next_step"), { text: "Ok." }],
    settings: {
      steps: [
        { name: "none", tools: [] },
        { name: "some", tools: ["fare"] },
        { name: "same" },
        { name: "every", tools: "all" },
      ],
    },
    tools: (backend) => [functionTool(backend, "fare"), functionTool(backend, "book")],
  });
  await chat.say("Go.");
  expect(backend.requests).toEqual([]);
  expect(llm.requests.slice(1).map(offered)).toEqual([
    ["next_step"],
    ["fare", "next_step"],
    ["fare", "next_step"],
    ["fare", "book"],
  ]);
  expect((await chat.record()).position).toEqual({ context: "default", step: "every" });
});
