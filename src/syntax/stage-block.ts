import type { StageBlockRequest } from "../protocol/model/requests.ts";
import { stageNamed } from "../protocol/model/stages.ts";
import { bareName, fold, readLinePrefix, unwrap, withoutFinalPunctuation } from "../text/normalize.ts";
import { limits } from "./limits.ts";
import type { Line } from "./lines.ts";
import { type Found, isAgentId, problem, type Reading, type ReadOptions, splitSpeaker, tooLong } from "./results.ts";

const required = ["stage", "owner", "signer", "lock", "evidence", "timestamp"];
const keys = [...required, "reason"].join("|");
const keyPattern = new RegExp(`^(\\*\\*|\`)?@(${keys})(?![\\w-])(\\*\\*|\`)?[ \\t]*([=:|]?)`, "i");
const nextKey = new RegExp(`[ \\t](?=@(?:${keys})[=:])`, "i");

interface Entry {
  key: string;
  value: string;
  /** Written with `=` or `:`, which a mention of somebody called "owner" is not. */
  explicit: boolean;
}

interface Run {
  first: number;
  last: number;
  entries: Entry[];
}

function entryIn(text: string): Entry | undefined {
  const match = keyPattern.exec(fold(text.slice(0, 60)));
  if (!match) return undefined;
  const value = text.slice(match[0].length);
  const unclosed = match[3] ? undefined : match[1];
  return {
    key: match[2]?.toLowerCase() ?? "",
    value: (unclosed ? value.replace(unclosed, "") : value).replace(/\|$/, "").trim(),
    explicit: match[4] !== "",
  };
}

function entriesOn(text: string): Entry[] {
  const body = readLinePrefix(text).body.replace(/^\|\s*/, "");
  return entryIn(body) ? body.split(nextKey, 20).flatMap((part) => entryIn(part) ?? []) : [];
}

/** Stretches of `@field` lines. Blank lines may part them, and evidence may go on below its key. */
function findRuns(lines: Line[]): Run[] {
  const runs: Run[] = [];
  let run: Run | undefined;
  for (const [index, { text, role }] of lines.entries()) {
    if (role === "own" && /^[\s|:-]*$/.test(text)) continue;
    const entries = role === "own" ? entriesOn(text) : [];
    const open = run?.entries.at(-1);
    if (entries.length > 0) {
      const complete = run && run.entries.length >= required.length && entries[0]?.key === run.entries[0]?.key;
      if (!run || complete) {
        run = { first: index, last: index, entries: [] };
        runs.push(run);
      }
      run.entries.push(...entries);
      run.last = index;
    } else if (
      run &&
      open?.key === "evidence" &&
      /^`?(?:commit|path|sha256)[=:]/i.test(fold(readLinePrefix(text).body))
    ) {
      open.value += ` ${readLinePrefix(text).body}`;
      run.last = index;
    } else {
      run = undefined;
    }
  }
  return runs;
}

function readEvidence(value: string): StageBlockRequest["evidence"] | undefined {
  const evidence: StageBlockRequest["evidence"] = { paths: [], sha256: [] };
  const [lead = "", ...parts] = value.replaceAll("`", "").split(/(?<![\w/.-])(commit|paths?|sha256) ?[=:＝：]/i);
  const bareCommit = /^[\da-f]{7,64}$/i.exec(lead.trim())?.[0];
  if (bareCommit) evidence.commit = bareCommit.toLowerCase();
  for (let index = 0; index < parts.length; index += 2) {
    const key = parts[index]?.toLowerCase();
    const typed = withoutFinalPunctuation(parts[index + 1] ?? "");
    const items = typed
      .split(/[,，、;；]/)
      .map(unwrap)
      .filter(Boolean);
    const hashes = items.map((item) => fold(item).toLowerCase());
    if (key?.startsWith("path")) evidence.paths.push(...items);
    else if (hashes.length === 0 || !hashes.every((hash) => /^[\da-f]{7,64}$/.test(hash))) return undefined;
    else if (key === "sha256") evidence.sha256.push(...hashes);
    else if (hashes.length > 1 || evidence.commit) return undefined;
    else evidence.commit = hashes.join("");
  }
  // Evidence that names nothing checkable must not pass as checked.
  return evidence.commit || evidence.paths.length + evidence.sha256.length > 0 ? evidence : undefined;
}

function buildBlock(entries: Entry[], options: ReadOptions): Reading {
  const kind = "stage-block";
  const values = new Map<string, string>();
  for (const { key, value } of entries) {
    if (values.has(key)) return problem("repeated-field", kind, `@${key}`);
    if (value.length > limits.field) return tooLong(kind, `@${key}: characters`, limits.field);
    values.set(key, value);
  }
  const get = (key: string): string => values.get(key) ?? "";
  const bad = (key: string): Reading => problem("bad-field", kind, `@${key}=${get(key)}`);
  const missing = required.filter((key) => get(key) === "");
  if (missing.length > 0) return problem("missing-field", kind, missing.map((key) => `@${key}`).join(", "));

  const { rest, spoken, stranger } = splitSpeaker(get("stage"), false, options);
  if (stranger) return problem("unknown-agent", kind, stranger);
  const stage = stageNamed(bareName(rest));
  if (!stage) return problem("unknown-stage", kind, rest);
  const owner = bareName(get("owner"));
  if (!isAgentId(owner)) return bad("owner");
  const signer = bareName(get("signer"));
  if (!isAgentId(signer)) return bad("signer");
  const lock = bareName(get("lock")).toLowerCase();
  if (lock !== "true" && lock !== "false") return bad("lock");
  const evidence = readEvidence(get("evidence"));
  if (!evidence) return bad("evidence");
  const timestamp = fold(unwrap(get("timestamp")));
  const reason = get("reason");
  return {
    kind,
    stage,
    owner,
    signer,
    lock: lock === "true",
    evidence,
    timestamp,
    ...(reason && { reason }),
    ...spoken,
  };
}

function take(lines: Line[], options: ReadOptions, isBlock: (entries: Entry[]) => boolean): Found[] {
  return findRuns(lines)
    .filter((run) => isBlock(run.entries))
    .slice(0, limits.requests + 1)
    .map((run) => {
      for (const line of lines.slice(run.first, run.last + 1)) line.role = "taken";
      return { line: run.first, reading: buildBlock(run.entries, options) };
    });
}

/** Reads the blocks that have a field which no dispatch has, and marks their lines as taken. */
export function takeStageBlocks(lines: Line[], options: ReadOptions): Found[] {
  return take(lines, options, (entries) => {
    const named = entries.filter(({ key }) => key !== "reason");
    const distinctive = named.some(({ key }) => key !== "stage" && key !== "lock");
    return distinctive && named.length > 1 && (named.length > 2 || named.some(({ explicit }) => explicit));
  });
}

/** Once the dispatches are taken, an `@stage=` that is left over is the start of a block. */
export function takeStageBlockStarts(lines: Line[], options: ReadOptions): Found[] {
  return take(lines, options, (entries) => entries.some(({ key, explicit }) => key === "stage" && explicit));
}
