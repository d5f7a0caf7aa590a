import type { Instant } from "../protocol/model/values.ts";
import type { Receiver } from "./receivers.ts";

const dayMs = 86_400_000;
const wallClocks = new Map<string | undefined, Intl.DateTimeFormat>();

/** Counts days that begin at `time` on the zone's wall clock, so a change to summer time skips or repeats none. */
function dayNumber(at: Instant, time: string, timeZone: string | undefined): number {
  const clock =
    wallClocks.get(timeZone) ?? new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
  wallClocks.set(timeZone, clock);
  // Swedish writes a date and time as 2026-03-01 09:00.
  const [date = "", timeOfDay = ""] = clock.format(at).split(" ");
  return Date.parse(date) / dayMs - (timeOfDay < time ? 1 : 0);
}

/** Whether the receiver's time of day has come round since `last`. */
export function isDigestDue(
  { digest, timezone }: Pick<Receiver, "digest" | "timezone">,
  last: Instant,
  now: Instant,
): boolean {
  return digest !== undefined && dayNumber(now, digest, timezone) > dayNumber(last, digest, timezone);
}
