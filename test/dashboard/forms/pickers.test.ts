import { expect, test } from "vitest";
import { startFakeCartesia } from "../../support/providers/fake-cartesia.ts";
import { importDesk, openDashboard, startWorld } from "../harness.ts";

const SHOP_KEY = "sk_live_0123456789abcdef";

const inside = (root) => ({
  field: (label) => root.getByLabel(label, { exact: true }),
  press: (name) => root.getByRole("button", { name, exact: true }).click(),
  unfold: (text) => root.locator("summary", { hasText: text }).first().click(),
});
const region = (tab, name) => inside(tab.getByRole("region", { name, exact: true }));
const group = (tab, name) => inside(tab.getByRole("group", { name, exact: true }));
const optionsOf = (select) => select.locator("option").evaluateAll((all) => all.map(({ value }) => value));

test("an agent's model, voice, languages, hours and variables are picked, and a voice is heard", async () => {
  const cartesia = await startFakeCartesia();
  const world = await startWorld({ env: cartesia.env });
  const { gateway } = world;
  const { id } = await importDesk(world, { first_message: "Front desk, hello.", squad: [{ name: "Billing" }] });
  const { tab, visit, press, field, sees, openTab, expectAccessible } = await openDashboard(gateway);
  await visit(`/agents/${id}`);
  const model = region(tab, "Model");
  await model.field("Provider").selectOption("Anthropic");
  await sees(/Anthropic is not set up. Set ANTHROPIC_API_KEY/);
  await field("Model name").selectOption("claude-haiku-5-5");
  await model.field("Provider").selectOption("OpenAI");
  expect(await field("Model name").inputValue()).toBe("");
  const offered = await optionsOf(field("Model name"));
  expect(offered).toEqual(expect.arrayContaining(["gpt-5.4-mini", "gpt-realtime-2.1"]));
  expect(offered.filter((name) => ["gpt-4.1-nano", "gpt-transcribe", "tts-1"].includes(name))).toEqual([]);
  await field("Model name").selectOption("Something else…");
  await tab.keyboard.type("my-tuned-model");
  await press("Add a fallback model");
  await group(tab, "Fallbacks 1").field("Model name").selectOption("gpt-5.4-mini");
  await field("System prompt").fill("Offer ");
  await field("Insert a variable").first().selectOption("quote");
  await expectAccessible("the prompt tab");

  await openTab("Voice");
  await region(tab, "Voice").field("Provider").selectOption("Cartesia");
  const voice = (await gateway.call("GET", "/api/v1/voices?provider=cartesia"))[1].id;
  await field("Voice name").selectOption(voice);
  const sample = tab.waitForResponse("**/voices/sample");
  await press("Play sample");
  expect((await (await sample).body()).subarray(8, 12).toString()).toBe("WAVE");
  expect(cartesia.speeches).toMatchObject([{ text: "Front desk, hello.", body: { voice: { id: voice } } }]);
  await region(tab, "Voice").field("Provider").selectOption("ElevenLabs");
  await press("Play sample");
  await tab.locator(".remark.error", { hasText: "ELEVENLABS_API_KEY" }).waitFor();
  await region(tab, "Voice").field("Provider").selectOption("Cartesia");
  await field("Voice name").selectOption(voice);
  await region(tab, "Transcriber").field("Model name").selectOption("gpt-transcribe");
  await expectAccessible("the voice tab");

  await openTab("Settings");
  await field("Language").selectOption("English (United Kingdom)");
  await field("Time zone").selectOption("Kolkata, Asia");
  await press("Add a language");
  await group(tab, "Other languages 1").field("Language").selectOption("German (Germany)");
  await press("Add hours");
  await field("Closes").fill("12:30");
  await press("Add hours");
  await group(tab, "Hours 2").field("Days").selectOption("Monday to Friday");
  await group(tab, "Hours 2").field("Opens").fill("14:00");
  await press("Add a holiday");
  await field("Date").fill("December 25");
  await press("Add a field");
  await group(tab, "Field 1").field("Name").fill("stars");
  await field("Allowed values").fill("1, 2");
  await group(tab, "Field 1").field("Type").selectOption("Whole number");
  await field("What is kept").selectOption("With personal details hidden");
  for (const [at, name, value] of [
    [1, "seats", "4"],
    [2, "card", "12345678901234567890"],
  ]) {
    await press("Add to Starting variables");
    await field(`Starting variables: name ${at}`).fill(name);
    await field(`Starting variables: value ${at}`).fill(value);
  }
  await group(tab, "Sensitive variables").field("card").check();
  await expectAccessible("the settings tab");
  await press("Save");
  await sees("Saved the draft");
  expect(await gateway.call("GET", `/api/v1/assistants/${id}`)).toMatchObject({
    system_prompt: "Offer {{quote}}",
    model: { provider: "openai", name: "my-tuned-model", fallbacks: [{ provider: "openai", name: "gpt-5.4-mini" }] },
    voice: { provider: "cartesia", name: voice },
    transcriber: { provider: "openai", name: "gpt-transcribe" },
    language: "en-GB",
    languages: ["de-DE"],
    time_zone: "Asia/Kolkata",
    opening_hours: { weekly: { "mon-fri": "09:00-12:30, 14:00-17:00" }, holidays: ["December 25"] },
    analysis: { schema: { properties: { stars: { type: "integer", enum: [1, 2] } } } },
    privacy: "redacted",
    variables: { seats: 4, card: "12345678901234567890" },
    sensitive_variables: ["card"],
  });

  await visit(`/agents/${id}/voice?at=call_handling.endpoint_ms`);
  await tab.locator('[data-path="call_handling.endpoint_ms"] input').waitFor();

  await visit(`/agents/${id}/flow?at=${encodeURIComponent("squad[0].voice.name")}`);
  await expect.poll(() => field("Voice name").locator("option:checked").innerText()).toBe("The same as the leader's");
  await field("Voice name").selectOption(voice);
  expect(await region(tab, "Voice").field("Provider").inputValue()).toBe("cartesia");
});

test("a request is built from its URL and a new credential, and knowledge is attached, without leaving the agent", async () => {
  const world = await startWorld();
  const { gateway, backend } = world;
  const { id } = await importDesk(world, { steps: undefined });
  const prices = await gateway.call("POST", "/api/v1/knowledge-bases", {
    name: "Prices",
    embedding: { provider: "none" },
  });
  const { tab, visit, press, field, sees } = await openDashboard(gateway);
  const dialog = (name) => inside(tab.getByRole("dialog", { name }));
  await visit(`/agents/${id}/tools`);
  await press("Add tool");
  expect(await tab.locator(".tile").count()).toBe(5);
  await tab.getByRole("button", { name: "API request" }).click();
  const form = dialog("New tool");
  await form.field("Name").fill("Find order");
  await form.field("Description").fill("Finds an order.");
  await form.field("Method").selectOption("GET");
  await form.field("URL").fill(`${backend.url}/{shop}/orders/{id}`);
  await form.field("Description of id").fill("The order's number.");
  await form.field("URL").fill(`${backend.url}/orders/{number}`);
  await form.field("Description of number").fill("The order's number.");
  await form.press("Add to Headers");
  await form.field("Headers: name 1").fill("Authorization");
  await form.field("Headers: value 1").fill("Bearer");
  await form.press("Headers: value 1: use a credential");
  await dialog("Use a credential").press("New credential");
  await dialog("New credential").field("Name").fill("Shop key");
  await dialog("New credential").field("Value").fill(SHOP_KEY);
  await dialog("New credential").press("Create");
  await expect.poll(() => form.field("Headers: value 1").inputValue()).toBe("Bearer ‹Shop key›");
  await form.unfold("Advanced");
  await form.unfold("What must hold");
  await group(tab, "These tools have run").field("quote_fare").check();
  await form.press("Create");
  await tab.locator("summary", { hasText: "Finds an order." }).waitFor();

  await press("Add tool");
  await tab.getByRole("button", { name: "End call" }).click();
  await dialog("New tool").press("Create");
  await tab.locator("summary", { hasText: "end_call" }).waitFor();

  await field("Attach a knowledge base").selectOption("Prices");
  const buffer = Buffer.from("Bicycles ride for free.");
  await field("Upload files to a new one").setInputFiles({ name: "rules.txt", mimeType: "text/plain", buffer });
  await sees("1 document");
  await press("Detach Prices");
  await tab.locator("summary", { hasText: "Finds an order." }).click();
  await press("Save");
  await sees("Saved the draft");
  // The new tool is still open. A credential brings its kind of authentication along.
  await tab.getByText("Authentication", { exact: true }).click();
  await field("Credential").selectOption("Shop key");
  expect(await field("Kind").inputValue()).toBe("bearer");
  const { tools } = await gateway.call("GET", `/api/v1/assistants/${id}`);
  expect(tools.at(-1).config.knowledge_base_ids).toEqual([expect.not.stringMatching(prices.id)]);
  const run = (name, given) => gateway.call("POST", `/api/v1/assistants/${id}/test-tool`, { name, arguments: given });
  expect(JSON.stringify(await run("search_knowledge", { query: "bicycles" }))).toContain("ride for free");
  await run("find_order", { number: "A17" });
  expect(backend.requests).toMatchObject([{ path: "/orders/A17", headers: { authorization: `Bearer ${SHOP_KEY}` } }]);
  expect(await gateway.call("GET", `/api/v1/tools/${tools[2].tool_id}`)).toMatchObject({
    rules: { requires_tools: ["quote_fare"] },
  });
});
