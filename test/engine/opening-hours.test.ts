import { expect, test } from "vitest";
import { inspectAgent } from "../../src/agents/inspect-agent.ts";
import { openingHoursSchema } from "../../src/definitions/hours/opening-hours.ts";
import { agentTime } from "../../src/definitions/hours/status.ts";
import { allPassed, desk, runScenarios, tool } from "../scenarios/scene.ts";
import { startScene } from "../support/gateway.ts";

const at = (time, weekly, holidays = [], time_zone = "UTC") =>
  agentTime({ time_zone, opening_hours: openingHoursSchema.parse({ weekly, holidays }) }, Date.parse(time));
const MONDAY = "2030-01-07T12:00Z";

test.each([
  ["9:00-17:30", "09:00 to 17:30"],
  ["9 a.m. – 5:30 P.M.", "09:00 to 17:30"],
  ["9h-12h30 & 14h–18h", "09:00 to 12:30 and 14:00 to 18:00"],
  [["1400-1800", "8.30 to noon"], "08:30 to 12:00 and 14:00 to 18:00"],
  ["1-5pm", "13:00 to 17:00"],
  ["9-5pm", "09:00 to 17:00"],
  ["9am-5", "09:00 to 17:00"],
  ["12am-12pm", "00:00 to 12:00"],
  ["22-2", "22:00 to 02:00"],
  ["6pm until midnight", "18:00 to 00:00"],
  ["noon-5", "12:00 to 17:00"],
  ["00:00-24:00", "open all day"],
  ["00:00-23:59", "open all day"],
  ["24 hours", "open all day"],
  ["Closed", "closed"],
])("the times %j are read", (times, meant) => {
  expect(at(MONDAY, { mon: times }).hours_today).toBe(meant);
});

test("days are read in any usual form, and the narrower entry wins", () => {
  const weekly = { "Tues. & Thurs": "10-12", Daily: "8-20", "Sa–So": "closed" };
  expect(() => at(MONDAY, weekly)).toThrow("is not a day");
  expect(at(MONDAY, { "Tues. & Thurs": "10-12", Daily: "8-20", "Saturday to Mo": "closed" }).opening_hours).toBe(
    "Monday: closed; Tuesday: 10:00 to 12:00; Wednesday: 08:00 to 20:00; Thursday: 10:00 to 12:00; " +
      "Friday: 08:00 to 20:00; Saturday to Sunday: closed.",
  );
});

test.each([
  ["25th of December", ["2030-12-25", "2041-12-25"], ["2030-12-24"]],
  ["25.12.", ["2030-12-25"], ["2030-12-26"]],
  ["12-25", ["2030-12-25"], ["2030-12-12"]],
  ["2030-07-04", ["2030-07-04"], ["2031-07-04", "2030-04-07"]],
  ["Dec 24 - Jan 2", ["2030-12-24", "2031-01-02"], ["2031-01-03", "2030-12-23"]],
  ["Aug 1-15, 2030", ["2030-08-01", "2030-08-15"], ["2030-08-16", "2031-08-01"]],
  ["24-26 December", ["2030-12-24", "2030-12-26"], ["2030-12-27"]],
  ["Feb 29", ["2032-02-29"], ["2030-02-28", "2030-03-01"]],
  ["4th Thursday in November", ["2029-11-22", "2030-11-28"], ["2029-11-29"]],
  ["last Monday of May", ["2027-05-31", "2030-05-27"], ["2027-05-24"]],
  ["Easter", ["2024-03-31", "2025-04-20", "2038-04-25", "2049-04-18", "2076-04-19"], ["2025-03-31"]],
  ["Good Friday to Easter Monday", ["2027-03-26", "2027-03-29"], ["2027-03-30"]],
])("the holiday %j closes its days alone", (date, closed, open) => {
  const isClosed = (day) => !at(`${day}T12:00Z`, { daily: "9-17" }, [date]).is_open;
  expect([...closed, ...open].filter(isClosed)).toEqual(closed);
});

test.each(["2030-12-24 to 2031-01-13", "12-24 to 01-13", "24 Dec-13 Jan", "24 Dec 2030-13 Jan 2031"])(
  "the holiday %j covers both of its ends",
  (holiday) => {
    const isOpen = (day) => at(`${day}T12:00Z`, { daily: "24h" }, [holiday]).is_open;
    expect(["2030-12-23", "2030-12-24", "2031-01-13", "2031-01-14"].map(isOpen)).toEqual([true, false, false, true]);
  },
);

test("a night belongs to the day on which it begins, and special hours win over a longer holiday", () => {
  const holidays = ["Dec 20 to Dec 27", { date: "Dec 24", name: "Christmas Eve", hours: "9-13" }];
  const bar = (time) => at(time, { "thu-sat": "20:00-02:00" }, holidays);
  expect(bar("2030-12-20T01:59Z")).toMatchObject({ is_open: true, closes: "today at 02:00" });
  expect(bar("2030-12-20T02:00Z")).toMatchObject({ is_open: false, opens: "on Tuesday at 09:00" });
  expect(bar("2030-12-24T09:00Z")).toMatchObject({ is_open: true, holiday: "Christmas Eve" });
  expect(at(MONDAY, { weekdays: "24h" }).closes).toBe("on Saturday at 00:00");
  expect(at(MONDAY, { daily: "24h" })).not.toHaveProperty("closes");
  expect(at(MONDAY, {})).not.toHaveProperty("opens");
});

test("when the clocks change, a skipped time comes with the change and a repeated one counts once", () => {
  const paris = (time, sun) => at(time, { sun }, [], "Europe/Paris");
  expect(paris("2030-03-30T12:00Z", "02:30-09:00")).toMatchObject({
    opens: "tomorrow at 03:00",
    opens_at: "2030-03-31T01:00:00.000Z",
    closes_at: "2030-03-31T07:00:00.000Z",
  });
  const openAt = ["00:15", "00:45", "01:15"].map((time) => paris(`2030-10-27T${time}Z`, "00:00-02:30").is_open);
  expect(openAt).toEqual([true, false, false]);
});

test("it opens and closes exactly when it says that it will, for seeded timetables in several zones", () => {
  let seed = 7;
  const random = (below) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % below;
  };
  const time = () => `${String(random(24)).padStart(2, "0")}:${random(2) * 3}0`.replace(/^1[0-2]/, "02");
  for (let run = 0; run < 150; run++) {
    const weekly = { "sat-sun": `${time()}-${time()}, ${time()}-${time()}`, wed: `${time()}-${time()}` };
    const zone = ["Europe/London", "America/Santiago", "Australia/Lord_Howe"][random(3)];
    const status = (ms) => at(new Date(ms).toISOString(), weekly, ["April 3"], zone);
    const now = Date.parse("2030-03-29") + random(12 * 1440) * 60_000;
    const { is_open, opens_at, closes_at } = status(now);
    const change = Date.parse(is_open ? closes_at : opens_at);
    expect([change > now, status(change - 1).is_open, status(change).is_open]).toEqual([true, is_open, !is_open]);
  }
});

test("what is unclear is refused, with its place and a fix", async () => {
  const weekly = {
    mon: "9-5",
    tue: "9:00-25:00",
    Tuesday: "9-12",
    funday: "9-12",
    wed: "09:00-5:00",
    thu: "5-midnight",
  };
  const { findings } = await inspectAgent(desk([], { opening_hours: { weekly, holidays: ["04/07", "Feb 30"] } }));
  expect(findings.map(({ path, message }) => `${path.slice(14)}: ${message}`)).toEqual([
    expect.stringMatching(/^weekly.mon: .*by day or by night/),
    expect.stringMatching(/^weekly.tue: .*not a range of times/),
    expect.stringMatching(/^weekly.Tuesday: Tuesday is given twice/),
    expect.stringMatching(/^weekly.funday: .*not a day/),
    expect.stringMatching(/^weekly.wed: .*next day/),
    expect.stringMatching(/^weekly.thu: .*morning or in the evening/),
    expect.stringMatching(/^holidays\[0]: .*April 7 or July 4/),
    expect.stringMatching(/^holidays\[1]: .*not a date/),
  ]);
  for (const fields of [{ rules: { only_when: "open" } }, { only_when: "open" }, { rules: { onlyWhen: "open" } }])
    expect((await inspectAgent(desk([tool("book", fields)]))).compiled).toBeUndefined();
});

const HOURS = { time_zone: "America/New_York", opening_hours: { weekly: { weekdays: "9am-5pm" } } };

test("a scenario's clock drives greetings, steps, rules, conditions and transfers", async () => {
  const destinations = [
    { label: "Sales", number: "+14155550101", only_when: "open" },
    { label: "Night line", number: "+14155550102" },
  ];
  const conditions = [{ type: "liquid", liquid: "{% unless local.is_open %}true{% endunless %}" }];
  const agent = desk(
    [
      { name: "transfer", description: "Transfers.", type: "transfer_call", config: { destinations } },
      tool("send", { rules: { only_when: "open" }, requires_confirmation: true, read_back: "Send a courier?" }),
      tool("book", { rejection_plan: { conditions } }),
    ],
    {
      ...HOURS,
      liquid: ["first_message"],
      first_message: "{% if local.is_open %}We close {{local.closes}}.{% else %}We open {{local.opens}}.{% endif %}",
      steps: [
        {
          name: "day",
          branch_on: "entry",
          branches: [{ step: "night", when: [{ left: "{{local.is_open}}", is: "==", right: false }] }],
        },
        { name: "night" },
      ],
    },
  );
  const caller = { number: "+14155550100" };
  const transfer = (destination) => ({ call: "transfer", with: { destination } });
  const refused = { name: "transfer", status: "rejected", result: { $contains: "opens on Monday at 09:00" } };
  const scenarios = {
    closing: {
      caller,
      now: "2030-01-11T16:59:55-05:00",
      opening: { expect: { says: "We close today at 17:00.", step: "day" }, wait_seconds: 6 },
      turns: [
        { caller: "Sales.", model: [transfer("Sales"), "They have gone."], expect: { calls: refused } },
        { caller: "Book.", model: [{ call: "book" }, "No."], expect: { calls: { name: "book", status: "rejected" } } },
        {
          caller: "Anyone.",
          model: transfer("Night line"),
          expect: { calls: { name: "transfer", status: "succeeded" } },
        },
      ],
    },
    "late-yes": {
      now: "2030-01-11T16:59:00-05:00",
      turns: [
        { caller: "A courier.", model: { call: "send" }, expect: { says: "Send a courier?" }, wait_seconds: 120 },
        { caller: "Yes.", model: "We have closed.", expect: { calls: { ...refused, name: "send" } } },
      ],
    },
    night: { now: "2030-01-08T03:00:00Z", opening: { expect: { says: "We open tomorrow at 09:00.", step: "night" } } },
    open: {
      caller,
      now: "2030-01-08T14:00:00Z",
      turns: [
        { caller: "Sales.", model: transfer("Sales"), expect: { calls: { name: "transfer", status: "succeeded" } } },
      ],
    },
  };
  expect((await runScenarios(agent, scenarios)).stdout).toBe(allPassed(scenarios));
});

test("the model is told the hours, and how they stand", async () => {
  const { chat, llm } = await startScene({
    settings: { opening_hours: { weekly: { daily: "24h" } } },
    script: [{ text: "Yes." }],
  });
  await chat.say("Are you open?");
  expect(JSON.stringify(llm.requests)).toContain(
    "Opening hours: Monday to Sunday: open all day. The business is open now.",
  );
});
