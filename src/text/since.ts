import parseDuration from "parse-duration";

export const defaultSince = "24h";
export const sinceForms =
  "a duration such as 24h or 7d, or a past date or time such as 2026-03-01 or 2026-03-01T09:00+08:00";

const durationForm = /^(\d+(\.\d+)? ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?) ?)+$/;
const timeForm = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|[+-]\d\d:\d\d)?)?$/;

/** Where a digest starts. A time with no offset is in UTC. Undefined if it is none of `sinceForms`. */
export function startOfDigest(typed: string, now: number): number | undefined {
  const text = typed.slice(0, 50).normalize("NFKC").trim().toLowerCase().replace(/ ago$/, "");
  if (durationForm.test(text)) return Math.max(0, Math.round(now - (parseDuration(text) ?? 0)));
  const [, date, time = "00:00", offset = "Z"] = timeForm.exec(text.replaceAll("/", "-")) ?? [];
  const start = Date.parse(`${date}T${time}${offset.toUpperCase()}`);
  // JavaScript reads 30 February as a day in March.
  return start <= now && new Date(`${date}`).toISOString().startsWith(`${date}`) ? start : undefined;
}
