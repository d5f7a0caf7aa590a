import parseDuration from "parse-duration";
import { z } from "zod";

const durationHelp = "Expected a duration from 1s to 7d, with its unit, such as 90s or 30m";
const week = 7 * 24 * 3600 * 1000;

const duration = z
  .string(durationHelp)
  .trim()
  .regex(/^(\d+(\.\d+)? ?[a-zA-Z]+ ?)+$/, durationHelp)
  .transform((typed) => parseDuration(typed) ?? 0)
  .pipe(z.number().min(1000, durationHelp).max(week, durationHelp));

function wholeNumber(min: number, max: number) {
  const help = `Expected a whole number from ${min} to ${max}`;
  return z.int(help).min(min, help).max(max, help);
}

export const limitsSchema = z
  .strictObject({
    /** Jobs of one agent at once, of all kinds. */
    concurrency: wholeNumber(1, 64),
    /** For one start of the program, in milliseconds. */
    runTime: duration,
    /** How often one stage's work may go back to the program. */
    reworks: wholeNumber(0, 100),
    /** The turns of one discussion. */
    turns: wholeNumber(2, 100),
    tokensPerTask: wholeNumber(1, 1e12),
    usdPerDay: z.number("Expected a number of US dollars, such as 20").positive("Expected more than 0"),
  })
  .partial();

export const defaultLimits = { concurrency: 1, runTime: 30 * 60_000, reworks: 3, turns: 6 };

export type Limits = z.output<typeof limitsSchema> & typeof defaultLimits;
