import { agentNamed, type Roster } from "../protocol/identity/roster.ts";
import type { Problem, ProblemCode } from "../protocol/model/problems.ts";
import type { Request, RequestKind } from "../protocol/model/requests.ts";
import { bareName, excerpt, fold, withoutFinalPunctuation } from "../text/normalize.ts";
import { limits } from "./limits.ts";

export interface ReadOptions {
  /** Whether a word is an id or name on the roster. Left out when there is no roster to ask. */
  isAgent?: (word: string) => boolean;
  /** Whether a dispatch may name a flow, and leave fields for one to fill. */
  hasFlows?: boolean;
  /** Whether a line `检查: ci` is part of 期望. */
  hasChecks?: boolean;
  /** In a plan, 依赖 may name headings. */
  inPlan?: boolean;
}

export function readOptionsFor(roster: Roster | undefined): ReadOptions {
  return {
    isAgent: (word) => roster !== undefined && agentNamed(roster, word) !== undefined,
    hasFlows: Object.keys(roster?.flows ?? {}).length > 0,
    hasChecks: roster?.checks !== undefined,
  };
}

export type Reading = Request | Problem;

export interface Found {
  line: number;
  reading: Reading;
}

export function isProblem(reading: Reading): reading is Problem {
  return "code" in reading;
}

export function problem(code: ProblemCode, kind: RequestKind, detail?: string): Problem {
  return detail ? { code, kind, detail: excerpt(detail) } : { code, kind };
}

export function tooLong(kind: RequestKind, what: string, limit: number): Problem {
  return problem("too-long", kind, `${what} > ${limit}`);
}

export function isAgentId(name: string): boolean {
  return name.length <= limits.id && /^[\p{L}\p{N}_][\p{L}\p{N}_.·[\] -]*$/u.test(name);
}

export interface Speaker {
  /** The text before an `as` that counts; otherwise all of it. */
  rest: string;
  spoken: { as?: string };
  /** The word after a closing `as` that does not count. */
  stranger?: string;
}

/** Splits a closing `as <agent>` off a line. After free text, `as` is often just English. */
export function splitSpeaker(line: string, freeText: boolean, { isAgent }: ReadOptions): Speaker {
  const text = withoutFinalPunctuation(line);
  const start = Math.max(0, text.length - limits.id - 20);
  const match = /(?<![\w'/.-])\(?as[ \t]+([^\s()]+)\)?$/i.exec(fold(text.slice(start)));
  const word = bareName(match?.[1] ?? "");
  if (!match || !isAgentId(word)) return { rest: line, spoken: {} };
  const rest = text.slice(0, start + match.index).trimEnd();
  if (word.toLowerCase() === "maintainer") return { rest, spoken: { as: "maintainer" } };
  const counts = isAgent ? isAgent(word) : !freeText || /[\d-]/.test(word);
  return counts ? { rest, spoken: { as: word } } : { rest: line, spoken: {}, stranger: word };
}
