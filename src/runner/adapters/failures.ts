import type { Ending } from "./adapter.ts";

const credentialStatuses = [401, 402, 403, 429];
const credentialWords = new RegExp(
  [
    "\\b(?:status(?: code)?|http|api error|error code)\\W{0,3}(?:40[12]|429)\\b",
    "\\b(?:401 unauthorized|402 payment required|429 too many requests)",
    "insufficient[_ ](?:quota|balance)|(?:exceeded|out of) (?:your )?(?:current )?quota|quota (?:is )?(?:exceeded|exhausted)",
    "rate[_ ]limit(?:_error|[_ ](?:exceeded|reached))|usage limit|credit balance is too low",
    "(?:invalid|incorrect)[_ ](?:x-)?api[_ -]key|authentication[_ ](?:error|required)|not logged in",
    "余额不足|额度(?:不足|已?用[完尽])",
  ].join("|"),
  "i",
);
const maxCauseLength = 500;

/** One line of plain text, short enough for a comment. */
export function brief(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours begin with this character
  const words = text.replace(/\x1b\[[\d;?]*[A-Za-z]/g, "").split(/[\s\p{Cc}]+/u);
  const line = words.join(" ").trim();
  // A cut inside a word could leave the part of a key that redaction no longer knows.
  return line.length <= maxCauseLength ? line : `${line.slice(0, maxCauseLength).replace(/[!-~]+$/, "")}…`;
}

export function lastLines(text: string): string {
  return text.trim().split("\n").slice(-3).join("\n");
}

/** The last line, if it is an error about a key or a quota, and not merely a sentence that mentions one. */
export function refusalEnding(text: string): string | undefined {
  const line = brief(text.trim().split("\n").at(-1) ?? "");
  return /^\W*(?:\w+ )?\w*(?:error|错误)(?: code)?\W*[:：]/i.test(line) && credentialWords.test(line)
    ? line
    : undefined;
}

/** Tells a refused key or a spent quota from other failures: by the HTTP status where it is known, or else by the words. */
export function failure(cause: string, known: { status?: number | null; resetsAt?: number } = {}): Ending {
  const isCredential = credentialStatuses.includes(known.status ?? 0) || credentialWords.test(cause);
  return isCredential
    ? { end: "credential", cause: brief(cause), resetsAt: known.resetsAt }
    : { end: "failed", cause: brief(cause) };
}
