// Reads days, times and dates as people type them. Each reader returns its value, or as text what is wrong.

import { MONTHS, WEEKDAYS } from "../../lib/local-time.ts";
import { DAY_MS } from "../../lib/time-units.ts";

export const DAY_MINUTES = 1440;

/** Minutes after the midnight that begins its day. It may end on the next. */
export type Span = [from: number, to: number];

/** A day is a count of days since 1970. */
export interface Dates {
  covers(day: number): boolean;
  /** How many days it takes in. A yearly one counts as a little more, so that a dated one wins over it. */
  width: number;
}

const RANGE = / ?- ?| (?:to|through|thru|until|till) /;
const LIST = / ?[,;&+/] ?| and /;
const DAY_GROUPS: [RegExp, number[]][] = [
  [/^(?:week ?days?|work(?:ing)? ?days?)$/, [1, 2, 3, 4, 5]],
  [/^week-?ends?$/, [6, 0]],
  [/^(?:daily|every ?day|all)$/, [0, 1, 2, 3, 4, 5, 6]],
];
const ALL_DAY = /^(?:(?:open )?(?:24 ?(?:h|hrs|hours)|all day)|24\/7)$/;
const TIME = /^(\d\d?)(?:[:.h]?([0-5]\d)(?::00)?|h)? ?(?:([ap])\.? ?m?\.?)?$/;
const ORDINALS = ["first", "second", "third", "fourth", "fifth"];
const FROM_EASTER = new Map([
  ["good friday", -2],
  ["easter", 0],
  ["easter sunday", 0],
  ["easter monday", 1],
  ["ascension day", 39],
  ["whit monday", 50],
]);
const DATE_FORMS = 'Write "December 25", "2030-12-25", "last Monday of May", "Easter Monday" or "Dec 24 to Jan 2".';

function plain(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\p{Pd}−~]/gu, "-")
    .replace(/\s+/g, " ")
    .trim();
}

function indexAmong(names: readonly string[], word: string, shortest: number): number {
  const stem = word.replace(/\.$/, "");
  return stem.length < shortest ? -1 : names.findIndex((name) => `${name.toLowerCase()}s`.startsWith(stem));
}

const weekdayOf = (word: string): number => indexAmong(WEEKDAYS, word === "weds" ? "wed" : word, 2);

/** Sunday is 0. */
export function readDays(text: string): number[] | string {
  const days = new Set<number>();
  for (const part of plain(text)
    .replace(/, and /g, ",")
    .split(LIST)) {
    const group = DAY_GROUPS.find(([form]) => form.test(part))?.[1];
    const ends = part.split(RANGE).map(weekdayOf);
    const [first = -1, last = first] = ends;
    if (!group && (ends.includes(-1) || ends.length > 2))
      return `"${part}" is not a day. Write, in English, "mon", "mon-fri", "sat, sun", "weekdays" or "daily".`;
    for (const day of group ?? Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, at) => (first + at) % 7))
      days.add(day);
  }
  return [...days];
}

interface Time {
  minutes: number;
  /** It could be before or after noon. */
  isVague: boolean;
}

function readTime(text: string): Time | undefined {
  if (/^(?:12 ?)?(?:noon|midday|midnight)$/.test(text))
    return { minutes: text.endsWith("t") ? 0 : 720, isVague: false };
  const [, digits, minute = "0", half] = TIME.exec(text) ?? [];
  const hour = Number(digits);
  const minutes = (half ? (hour % 12) + (half === "p" ? 12 : 0) : hour) * 60 + Number(minute);
  if (digits === undefined || minutes > DAY_MINUTES || (half && hour > 12)) return undefined;
  return { minutes, isVague: !half && hour <= 12 && !digits.startsWith("0") };
}

function readSpan(text: string): Span | string {
  const ends = text.replace(/^from /, "").split(RANGE);
  const [start, end] = ends.map(readTime);
  if (!start || !end || ends.length > 2)
    return `"${text}" is not a range of times. Write "09:00-17:30", "9am-5:30pm", "closed" or "24 hours".`;
  // Forms that have no 24:00 end a day at 23:59.
  let [from, to] = [start.minutes % DAY_MINUTES, end.minutes === DAY_MINUTES - 1 ? DAY_MINUTES : end.minutes];
  if (start.isVague && text.endsWith("midnight"))
    return `"${text}" could begin in the morning or in the evening. Add am or pm to its start.`;
  if (/[ap]|noon|midnight/.test(text)) {
    // "1-5pm", "9am-5" and "noon-5" mean the shorter stretch.
    const length = (to - from + 2 * DAY_MINUTES) % 720 || 720;
    if (start.isVague) from = (to - length + DAY_MINUTES) % DAY_MINUTES;
    else if (end.isVague) to = from + length;
  } else if (start.isVague && end.isVague && (to <= from || from < 6 * 60))
    return `"${text}" could be by day or by night. Add am and pm, or use two digits of the 24-hour clock, as in 09:00-17:00.`;
  else if (end.isVague && to <= from && from < 720)
    return `"${text}" would end on the next day. Add am or pm to its end, or use the 24-hour clock.`;
  return [from, to > from ? to : to + DAY_MINUTES];
}

/** In order. None if it is closed. */
export function readTimes(written: string): Span[] | string {
  const text = plain(written);
  if (/^(?:closed|none|off)$/.test(text)) return [];
  if (ALL_DAY.test(text)) return [[0, DAY_MINUTES]];
  const spans = text.split(LIST).filter(Boolean).map(readSpan);
  return spans.find((span) => typeof span === "string") ?? (spans as Span[]).sort(([a], [b]) => a - b);
}

const dayOf = (year: number, month: number, date: number): number => Date.UTC(year, month, date) / DAY_MS;
export const dateOf = (day: number): Date => new Date(day * DAY_MS);

/** Western Easter, by the Gregorian computus. */
function easter(year: number): number {
  const [cycle, century] = [year % 19, Math.floor(year / 100)];
  const moon = (century - Math.floor(century / 4) - Math.floor((8 * century + 13) / 25) + 19 * cycle + 15) % 30;
  const fullMoon = dayOf(year, 2, 21 + moon - (moon === 29 || (moon === 28 && cycle > 10) ? 1 : 0));
  return fullMoon + 7 - dateOf(fullMoon).getUTCDay();
}

interface OneDate {
  year?: number;
  /** A date that a year lacks falls between two of its days. */
  dayIn(year: number): number;
}

function calendarDate(month: number, date: number, year?: number): OneDate | undefined {
  const exists = (inYear: number): boolean => dateOf(dayOf(inYear, month, date)).getUTCMonth() === month;
  if (date > 31 || !exists(year ?? 2000)) return undefined;
  return { year, dayIn: (inYear) => dayOf(inYear, month, date) - (exists(inYear) ? 0 : 0.5) };
}

function weekdayInMonth(ordinal: string, weekday: number, month: number): OneDate | undefined {
  const weeks = /^[1-5]/.test(ordinal) ? Number(ordinal[0]) - 1 : ORDINALS.indexOf(ordinal);
  if (weekday < 0 || month < 0 || (weeks < 0 && ordinal !== "last")) return undefined;
  return {
    dayIn(year) {
      const nextMonth = dayOf(year, month + 1, 1);
      const earliest = weeks < 0 ? nextMonth - 7 : dayOf(year, month, 1 + 7 * weeks);
      return Math.min(earliest + ((weekday - dateOf(earliest).getUTCDay() + 7) % 7), nextMonth - 0.5);
    },
  };
}

function readDate(text: string): OneDate | string | undefined {
  const offset = FROM_EASTER.get(text);
  if (offset !== undefined) return { dayIn: (year) => easter(year) + offset };
  const [, ordinal, weekday = "", ofMonth = ""] = /^(\w+) ([a-z.]+) (?:of|in) ([a-z.]+)$/.exec(text) ?? [];
  if (ordinal) return weekdayInMonth(ordinal, weekdayOf(weekday), indexAmong(MONTHS, ofMonth, 3));

  const parts = text.replace(/(?<=\d)(?:st|nd|rd|th)\b|\bof\b/g, "").match(/\d+|\p{L}+/gu) ?? [];
  const yearAt = parts.findIndex((part) => /^\d{4}$/.test(part));
  const year = yearAt < 0 ? undefined : Number(parts[yearAt]);
  const rest = parts.filter((_, at) => at !== yearAt);
  if (rest.length !== 2) return undefined;
  const [one = 0, other = 0] = rest.map(Number);
  const month = Math.max(...rest.map((part) => indexAmong(MONTHS, part, 3)));
  if (month >= 0) return calendarDate(month, one || other, year);
  if (yearAt === 0 || one === other || other > 12) return calendarDate(one - 1, other, year);
  if (one > 12) return calendarDate(other - 1, one, year);
  if (!(one && other)) return undefined;
  return `"${text}" could be ${MONTHS[one - 1]} ${other} or ${MONTHS[other - 1]} ${one}. Write the month's name.`;
}

const STRETCH = / (?:to|through|thru|until|till) | ?\.\. ?/;

function withDashSpelledOut(text: string): string {
  return text
    .replace(/^([a-z.]+) (\d\d?) ?- ?(\d\d?)(,? \d{4})?$/, "$1 $2$4 to $1 $3$4")
    .replace(/^(\d\d?) ?- ?(\d\d?) ([a-z].*)$/, "$1 $3 to $2 $3")
    .replace(/ - |(?<=[a-z] \d\d?)-|-(?=\d\d? [a-z])/g, " to ");
}

/** One date, or a stretch with both of its ends. Without a year it comes every year. */
export function readDates(written: string): Dates | string {
  const text = plain(written).replace(/^(?:every|from) /, "");
  // A bare dash may be part of a date, so it separates the ends only if nothing else does.
  const ends = (STRETCH.test(text) ? text : withDashSpelledOut(text)).split(STRETCH);
  const dates = ends.map((end) => readDate(end) ?? `"${end}" is not a date. ${DATE_FORMS}`);
  const fault = dates.find((date) => typeof date === "string");
  const [first, last = first] = dates.filter((date) => typeof date !== "string");
  if (fault || !first || !last || ends.length > 2) return fault ?? DATE_FORMS;
  if ((first.year === undefined) !== (last.year === undefined)) return "Give both ends a year, or neither.";
  const stretch = (year: number): Span => {
    const [from, to] = [first.dayIn(year), last.dayIn(last.year ?? year)];
    return [from, to < from && last.year === undefined ? last.dayIn(year + 1) : to];
  };
  const [from, to] = stretch(first.year ?? 2000);
  if (to < from) return "It ends before it begins. Swap the dates.";
  if (first.year !== undefined) return { covers: (day) => day >= from && day <= to, width: to - from + 1 };
  const byYear: Record<number, Span> = {};
  return {
    covers(day) {
      const year = dateOf(day).getUTCFullYear();
      return [year - 1, year].some((each) => {
        byYear[each] ??= stretch(each);
        return day >= byYear[each][0] && day <= byYear[each][1];
      });
    },
    width: to - from + 1.5,
  };
}
