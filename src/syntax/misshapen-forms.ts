import { fold, readLinePrefix } from "../text/normalize.ts";
import { requiredFields, spellings } from "./fields.ts";
import { limits } from "./limits.ts";
import type { Line } from "./lines.ts";
import { type Found, isProblem } from "./results.ts";

const dispatchKeys = requiredFields.map((name) => new RegExp([name, ...spellings[name]].join("|"), "i"));

/** Every key of a dispatch and its lock, but on one line, as JSON or in some other shape that can't be read. */
function misshapenDispatch(lines: Line[]): Found[] {
  const text = fold(lines.flatMap(({ role, shown }) => (role === "own" ? shown : [])).join("\n"));
  const isWhole = /(?:lock|[锁鎖])\W{1,5}true/i.test(text) && dispatchKeys.every((key) => key.test(text));
  // `派单: <agent>` explains the form.
  const isFilledIn = isWhole && /[\w/]\.[a-z]|\w\/|commit/i.test(text) && !/<agent>/i.test(text);
  return isFilledIn ? [{ line: 0, reading: { code: "near-miss", kind: "dispatch" } }] : [];
}

/** `@lock=false` with a `@reason` says in a stage block's words that the work is not accepted. */
function rejectionInFields(lines: Line[]): Found[] {
  const fields = lines.map(({ role, text }) => (role === "own" || role === "taken" ? readLinePrefix(text).body : ""));
  if (!fields.some((field) => /^@lock ?[=: ] ?false\b/i.test(fold(field.slice(0, 20))))) return [];
  const mark = /^[@＠]reason ?[=:＝： ] ?(?=\S)/i;
  const line = fields.findIndex((field) => mark.test(field));
  const detail = fields[line]?.replace(mark, "/reject ").slice(0, limits.field);
  return detail ? [{ line, reading: { code: "near-miss", kind: "reject", detail } }] : [];
}

/** The near misses that span several lines. `found` is what the comment is already known to hold. */
export function findMisshapenForms(lines: Line[], found: Found[]): Found[] {
  const kinds = new Set(found.map(({ reading }) => reading.kind));
  // A whole block may be the hand-in of a rework, which only the rules can tell.
  const hasBlock = found.some(({ reading }) => reading.kind === "stage-block" && !isProblem(reading));
  return [
    ...(kinds.has("dispatch") || kinds.has("stage-block") ? [] : misshapenDispatch(lines)),
    ...(kinds.has("reject") || hasBlock ? [] : rejectionInFields(lines)),
  ];
}
