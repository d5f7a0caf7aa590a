import type { Problem, ProblemCode } from "../protocol/model/problems.ts";
import type { Request, RequestKind } from "../protocol/model/requests.ts";
import { bareName, excerpt, fold, withoutFinalPunctuation } from "../text/normalize.ts";
import { limits } from "./limits.ts";

export interface ReadOptions {
  /** Whether a word is an id or name on the roster. Left out when there is no roster to ask. */
  isAgent?: (word: string) => boolean;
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
