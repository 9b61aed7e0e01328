import { expect, test } from "vitest";
import { folderWith, runCli } from "../support/cli.ts";
import { storeSettings } from "../support/database.ts";
import { functionTool } from "../support/gateway.ts";
import { CALLER, calling, lineTool, startPhones, transferTool } from "./scene.ts";

test("a phone call replays with no word to the carrier, and is saved without the caller's number", async () => {
  const { callIn, carrier, gateway, backend, record, atRest, endsAs } = await startPhones("twilio", {
    script: [
      calling("find"),
      calling("sms"),
      { text: "Sent." },
      calling("transfer_call"),
      { text: "Sorry." },
      calling("end_call"),
      { text: "Bye." },
    ],
    tools: (own) => [
      functionTool(own, "find"),
      lineTool("sms", { message: "Your link." }),
      transferTool(),
      lineTool("end_call"),
    ],
    answer: () => ({ json: { account: CALLER, shown: "(415) 555-0111" } }),
  });
  const call = await callIn();
  call.speak("text me the link");
  await call.hears("Sent.");
  await atRest();
  carrier.refuse = 400;
  call.speak("someone please");
  await call.hears("Sorry.");
  await atRest();
  carrier.refuse = undefined;
  call.speak("that is all");
  await endsAs("agent_ended");
  const { id, tool_calls } = await record();

  const report = await gateway.call("POST", `/api/v1/sessions/${id}/replay`, { model: "recorded" });

  expect(tool_calls.map(({ status }) => status)).toEqual(["succeeded", "succeeded", "failed", "succeeded"]);
  expect(report.turns.filter(({ differences, reworded }) => differences.length > 0 || reworded)).toEqual([]);
  expect([backend.requests.length, carrier.texts.length]).toEqual([1, 1]);
  expect(report.scenario).not.toMatch(/555.?0111/);
  const env = { CALLWRIGHT_DATA_DIR: gateway.dataDir, ...(await storeSettings(gateway.dataDir)) };
  const cwd = folderWith({ "saved.yaml": report.scenario });
  expect((await runCli(["test", "saved.yaml"], { env, cwd })).stdout).toMatch(/^PASS/);
});
