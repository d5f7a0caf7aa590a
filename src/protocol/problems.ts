import type { RequestKind } from "./requests.ts";

export type ProblemCode = "missing-field" | "bad-arguments" | "too-complex";

/** Something in a comment that looks like a request but can't be read as one. */
export interface Problem {
  code: ProblemCode;
  /** The request that it seems to be. */
  kind?: RequestKind;
  /** The field, word or limit concerned. May be the user's own text. */
  detail?: string;
}
