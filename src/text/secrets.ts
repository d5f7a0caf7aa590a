import { createHash } from "node:crypto";
import { inWorker } from "./worker.ts";

type Range = readonly [start: number, end: number];

/** Every secret that secretlint's recommended rules can report starts with, or holds, one of these. */
const telltale = new RegExp(
  [
    "(?:A3T[A-Z\\d]|AKIA|AGPA|AIDA|AROA|AIPA|ANPA|ANVA|ASIA)[A-Z\\d]{16}",
    "(?:SECRET|[sS]ecret)_?(?:ACCESS|[aA]ccess)",
    "hooks\\.slack\\.com|(?:xox[bpaor]|xapp|glpat|sk-ant)-|T3BlbkFJ|SG\\.\\w|hv[sbr]\\.|dapi[\\da-fA-F]{32}",
    "(?:npm|gsk|hf|lin_api|ntn|shp(?:pa|ca|at|ss)|gh[pousr]|github_pat|glc|glsa|ops|vc[piark]|dckr_pat|figd)_[\\w+/-]{20}",
    "://[^\\s:/]{1,256}:[^\\s@/]{1,256}@",
  ].join("|"),
);

/** What those rules miss: other `sk-` keys, GitHub's longer tokens, npm's outside .npmrc, and any private key. */
const ownPatterns = [
  /(?<=_authToken=)[\w+/=-]{20,}/g,
  /(?<![A-Za-z\d_-])sk-(?=[\w-]{0,200}?[A-Za-z\d]{20})(?=[\w-]{0,200}?[\dA-Z])[\w-]+/g,
  /(?<![A-Za-z\d])(?:gh[pousr]|github_pat)_\w{36,}(?:\.[\w-]{8,}){0,2}/g,
  /(?<![A-Za-z\d])ghs_\d{1,12}_[\w-]{16,}(?:\.[\w-]{8,}){0,2}/g,
  /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?=(?:[^-]|-(?!----)){0,300}?[A-Za-z\d+/]{16})(?:[\s\S]{0,16000}?(?:-----END [A-Z\d ]{0,40}-----|(?=-----BEGIN))|[\s\S]{0,300}?(?:(?:\s|\\n){0,40}[A-Za-z\d+/=]{16,})+)/g,
];

const scanSecrets = inWorker<string, Range[]>(new URL("./scan-secrets.js", import.meta.url));

async function findSecrets(text: string): Promise<Range[]> {
  // The rules skip a token that follows a letter, as in 令牌是ghp_….
  const ascii = text.replace(/[\u0080-\uffff]+/g, (run) => " ".repeat(run.length));
  const own = ownPatterns.flatMap((pattern) =>
    [...ascii.matchAll(pattern)].map((match): Range => [match.index, match.index + match[0].length]),
  );
  // Secretlint is quadratic in the secrets that it reports, so it gets only what is left.
  const rest = ownPatterns.reduce((left, pattern) => left.replace(pattern, (found) => " ".repeat(found.length)), ascii);
  if (!telltale.test(rest)) return own;
  // Text that can't be scanned counts as one secret.
  return own.concat(await scanSecrets(rest).catch((): Range[] => [[0, text.length]]));
}

export async function holdsSecret(text: string): Promise<boolean> {
  return (await findSecrets(text)).length > 0;
}

/** The text with `[redacted]` in place of each secret. */
export async function redact(text: string): Promise<string> {
  const ranges = (await findSecrets(text)).sort((one, other) => one[0] - other[0]);
  let result = "";
  let copied = 0;
  for (const [start, end] of ranges) {
    if (start >= copied) result += `${text.slice(copied, start)}[redacted]`;
    copied = Math.max(copied, end);
  }
  return result + text.slice(copied);
}

/** Paths with no secret in them. A hash takes its place, so that different files keep different names. */
export async function redactPaths(paths: string[]): Promise<string[]> {
  if (!(await holdsSecret(paths.join("\n")))) return paths;
  const masks = new Map<string, string>();
  for (const name of new Set(paths.flatMap((path) => path.split("/")))) {
    const safe = await redact(name);
    if (safe === name) continue;
    const hash = createHash("sha256").update(name).digest("hex").slice(0, 32);
    masks.set(name, safe.replaceAll("[redacted]", `redacted-${hash}`));
  }
  return paths.map((path) => path.replace(/[^/]+/g, (name) => masks.get(name) ?? name));
}
