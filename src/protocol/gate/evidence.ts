import { agentNamed, sameName } from "../identity/roster.ts";
import type { Changeset } from "../model/changeset.ts";
import { maxMeasuredBytes, maxMeasuredFiles } from "../model/facts.ts";
import { pullOfTask } from "../model/lookups.ts";
import { cleanPattern, exactMatcher, foldPath, matcher, sameFiles, splitRepository } from "../model/paths.ts";
import type { Pull } from "../model/pull.ts";
import type { Refusal, Ruling } from "../model/refusals.ts";
import type { StageBlockRequest } from "../model/requests.ts";
import { ownerOf, type Task } from "../model/task.ts";
import { isNamedAsText } from "../model/text-files.ts";
import type { Files } from "../model/values.ts";
import { contentOf } from "./content.ts";
import { readExpectations, shortfalls } from "./expectations.ts";
import { judge } from "./judge.ts";

export interface Evidence {
  pull: Pull;
  files: Files;
  /** Set by `checkExpectations`: the files that are not text, if any. */
  unchecked?: string[];
}

const unreadable: Refusal = { code: "gate-broken", reasons: [{ code: "facts-unreadable" }] };
const tooManyFiles: Refusal = { code: "too-large", limitBytes: maxMeasuredBytes, limitFiles: maxMeasuredFiles };
// The count is only for the records, so it is left out rather than spend the hour's calls.
const maxReadsForCount = 300;

function blobsOf(files: Files): Set<string> {
  return new Set(files.flatMap(([, blob]) => blob ?? []));
}

/** The current stage's files, if its pull request is open, holds its outputs and breaks no rule of the gate. */
export async function evidenceOf(changeset: Changeset, task: Task): Promise<Evidence | Refusal> {
  const pull = await pullOfTask(changeset, task);
  if (pull?.state !== "open") return { code: "no-pull-request" };
  const { reasons } = await judge(changeset, pull);
  if (reasons.length > 0) return { code: "gate-broken", reasons };
  const files = await contentOf(changeset.facts, task, pull);
  if (!files) return unreadable;
  const { outputs = [], anyPath = false } = task.stages[task.current].dispatch ?? {};
  const present = files.flatMap(([path, blob]) => (blob === null ? [] : foldPath(path)));
  const missing = outputs.filter((output) => !present.some(exactMatcher([foldPath(output)])));
  if (anyPath && files.length === 0) missing.push("commit");
  return missing.length > 0 ? { code: "output-missing", outputs: missing } : { pull, files };
}

/** Checks 期望 and `forbid` over the stage's own outputs. */
export async function checkExpectations(
  changeset: Changeset,
  task: Task,
  evidence: Evidence,
): Promise<Evidence | Refusal> {
  const { pull, files } = evidence;
  const { dispatch } = task.stages[task.current];
  if (dispatch && dispatch.outputs.length === 0 && !dispatch.anyPath) return evidence;
  const { forbid } = await changeset.roster();
  const expected = readExpectations(dispatch?.expect ?? "");
  if (expected.counts.length + expected.headings.length + forbid.length === 0) return evidence;
  const tokens = expected.counts.some(({ unit }) => unit === "tokens");
  if (blobsOf(files).size > maxMeasuredFiles) return tooManyFiles;
  const measured = await changeset.facts.measure(pull.repo, files, { tokens, forbid });
  if (!measured) return unreadable;
  if (measured === "too-large") return { code: "too-large", limitBytes: maxMeasuredBytes };
  const unread = measured.skipped.find(({ path }) => isNamedAsText(path));
  if (unread) return { code: "unreadable-output", ...unread };
  const unmet = shortfalls(expected, measured.measure);
  if (unmet.length > 0) return { code: "expectation-unmet", shortfalls: unmet };
  return measured.skipped.length > 0 ? { ...evidence, unchecked: measured.skipped.map(({ path }) => path) } : evidence;
}

/** The commit of the pull request that an abbreviation stands for. */
export function commitNamed(pull: Pull, typed: string): string | undefined {
  const known = new Set([...pull.heads.map(({ commit }) => commit), ...pull.change.commits]);
  const [only, another] = [...known].filter((commit) => commit.startsWith(typed.toLowerCase()));
  return another ? undefined : only;
}

export async function checkBlock(
  changeset: Changeset,
  task: Task,
  block: StageBlockRequest,
  evidence: Evidence,
): Promise<Ruling> {
  const { pull, files } = evidence;
  const roster = await changeset.roster();
  const mismatch = (field: string, expected = ""): Refusal => ({ code: "block-mismatch", field, expected });
  const named = { owner: ownerOf(task, task.current), signer: task.stages[task.current].dispatch?.signer };
  for (const field of ["owner", "signer"] as const) {
    if (!sameName(agentNamed(roster, block[field])?.id, named[field])) return mismatch(`@${field}`, named[field]);
  }
  if (block.evidence.commit !== undefined) {
    const commit = commitNamed(pull, block.evidence.commit);
    const then = commit && (await contentOf(changeset.facts, task, pull, commit));
    if (!then || !sameFiles(then, files)) return mismatch("@evidence commit", pull.head);
  }
  const matchers = block.evidence.paths.map((path) => matcher([cleanPattern(splitRepository(path).path) ?? "."]));
  if (matchers.some((covers) => !files.some(([path]) => covers(path)))) {
    return mismatch("@evidence path", files[0]?.[0]);
  }
  if (block.evidence.sha256.length === 0) return undefined;
  const cited = blobsOf(files.filter(([path]) => matchers.length === 0 || matchers.some((covers) => covers(path))));
  if (cited.size > maxMeasuredFiles) return tooManyFiles;
  let unfound = block.evidence.sha256.map((typed) => typed.toLowerCase());
  let first: string | undefined;
  for (const blob of cited) {
    const digest = await changeset.facts.sha256(pull.repo, blob);
    if (digest === undefined) return unreadable;
    first ??= digest;
    unfound = unfound.filter((typed) => !digest.startsWith(typed));
    if (unfound.length === 0) return undefined;
  }
  return mismatch("@evidence sha256", first);
}

/** The count of 字 in a signed change, for the records. Undefined if some of its text was not counted. */
export async function charactersIn(changeset: Changeset, repo: number, files: Files): Promise<number | undefined> {
  const measured = await changeset.facts.measure(repo, files, {
    tokens: false,
    forbid: [],
    maxReads: maxReadsForCount,
  });
  if (!measured || measured === "too-large") return undefined;
  return measured.skipped.some(({ path }) => isNamedAsText(path)) ? undefined : measured.measure.字;
}
