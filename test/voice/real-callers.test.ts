import { expect, test } from "vitest";
import { textsOf, tool } from "./call-harness.ts";
import { startPacedCall } from "./paced-caller.ts";

const taking = (properties, fields) =>
  tool("act", 200, { parameters_schema: { type: "object", properties }, ...fields });
const text = (more) => ({ type: "string", ...more });
const TOOLS = [
  taking({
    policy_number: text({ pattern: "^\\d{8}$" }),
    booking_reference: text({ pattern: "^[A-Z]{2}\\d{4}$" }),
    size: text({ enum: ["small", "large"] }),
    toppings: { type: "array", items: text() },
  }),
];
const writing = {
  script: ({ messages }) => (messages.at(-1).role === "user" ? { call: "act" } : { text: "It is done." }),
  tools: [taking({}, { risk_level: "write" })],
};

async function answering(question, parts, options) {
  const call = await startPacedCall({ question, tools: TOOLS, ...options });
  await call.untilAgentEnds();
  const startedAt = call.clock.now();
  const endedAt = await call.talk(parts);
  await call.pause(7000);
  return { ...call, endedAt, waitMs: call.firstAudioAfter(startedAt) - endedAt };
}

test.each([
  ["en-US", "And what is your policy number?", ["four four one", 1300, "nine two", 1000, "oh double three"]],
  ["en-US", "What's the booking reference?", ["k as in kilo", 1200, "m", 900, "four four", 1400, "one two"]],
  ["en-US", "What number can we call you on?", ["415 555", 1400, "no sorry", 1000, "415 556 0123"]],
  ["en-US", "Where should we deliver it?", ["twelve", 900, "Alder Road", 1300, "Dayton Ohio", 1400, "45402"]],
  ["en-US", "Could you spell your surname?", ["o", 1000, "k a", 1200, "f as in foxtrot", 1100, "o r"]],
  ["en-US", "What is your e-mail address?", ["ana dot ruiz", 1300, "at example", 1100, "dot org"]],
  ["en-US", "And the patient's date of birth?", ["March", 1000, "fourteenth", 1400, "nineteen", 900, "eighty five"]],
  ["en-US", "Which toppings would you like?", ["mushrooms", 1200, "olives", 1300, "and ham"]],
  ["en-US", "Is the boiler still leaking?", ["it stopped because", 1400, "I closed the", 1200, "valve"]],
  ["en-US", "Vet clinic, how can I help?", ["hello", 1000, "this is Sam Okafor", 1400, "I need to move a visit"]],
  ["en-US", "Garage, how may I help you?", ["my brakes squeak", 1100, "can you look at them"]],
  ["en-US", "Garage, how may I help you?", ["hi my name is Ana Ruiz my brakes squeak", 1100, "can you look at them"]],
  ["en-US", "Do you have the receipt?", ["hold on let me find it", 3500, "yes here we go"]],
  ["en-US", "What is your full name?", ["Maria", 1200, "Santos"]],
  ["en-US", "How much would you like to send?", ["two hundred", 1000, "and five dollars"]],
  [
    "es-MX",
    "¿Cuál es su teléfono?",
    ["cincuenta y cinco doce", 1300, "treinta y cuatro", 1200, "cinco seis siete ocho"],
  ],
  ["es-MX", "Clínica, ¿en qué le puedo ayudar?", ["buenos días me llamo Ana Ruiz", 1400, "quiero", 1200, "una cita"]],
  [
    "fr-FR",
    "Quel est votre téléphone ?",
    ["zéro six", 1000, "quatre-vingt-dix-sept douze", 1400, "soixante et onze trente"],
  ],
  ["de-DE", "Wie lautet Ihre Adresse?", ["Lindenweg vier", 1300, "80331", 1000, "München"]],
  ["de-DE", "Passt Ihnen das?", ["ich hätte gerne", 1400, "einen", 1200, "späteren Termin"]],
  ["pt-BR", "Qual é o seu e-mail?", ["joana ponto lima", 1300, "arroba exemplo", 1200, "ponto org"]],
  ["hi-IN", "आपका मोबाइल नंबर क्या है?", ["नौ आठ सात", 1200, "डबल छह पाँच", 1400, "चार तीन दो एक"]],
])("in %s, the answer to %j is waited for: %j", async (language, question, parts) => {
  const call = await answering(question, parts, { settings: { language } });

  expect(call.waitMs).toBeGreaterThan(0);
  expect(call.callerLines()).toEqual([`${parts.filter((part) => typeof part === "string").join(" ")}.`]);
});

test.each([
  ["en-US", "Is that the right one?", "yes please"],
  ["en-US", "And what is your policy number?", "four four one nine two zero three three"],
  ["en-US", "And what is your policy number?", "I don't have it with me"],
  ["en-US", "What is your address?", "twelve Alder Road Dayton Ohio 45402"],
  ["en-US", "What is your e-mail?", "ana at example dot org"],
  ["en-US", "What time suits you?", "eleven a m"],
  ["en-US", "Who is calling?", "hi this is Sam Okafor"],
  ["en-US", "Garage, how can I help?", "I'd like to know where my car is"],
  ["en-US", "Luigi's, how can I help?", "I'd like a table for 2"],
  ["en-US", "I have sent the details to your e-mail.", "thank you"],
  ["en-US", "By text or by e-mail?", "both"],
  ["en-US", "What is the best number for you?", "the one I'm calling from"],
  ["en-US", "What is the three digit security code?", "123"],
  ["fr-FR", "Combien de chambres ?", "une"],
  ["es-MX", "¿Le parece bien?", "sí gracias"],
  ["it-IT", "Qual è il suo numero?", "tre quattro e"],
])("in %s, %j answered with %j waits only for the model and the voice", async (language, question, said) => {
  const call = await answering(question, [said], { settings: { language } });

  expect(call.waitMs).toBeLessThanOrEqual(750);
  expect(call.requests).toHaveLength(1);
});

test("endpoint_ms is the wait when nothing says otherwise, and a plain yes does not wait for it", async () => {
  const handling = { endpoint_ms: 1500 };

  expect((await answering("What happened?", ["it broke"], { handling })).waitMs).toBe(1500);
  expect((await answering("Is it broken?", ["yes"], { handling })).waitMs).toBeLessThan(750);
});

test("an unfinished answer that never goes on is answered after one longer wait", async () => {
  const call = await answering("What is your policy number?", ["four four one"]);

  expect([call.waitMs, call.requests.length]).toEqual([1700, 1]);
});

test("a caller who goes on after the turn was closed is not talked over, and both parts are one utterance", async () => {
  const call = await answering("What happened?", ["the pipe burst", 640, "under the kitchen sink"]);

  expect(call.waitMs).toBeGreaterThan(0);
  expect(textsOf(call.requests.at(-1).messages)).toEqual(["What happened?", "the pipe burst under the kitchen sink."]);
  expect(call.callerLines()).toEqual(["the pipe burst under the kitchen sink."]);
});

test("one who goes on just as the answer begins stops it by their sound alone", async () => {
  const call = await answering("What happened to it?", ["the pipe burst", 800, "under the old kitchen sink"]);

  const cut = call.played()[1];
  expect(cut.until - cut.from).toBeLessThan(600);
  expect(call.callerLines()).toEqual(["the pipe burst under the old kitchen sink."]);
});

test("a write waits longer than speech, and never starts on the first half of a sentence", async () => {
  const call = await answering("What shall I do?", ["send it Monday", 880, "no Tuesday"], writing);

  expect(call.runs).toEqual([{ name: "act", at: call.endedAt + 950 }]);
  expect(call.requests.at(-1).messages.flatMap(({ calls = [] }) => calls)).toHaveLength(1);
});

test("once a write has started, what follows is an utterance of its own", async () => {
  const call = await answering("What shall I do?", ["send it Monday", 1100, "thank you"], writing);

  expect(call.runs).toHaveLength(1);
  expect(call.callerLines()).toEqual(["send it Monday.", "thank you."]);
});

test("an interim that never becomes final is answered, and its late final is not answered again", async () => {
  const call = await answering("Is it broken?", ["yeah"], { stalls: true });
  expect(call.waitMs).toBeLessThan(3000);

  call.transcriber.onFinal("Yeah.");
  await call.wait(3000);

  expect(call.callerLines()).toEqual(["yeah"]);
});

test("a microphone that is muted in mid-word still gets an answer", async () => {
  const call = await startPacedCall({ question: "What happened?" });
  await call.untilAgentEnds();
  const endedAt = await call.talk(["it broke"]);

  await call.wait(3000);

  expect(call.firstAudioAfter(endedAt) - endedAt).toBeLessThan(1200);
});

test("on a line that hums, the greeting is heard whole and answers come as soon", async () => {
  const call = await answering("Plumbers, good morning. What happened to it?", ["it broke"], { floor: 600 });

  expect([call.clears, call.callerLines()]).toEqual([[], ["it broke."]]);
  expect(call.waitMs).toBeLessThanOrEqual(750);
});

test("a noise that starts after the caller's words puts a write off once, and not for ever", async () => {
  const call = await startPacedCall({ question: "What shall I do?", ...writing });
  await call.untilAgentEnds();
  const endedAt = await call.talk(["send it Monday", 300]);

  await call.noise(10_000);

  expect(call.runs[0].at - endedAt).toBeGreaterThan(2000);
  expect(call.runs[0].at - endedAt).toBeLessThan(3500);
  expect(call.callerLines()).toEqual(["send it Monday."]);
});

test("a clatter between silences does not keep the turn open", async () => {
  const call = await startPacedCall({ question: "What happened?" });
  await call.untilAgentEnds();
  const endedAt = await call.talk(["it broke"]);

  for (let knock = 0; knock < 20; knock++) await call.pause(300).then(() => call.noise(60));

  expect(call.firstAudioAfter(endedAt) - endedAt).toBeLessThan(3500);
});

test("a fainter voice in the room neither prolongs the turn nor interrupts the answer", async () => {
  const call = await startPacedCall({ question: "What happened?" });
  await call.untilAgentEnds();
  const endedAt = await call.talk(["the pipe burst under the sink", 140]);

  await call.talk(["and now for tonight's weather", 2000], 300);

  expect(call.firstAudioAfter(endedAt) - endedAt).toBeLessThanOrEqual(750);
  expect([call.clears, call.callerLines()]).toEqual([[], ["the pipe burst under the sink."]]);
});

test.each([
  [0.05, 1700],
  [0.95, 720],
])("an acoustic model that gives the end a probability of %d makes the wait %i ms", async (probability, waitMs) => {
  const turnModel = { endProbability: async () => probability };

  const call = await answering("What happened?", ["it broke"], {
    turnModel,
    handling: { speculate: probability < 0.5 },
  });

  expect(call.waitMs).toBe(waitMs);
});

test("a service's own verdict ends a turn at once, unless the number is still short", async () => {
  const call = await startPacedCall({ question: "What is your policy number?", tools: TOOLS });
  await call.untilAgentEnds();

  call.transcriber.onFinal("4419", { endProbability: 0.9 });
  await call.wait(1000);
  expect(call.callerLines()).toEqual([]);
  call.transcriber.onFinal("2033", { endProbability: 0.9 });
  await call.wait(0);

  expect(textsOf(call.requests.at(-1).messages).at(-1)).toBe("4419 2033");
});

test("the transcriber is given the tools' choices, and told when digits are due", async () => {
  const call = await answering("What is your policy number?", []);
  expect(call.listening.options).toMatchObject({ hints: ["small", "large"], expectsDigits: true });

  await call.talk(["I lost it", 4000]);

  expect(call.listening.options.expectsDigits).toBe(false);
});

test("words that were never final start no write, and their correction is heard", async () => {
  const call = await startPacedCall({ question: "What shall I do?", ...writing });
  await call.untilAgentEnds();

  call.transcriber.onInterim("send fifteen dollars", false);
  await call.wait(7000);
  expect(call.runs).toEqual([]);
  call.transcriber.onFinal("Send fifty dollars.");
  await call.wait(3000);

  expect([call.runs.length, call.callerLines().at(-1)]).toEqual([1, expect.stringMatching(/Send fifty dollars\.$/)]);
});

test("a noise that keeps coming back interrupts the agent once", async () => {
  const script = () => ({
    text: "It left the depot this morning, and it should be with you on Friday before noon, by van.",
  });
  const call = await startPacedCall({ question: "What is it about?", script });
  await call.untilAgentEnds();
  await call.talk(["my parcel please"]);

  for (let bang = 0; bang < 5; bang++) await call.pause(2500).then(() => call.noise(1000));

  expect([call.clears.length, call.requests.length]).toEqual([1, 2]);
});

test("keys are waited for until the number that was asked for is whole", async () => {
  const call = await answering("What is your policy number?", [], { handling: { idle_prompt_ms: 0 } });

  for (const key of "4419") call.call.receiveKey(key);
  await call.wait(4000);
  for (const key of "2033") call.call.receiveKey(key);
  await call.wait(1000);

  expect(call.requests.at(-1).messages.at(-1).text).toBe("[Keypad: 44192033]");
});

test("a transcriber that reports speech in a silence delays nothing", async () => {
  const call = await startPacedCall({ question: "What happened?" });
  await call.untilAgentEnds();
  const endedAt = await call.talk(["it broke"]);
  await call.pause(300);

  call.transcriber.onSpeechStart();
  await call.pause(3000);

  expect(call.firstAudioAfter(endedAt) - endedAt).toBeLessThanOrEqual(750);
});
