import type { Option } from "../../ui/select.tsx";

const TAGS =
  "en-US en-GB en-AU en-CA en-IN en-IE en-NZ en-ZA es-ES es-MX es-US fr-FR fr-CA de-DE de-CH it-IT pt-BR pt-PT nl-NL " +
  "nl-BE sv-SE da-DK nb-NO fi-FI pl-PL cs-CZ sk-SK hu-HU ro-RO bg-BG el-GR hr-HR uk-UA ru-RU tr-TR ca-ES ar-SA ar-EG " +
  "he-IL fa-IR hi-IN bn-IN gu-IN kn-IN ml-IN mr-IN pa-IN ta-IN te-IN ur-PK zh-CN zh-TW zh-HK ja-JP ko-KR id-ID ms-MY " +
  "th-TH vi-VN fil-PH sw-KE";

const NAMES = new Intl.DisplayNames("en", { type: "language", languageDisplay: "standard" });

/** What is no language tag stays as it is. */
export function languageName(tag: string): string {
  if (tag === "multi") return "Several, told apart as they are spoken";
  try {
    return NAMES.of(tag) ?? tag;
  } catch {
    return tag;
  }
}

const byLabel = ([, one]: Option, [, other]: Option): number => one.localeCompare(other);

export function languageOptions(chosen: string[]): Option[] {
  return [...new Set([...TAGS.split(" "), ...chosen])].map((tag): Option => [tag, languageName(tag)]).sort(byLabel);
}

/** Chromium lists these under names that their cities no longer have. */
const RENAMED: Record<string, string> = {
  "Asia/Calcutta": "Asia/Kolkata",
  "Asia/Katmandu": "Asia/Kathmandu",
  "Asia/Rangoon": "Asia/Yangon",
  "Asia/Saigon": "Asia/Ho_Chi_Minh",
  "Europe/Kiev": "Europe/Kyiv",
};

/** The city comes first, so that typing its name finds it. */
function zoneOption(zone: string, group: string): Option {
  const [city = "", ...regions] = zone.replaceAll("_", " ").split("/").reverse();
  return [zone, [city, ...regions].join(", "), group];
}

export function zoneOptions(): Option[] {
  const current = (zone: string): string => RENAMED[zone] ?? zone;
  const usual = [...new Set([current(Intl.DateTimeFormat().resolvedOptions().timeZone), "UTC"])];
  const others = Intl.supportedValuesOf("timeZone")
    .map(current)
    .filter((zone) => !usual.includes(zone));
  return [
    ...usual.map((zone) => zoneOption(zone, "Suggested")),
    ...others.map((zone) => zoneOption(zone, "By city")).sort(byLabel),
  ];
}
