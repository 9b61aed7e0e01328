import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startPhones } from "../../phone/scene.ts";
import { workbookOf } from "../../support/workbook.ts";
import { openDashboard } from "../harness.ts";

const LIST = [
  "March reminders",
  "Mobile;First name;Last name;Region;Owed;Notes",
  "(415) 555-0201;Ada;Byron;Asia/Tokyo;=1+1;keep out",
  "555;Bo;Bad;;5;",
  "",
  "+14155550203;Cy;Young;;007;",
  "415 555 0201;Ada;Again;;5;",
].join("\r\n");

test("a campaign's list is previewed, explained, dialled, retried, trimmed and exported", async () => {
  const { gateway, carrier } = await startPhones("twilio", { settings: { required_variables: ["balance"] } });
  const { tab, visit, press, field, sees, dialog, expectAccessible } = await openDashboard(gateway, {
    timezoneId: "Europe/Paris",
  });
  const row = (name) => tab.getByRole("row", { name }).innerText();
  // It is that day in no time zone.
  const farDay = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"][(new Date().getUTCDay() + 3) % 7];
  const days = tab.getByRole("group", { name: "Days" }).getByRole("checkbox");

  await visit("/campaigns");
  await press("New campaign");
  await dialog.field("Name").fill("Reminders");
  for (const day of await days.all()) await day.uncheck();
  await dialog.field(farDay).check();
  await tab.getByText("Pace, retries and voicemail").click();
  await dialog.field("Attempts for each contact").fill("1");
  await expectAccessible("a campaign's form");
  await dialog.press("Create");

  await press("Add contacts");
  const choose = (name, buffer) => dialog.field("Choose a file").setInputFiles({ name, mimeType: "text/csv", buffer });
  await choose("list.csv", Buffer.from("phone,name\r\n+14155550202,José", "latin1"));
  await dialog.sees('Save it as "CSV UTF-8"');
  await choose("march.csv", Buffer.from(`\ufeff${LIST}`));
  await dialog.sees('requires the variable "balance"');
  const uses = await Promise.all(
    ["Mobile", "Last name", "Region"].map((name) => dialog.field(`Use ${name} as`).inputValue()),
  );
  expect(uses).toEqual(["phone", "name", "time_zone"]);
  await dialog.field("Use Owed as").selectOption("balance");
  await dialog.field("Use Notes as").selectOption("Leave out");
  await dialog.sees("1 bad row will be skipped. 1 repeated number");
  await dialog.sees(/line 4: "555" is not a phone number/i);
  await expectAccessible("a preview");
  await dialog.press("Add 2 contacts");
  await sees("It has not been started.");
  expect(await row("Ada Byron")).toContain("Asia/Tokyo");
  expect(await row("Cy Young")).toContain("Europe/Paris");

  await press("Start");
  await dialog.press("Start");
  await sees("The next phone call is at");
  await sees(`${farDay} 09:00 there`);
  await expectAccessible("a campaign that waits");
  expect(carrier.placed).toEqual([]);

  await press("Edit Reminders");
  for (const day of await days.all()) await day.check();
  await dialog.field("Calling hours begin").selectOption("00:00");
  await dialog.field("Calling hours end").selectOption("24:00");
  await dialog.press("Save");
  const first = await carrier.nextPlaced(1);
  await sees("It makes 1 phone call at once.");
  await first.hangUp("busy");
  await (await (await carrier.nextPlaced(2)).ask()).hangUp();
  await sees("Finished");
  await expect.poll(() => row("Ada Byron")).toMatch(/Not reached\s+Line was busy/);

  const [download] = await Promise.all([
    tab.waitForEvent("download"),
    tab.getByRole("link", { name: "Export" }).click(),
  ]);
  expect(readFileSync(await download.path(), "utf8").split("\r\n")).toEqual([
    expect.stringMatching(/^\ufeff"phone","name","time_zone","status",.*"balance"/),
    expect.stringMatching(/^"'\+14155550201","Ada Byron","Asia\/Tokyo","failed",1,"busy",.*,"'=1\+1"$/),
    expect.stringMatching(/"completed".*,"'007"$/),
    "",
  ]);

  await press("Retry those not reached");
  await dialog.press("Retry");
  expect((await carrier.nextPlaced(3)).to).toBe("+14155550201");
  await field("Search contacts").fill("young");
  await tab.getByRole("row", { name: "Ada Byron" }).waitFor({ state: "detached" });
  await press("Remove Cy Young");
  await dialog.press("Remove");
  await sees("No contact matches");
}, 120_000);

test("do-not-call takes a file, and names a bad line", async () => {
  const { gateway } = await startPhones("twilio");
  const { tab, visit, press, field, sees, dialog } = await openDashboard(gateway);
  await visit("/campaigns");
  await press("Add numbers");
  await dialog.field("Numbers").fill("+14155550201\n\nno phone\n(415) 555-0202");
  await dialog.press("Add");
  await dialog.sees(/line 3: "no phone" is not a phone number/i);
  expect(await gateway.call("GET", "/api/v1/do-not-call")).toEqual([]);
  await dialog.field("Skip bad lines").check();
  await dialog.press("Add");
  await dialog.sees("Added 2 numbers. Skipped 1 bad line.");
  await dialog.press("Done");

  await press("Add numbers");
  const buffer = await workbookOf({
    List: [
      ["Name", "Mobile", "Home phone"],
      ["Ada", 14155550201, "415-555-0203"],
    ],
  });
  await dialog.field("Choose a file").setInputFiles({ name: "list.xlsx", mimeType: "text/csv", buffer });
  await dialog.sees("Paste instead");
  await dialog.press("Add");
  await dialog.sees("Added 1 number. The list had 1 already.");
  await dialog.press("Done");
  await sees("+14155550203");
  await field("Look a number up").fill("+1 415 555 0209");
  await sees("It is not on the list.");
  await field("Look a number up").fill("+1 415 555 0202");
  await tab.getByRole("row", { name: "+14155550203" }).waitFor({ state: "detached" });
  await press("Remove +14155550202");
  await dialog.press("Remove");
  await sees("It is not on the list.");
});
