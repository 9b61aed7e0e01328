import { expect, test } from "vitest";
import { startFakeDeepgram } from "../../support/providers/fake-deepgram.ts";
import { openDashboard, startWorld } from "../harness.ts";

/** Makes the example from the screen that is open. It is then published with nothing to warn of. */
async function begin(title, { viaDialog = false } = {}) {
  const { gateway } = await startWorld({ env: (await startFakeDeepgram()).env });
  const dashboard = await openDashboard(gateway);
  const { tab, press } = dashboard;
  if (viaDialog) await press("New agent");
  await tab
    .getByRole(viaDialog ? "dialog" : "main")
    .getByRole("button", { name: title })
    .click();
  await tab.getByRole("heading", { name: title, level: 1 }).waitFor();
  const [{ id }] = await gateway.call("GET", "/api/v1/assistants");
  const { status, body } = await gateway.request("POST", `/api/v1/assistants/${id}/publish`);
  expect([status < 300, body.findings?.filter(({ level }) => level !== "info") ?? []]).toEqual([true, []]);
  return { ...dashboard, id, chat: (options) => gateway.startSession(id, options) };
}

const statusOf = async (turn) => (await turn).tool_calls.at(-1)?.status;

test("the receptionist books a free time after a yes, and takes a message", async () => {
  const { id, visit, tester, say, chat } = await begin("Receptionist");
  await visit(`/agents/${id}/test?start=text`);
  await tester.sees("Harbour Dental, how can I help?");
  await say('find_free_times {"date": "2030-01-05"}');
  await tester.sees("closed on that day");
  await say('find_free_times {"date": "2030-01-07"}');
  await tester.sees("14:30");
  await say('book_appointment {"patient": "Pat", "visit": "cleaning", "date": "2030-01-07", "time": "14:30"}');
  await tester.sees(/a cleaning for Pat on Monday, January 7, 2030 at 2:30\sPM/);
  await say("Yes");
  await tester.sees(/Heard:.*"booked":true/);

  const other = await chat();
  await other.say('take_message {"message": "About my bill", "callback_number": "4155550123"}');
  expect((await other.record()).variables.message).toBe("About my bill");
  expect(await other.say("end_call {}")).toMatchObject({ ended: true });
});

test("the order line cancels only what has not shipped, and hands a return over", async () => {
  const chat = await (await begin("Order status", { viaDialog: true })).chat();
  expect((await chat.say('find_order {"order": "1001"}')).text).toContain("being packed");
  expect(await statusOf(chat.say('cancel_order {"order": "1001"}'))).toBe("awaiting_confirmation");
  expect(await statusOf(chat.say("Yes"))).toBe("succeeded");
  await chat.say('cancel_order {"order": "1002"}');
  expect(await statusOf(chat.say("Yes"))).toBe("failed");

  expect((await chat.say("to_returns {}")).text).toContain("Returns here.");
  await chat.say('start_return {"order": "1003", "reason": "Too small"}');
  expect((await chat.say("Yes")).text).toContain("sent by e-mail");
  expect(await statusOf(chat.say("to_orders {}"))).toBe("succeeded");
});

test("the reminder moves a visit only once it has the owner, and then says goodbye", async () => {
  const chat = await (await begin("Appointment reminder")).chat({ variables: { vehicle: "red van" } });
  expect(chat.greeting).toContain("the owner of the red van");
  expect(await statusOf(chat.say("confirm_appointment {}"))).not.toBe("succeeded");
  await chat.say('next_step {"step": "Remind"}');
  expect((await chat.say('move_appointment {"date": "2030-01-08"}')).text).toContain("Tuesday, January 8");
  expect(await statusOf(chat.say("Yes"))).toBe("succeeded");
  expect(await statusOf(chat.say("confirm_appointment {}"))).not.toBe("succeeded");
  expect(await chat.say("end_call {}")).toMatchObject({ ended: true });
});
