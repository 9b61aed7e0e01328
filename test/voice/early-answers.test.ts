import { expect, test } from "vitest";
import { textsOf, tool } from "./call-harness.ts";
import { startPacedCall } from "./paced-caller.ts";

const SPLIT = "That is a van on {{day}}. Would you like me to book it for you?";
const STORY = "Your parcel left the depot this morning and should arrive on Friday before noon. Is that all right?";

async function readingBack(read_back, options) {
  const parameters_schema = { type: "object", properties: { day: { type: "string" } } };
  const call = await startPacedCall({
    script: ({ messages }) =>
      messages.length === 1 ? { call: "book", arguments: { day: "Friday" } } : { text: "Very well." },
    tools: [tool("book", 10, { risk_level: "write", requires_confirmation: true, parameters_schema, read_back })],
    ...options,
  });
  await call.talk(["book a van"]);
  return call;
}

test.each(["yes", "yes please go ahead"])(
  "%j over a read-back's closing question releases the call",
  async (answer) => {
    const call = await readingBack(SPLIT);
    await call.untilAgentEnds(1500);

    await call.talk([answer, 5000]);

    expect(call.runs).toHaveLength(1);
    expect(textsOf(call.played()).at(-1)).toBe("Very well.");
  },
);

test("a yes over the last detail releases nothing, the question is put again briefly, and the next yes counts", async () => {
  const call = await readingBack("Would you like me to book the large van for you on {{day}}?");
  await call.untilAgentEnds(300);

  const endedAt = await call.talk(["yes"]);
  await call.pause(2000);
  expect(call.runs).toEqual([]);
  expect(call.played().at(-1)).toMatchObject({ text: "Shall I go ahead?" });
  expect(call.played().at(-1).from - endedAt).toBeLessThan(500);
  await call.talk(["yes", 2000]);

  expect([call.runs.length, call.requests.length]).toEqual([1, 2]);
});

test("a detail in the last sentence makes it no closing question", async () => {
  const call = await readingBack("That is the large van with the lift. Shall I book it for {{day}}?");
  await call.untilAgentEnds(900);

  await call.talk(["yes", 4000]);

  expect(call.runs).toEqual([]);
});

test("a no over the closing question rejects the call", async () => {
  const call = await readingBack(SPLIT);
  await call.untilAgentEnds(1500);

  await call.talk(["no", 4000]);

  expect(call.events.findLast(({ type }) => type === "tool_finished").status).toBe("rejected");
});

test.each([
  [["yes", 700, "I mean no"], 0],
  [["okay", 600, "um"], 0],
  [["yes", 700, "please"], 1],
])("after a read-back, %j is one answer, which makes %i writes", async (parts, writes) => {
  const script = ({ messages, tools }) =>
    tools.length === 0
      ? { text: "YES" }
      : messages.length === 1
        ? { call: "book", arguments: { day: "Friday" } }
        : { text: "Well." };
  const call = await readingBack(SPLIT, { script });
  await call.untilAgentEnds();

  await call.talk([...parts, 5000]);

  expect(call.runs).toHaveLength(writes);
});

test("a yes that the transcriber never makes final releases nothing, and is asked for again", async () => {
  const call = await readingBack(SPLIT);
  await call.untilAgentEnds();

  call.transcriber.onInterim("Yeah.", false);
  await call.wait(5000);

  expect(call.runs).toEqual([]);
  expect(textsOf(call.played()).slice(-2)).toEqual(Array(2).fill("Would you like me to book it for you?"));
});

test.each([
  [1000, ["yes."]],
  [3400, []],
])("a yes %i ms before a question ends gives the lines %j", async (beforeMs, lines) => {
  const call = await startPacedCall({ question: STORY });
  await call.untilAgentEnds(beforeMs);

  await call.talk(["yes", 7000]);

  expect([call.clears, call.callerLines()]).toEqual([[], lines]);
});

test("the agent's own words, echoed, are no interruption and no answer", async () => {
  const call = await startPacedCall({ question: STORY });

  await call.talk([
    200,
    "your parcel left the deep oh this morning and should arrive on Friday",
    140,
    "is that all right",
    3000,
  ]);

  expect([call.clears, call.callerLines()]).toEqual([[], []]);
});

test("a caller who talks over the echo is heard, without it", async () => {
  const call = await startPacedCall({ question: STORY });

  await call.talk([200, "your parcel left the depot no I moved house", 3000]);

  expect([call.clears.length, call.callerLines()]).toEqual([1, ["no I moved house."]]);
});

test("a caller who quotes the agent is not taken for its echo", async () => {
  const call = await startPacedCall({ question: STORY });

  await call.talk([2400, "no not Friday before noon", 3000]);

  expect(call.callerLines()).toEqual(["no not Friday before noon."]);
});

test("a small model does not become the judge after a speculative start", async () => {
  const script = ({ messages }) =>
    messages[0].text.startsWith("book") && messages.length === 1
      ? { call: "book", arguments: { day: "Friday" } }
      : { text: "YES" };
  const call = await readingBack(SPLIT, { script, isSmall: true });
  await call.untilAgentEnds();

  await call.talk(["who is this", 4000]);

  expect(call.runs).toEqual([]);
});

test.each([
  ["Would you prefer Tuesday at three or Friday at ten?", -100, "Friday at ten"],
  ["Would you prefer to come on Tuesday at three or rather Friday at ten?", 1100, "Tuesday at three"],
  ["Your order is ready to be paid. Shall I text the link? It only takes a second.", 600, "yes"],
  ["Your order is ready to be paid for now. Shall I text you the link?", 300, "uh-huh"],
])("%j, answered %i ms before its end with %j, is answered", async (question, beforeMs, said) => {
  const call = await startPacedCall({ question });
  await call.untilAgentEnds(beforeMs);

  await call.talk([said, 5000]);

  expect(call.callerLines()).toEqual([`${said}.`]);
});

test.each([
  ["barge-in is off", { barge_in: false }, -400, ["yes", 500, "no wait not Friday"]],
  ["short remarks pass", { barge_in_min_words: 2 }, 1800, ["no", 700, "okay"]],
  ["the answer overlaps the question", {}, 200, ["okay", 160, "um"]],
])("when %s, an answer that is taken back releases nothing", async (_, handling, beforeMs, parts) => {
  const call = await readingBack(SPLIT, { handling });
  await call.untilAgentEnds(beforeMs);

  await call.talk([...parts, 6000]);

  expect(call.runs).toEqual([]);
});

test("a faint okay from someone else releases nothing, and the caller is asked again", async () => {
  const call = await readingBack(SPLIT);
  await call.untilAgentEnds();

  await call.talk(["okay", 5000], 300);

  expect(call.runs).toEqual([]);
  expect(textsOf(call.played()).slice(-2)).toEqual(Array(2).fill("Would you like me to book it for you?"));
});
