import { z } from "zod";
import { ledgerFolder } from "../protocol/model/record-files.ts";
import type { LedgerEntry } from "./chain.ts";
import type { Seal } from "./seal.ts";

/** Where the records go while protection refuses them. */
export const fallbackBranch = "paidan-records";
/** A segment takes no more entries once it is this long, so a commit never carries more of the past than this. */
export const segmentBytes = 128 * 1024;

export interface Segment {
  path: string;
  text: string;
}

export function segmentPath(firstSeq: number): string {
  return `${ledgerFolder}/${`${firstSeq}`.padStart(10, "0")}.jsonl`;
}

export function isSegmentPath(path: string): boolean {
  return path.startsWith(`${ledgerFolder}/`) && /^[^/]+\.jsonl$/.test(path.slice(ledgerFolder.length + 1));
}

export function entryLine({ v, seq, prev, cause, event, hash }: LedgerEntry): string {
  return `${JSON.stringify({ v, seq, prev, cause, event, hash })}\n`;
}

export function sealLine(seal: Seal): string {
  return `${JSON.stringify({ v: 1, seal })}\n`;
}

/** A segment, and the entries that it runs from and to. */
export interface Span {
  first: number;
  last: number;
  text: string;
}

/** Adds a batch to the newest segment, or starts new ones. Returns those that changed, each ending in a seal. */
export function appendEntries(
  newest: Span | undefined,
  batch: LedgerEntry[],
  seal: (head: LedgerEntry) => Seal,
): Span[] {
  const spans: Span[] = [];
  let span = newest && Buffer.byteLength(newest.text) < segmentBytes ? newest : undefined;
  let bytes = Buffer.byteLength(span?.text ?? "");
  for (const entry of batch) {
    const line = entryLine(entry);
    span = { first: span?.first ?? entry.seq, last: entry.seq, text: (span?.text ?? "") + line };
    bytes += Buffer.byteLength(line);
    if (bytes < segmentBytes && entry !== batch.at(-1)) continue;
    spans.push({ ...span, text: span.text + sealLine(seal(entry)) });
    span = undefined;
    bytes = 0;
  }
  return spans;
}

const v = z.literal(1);
const seq = z.int().positive();
const hash = z.string().regex(/^[0-9a-f]{64}$/);
const entrySchema = z.strictObject({ v, seq, prev: hash, cause: z.string(), event: z.unknown(), hash });
const sealSchema = z.strictObject({
  v,
  seal: z.strictObject({
    hub: z.int(),
    seq,
    hash,
    key: z.string().regex(/^SHA256:[\w+/]{43}=$/),
    signature: z.string(),
  }),
});
const newerSchema = z.object({ v: z.int().min(2) });

/** An entry as it stands in a file: its event has not been checked yet. */
export type WrittenEntry = z.infer<typeof entrySchema>;

type Content =
  { kind: "entry"; entry: WrittenEntry } | { kind: "seal"; seal: Seal } | { kind: "unreadable"; why: string };

export type Line = Content & { path: string; line: number };

const maxDepth = 32;

// Hashing recurses, and would overflow the stack on a line of brackets.
function isShallow(value: unknown, depth = 0): boolean {
  if (value === null || typeof value !== "object") return true;
  return depth < maxDepth && Object.values(value).every((inner) => isShallow(inner, depth + 1));
}

function readLine(text: string): Content {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    return { kind: "unreadable", why: "the line is not JSON" };
  }
  if (!isShallow(json)) return { kind: "unreadable", why: `the line nests deeper than ${maxDepth} levels` };
  const { data: entry } = entrySchema.safeParse(json);
  if (entry) return { kind: "entry", entry };
  const { data: sealed } = sealSchema.safeParse(json);
  if (sealed) return { kind: "seal", seal: sealed.seal };
  if (newerSchema.safeParse(json).success) {
    return { kind: "unreadable", why: "the line is in a newer format, which needs a newer paidan" };
  }
  return { kind: "unreadable", why: "the line is neither an event nor a seal" };
}

/** Reads any text at all, in the order of the files' names. A checkout's line ends make no difference. */
export function* readLines(segments: Segment[]): Generator<Line> {
  for (const { path, text } of segments.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
    for (const [index, written] of text.split("\n").entries()) {
      const line = written.trim();
      if (line !== "") yield { ...readLine(line), path, line: index + 1 };
    }
  }
}
