import { z } from "zod";

/** What is wrong with a roster, in both languages: a broken roster can't choose one, and the board's reader does. */
export interface Cause {
  zh: string;
  en: string;
}

/** Version 0.1 stored no `causeZh`. */
export const rosterFaultSchema = z.object({ line: z.number(), cause: z.string(), causeZh: z.string().optional() });
export type RosterFault = z.infer<typeof rosterFaultSchema>;

const maxCause = 300;

export function rosterFault(line: number, { zh, en }: Cause): RosterFault {
  return { line, cause: en.slice(0, maxCause), causeZh: zh.slice(0, maxCause) };
}

export function notOnRoster(id: string): Cause {
  return { zh: `名册里没有“${id}”`, en: `"${id}" is not on the roster` };
}

const chineseByMessage = new Map<string, string>();

/** A schema takes a message in one language. This gives it the English, and keeps the Chinese for `chineseOfMessage`. */
export function schemaMessage({ zh, en }: Cause): string {
  chineseByMessage.set(en, zh);
  return en;
}

/** Undefined for a message of zod's own. */
export function chineseOfMessage(message: string): string | undefined {
  return chineseByMessage.get(message);
}
