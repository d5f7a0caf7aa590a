import type { RequestKind } from "./requests.ts";

export const problemCodes = [
  "missing-field",
  "repeated-field",
  "bad-field",
  "mistyped-field",
  "lock-required",
  "unknown-stage",
  "unknown-agent",
  "bad-arguments",
  "missing-reason",
  "unclear-reason",
  "misplaced-command",
  "fenced-request",
  "bad-session-id",
  "missing-section",
  "too-long",
  "too-complex",
  "near-miss",
  "unknown-flag",
  "garbled-text",
] as const;
export type ProblemCode = (typeof problemCodes)[number];

/** Something in a comment that looks like a request but can't be read as one. */
export interface Problem {
  code: ProblemCode;
  /** The request that it seems to be. */
  kind?: RequestKind;
  /** The field, word or limit concerned. May be the user's own text. */
  detail?: string;
  /** The roster id after a closing `as`. */
  as?: string;
}
