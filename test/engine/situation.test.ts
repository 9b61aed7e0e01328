import { expect, test } from "vitest";
import { functionTool, objectSchema, startScene } from "../support/gateway.ts";
import { startCall, tool } from "../voice/call-harness.ts";

const answering = () => ({ text: "Yes." });

test("the model is told the day, the time and that it speaks, in a prompt that stays the same from turn to turn", async () => {
  const call = await startCall({
    script: answering,
    settings: { system_prompt: "Help.", time_zone: "Asia/Tokyo" },
    handling: { idle_prompt_ms: 0, idle_end_ms: 0 },
  });

  for (const minutes of [0, 5, 20]) await call.wait(minutes * 60_000).then(() => call.say("Is it open?"));

  const [first, second, third] = call.requests.map(({ system }) => system);
  expect(first).toMatch(
    /^Help\.\n\n.*spoken aloud.* Today is Thursday, January 1, 1970 \(1970-01-01\), .* 09:00 \(Asia\/Tokyo\)\.$/,
  );
  expect(second).toBe(first);
  expect(third).toContain("09:25");
});

test("a prompt that gives the date itself, in a chat, is sent as it is", async () => {
  const { chat, llm } = await startScene({ script: answering, settings: { system_prompt: "It is {{local.date}}." } });

  await chat.say("Hello");

  expect(llm.requests[0].messages[0].content).toMatch(/^It is \d{4}-\d\d-\d\d\.$/);
});

test.each([
  [{}, ["time_zone"]],
  [{ time_zone: "Europe/Rome" }, []],
  [{ time_zone: "Europe/Rome", languages: ["en-US", "it-IT", "ja-JP"] }, ["languages"]],
])("with a tool that takes a date, %j gets warnings about %j", async (settings, paths) => {
  const parameters_schema = objectSchema({ day: { type: "string", format: "date", description: "The day." } });
  const { assistant } = await startScene({
    settings,
    tools: (backend) => [functionTool(backend, "book", { parameters_schema })],
  });

  expect(assistant.findings.filter(({ level }) => level === "warning").map(({ path }) => path)).toEqual(paths);
});

const BILINGUAL = { first_message: "Clinic.", languages: ["en-US", { language: "es-MX", first_message: "Clínica." }] };

test("the conversation follows the caller's language, through a restart, but not for a name or a word", async () => {
  const pay = { toolCall: { name: "pay", arguments: { day: "2027-01-05" } } };
  const { chat, llm, restart } = await startScene({
    script: [{ text: "Hello." }, { text: "Claro." }, pay],
    settings: BILINGUAL,
    tools: (backend) => [
      functionTool(backend, "pay", { risk_level: "financial", parameters_schema: objectSchema({ day: "string" }) }),
    ],
  });

  await chat.say("Maria de la Cruz");
  await chat.say("Perdón, prefiero hablar en español");
  const resumed = (await restart()).chat;

  expect(llm.requests.map(({ messages }) => /Reply in ([\w-]+)/.exec(messages[0].content)[1])).toEqual([
    "en-US",
    "es-MX",
  ]);
  expect((await resumed.say("Ok, 5")).text).toBe("Para confirmar: pay, day martes, 5 de enero de 2027. ¿Continúo?");
});

test("the variable language picks the first message", async () => {
  const { chat } = await startScene({ settings: BILINGUAL, session: { variables: { language: "es" } } });

  expect(chat.greeting).toBe("Clínica.");
});

test("on a call, the transcriber takes any language, and fillers and the voice follow the caller's", async () => {
  const messages = [
    { type: "request_start", content: "One moment." },
    { type: "request_start", content: "Un momento.", language: "es" },
  ];
  const call = await startCall({
    script: [{ call: "look" }, { text: "Listo." }],
    tools: [tool("look", 2000, { messages })],
    settings: BILINGUAL,
  });
  await call.wait(1000);

  await call.say("Hola, quiero saber dónde está mi pedido.");
  await call.wait(4000);

  expect(call.listening.options.language).toBe("multi");
  expect(call.transcript().map(({ text }) => text)).toContain("Un momento.");
  expect(call.voices.at(-1)).toBe("es-MX");
});
