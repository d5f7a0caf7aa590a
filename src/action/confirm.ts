import type { Verified } from "../ledger/verify.ts";
import type { PublishedVerdict } from "../protocol/gate/published-verdict.ts";
import { matcher } from "../protocol/model/paths.ts";
import type { Files } from "../protocol/model/values.ts";
import { type MergedTask, mergedTasks } from "./recorded.ts";
import type { Repository } from "./repository.ts";
import { judgementsOn, mergedPulls } from "./verdicts.ts";

// Two things can't be forged with write access: a check run under the App's id, and a ledger under its seal.
// Labels, comments and record files can, and are never read.

/** What one done task signed. */
interface Signing {
  task?: number;
  files: Files;
  /** The App took its pass back, or no word of it is left. It still outranks older signings, so that they can't return. */
  lapse?: "withdrawn" | "unrecorded";
}

export interface PathResult {
  path: string;
  state: "confirmed" | "changed" | "deleted" | "unsigned" | "withdrawn" | "unrecorded" | "absent";
  task?: number;
}

export interface Evidence {
  repo: Repository;
  appId: number;
  /** The verdict of the run's own pull request. */
  verdict?: PublishedVerdict;
  ledger?: Verified;
}

// A workflow's token is allowed 1,000 calls an hour.
const maxPullsRead = 500;
// The App may record a merge well after GitHub stamped it, and two merges in either order.
const overlapMs = 3_600_000;

function signingIn({ task, signedFiles, pull }: PublishedVerdict): Signing | undefined {
  if (task === null) return undefined;
  if (signedFiles) return { task, files: signedFiles };
  throw new Error(`Pull request ${pull} signed more files than a check can list. Give public-key, to read the ledger.`);
}

interface Recorded extends Signing {
  pull?: number;
  at: number;
}

function recordOf({ task, at }: MergedTask): Recorded {
  const locked = Object.values(task.stages).flatMap(({ attempt }) => attempt?.lock?.files ?? []);
  return { task: task.number, files: [...new Map(locked)], pull: task.pull, at };
}

/** What the ledger says was merged, the latest first. An approved hot fix stands for the task whose files it changed. */
async function recordsIn(ledger: Verified, repo: Repository): Promise<Recorded[]> {
  const records = (await mergedTasks(ledger, repo)).map(recordOf);
  const [tasks, pulls] = [new Set(records.map(({ task }) => task)), new Set(records.map(({ pull }) => pull))];
  const fixes = ledger.entries.flatMap(({ event }): Recorded[] =>
    event.type === "HotFixed" && tasks.has(event.task) && !pulls.has(event.fix.pull)
      ? [{ task: event.task, files: event.fix.files, pull: event.fix.pull, at: event.at }]
      : [],
  );
  return fixes.length === 0 ? records : [...fixes.toReversed(), ...records].toSorted((a, b) => b.at - a.at);
}

/** The signed files that were different at a merge of which neither a check nor the ledger has a word. */
async function unrecorded(repo: Repository, merge: string, recorded: Recorded[]): Promise<Signing> {
  const tree = await repo.files(merge);
  const signed = new Map(recorded.toReversed().flatMap(({ files }) => files));
  return { files: [...signed].filter(([path, blob]) => (tree.get(path) ?? null) !== blob), lapse: "unrecorded" };
}

/** The latest first. The ledger may lag or have been cut short, so what merged after its end is read from the checks. */
async function* signingsOf({ repo, appId, verdict, ledger }: Evidence): AsyncGenerator<Signing> {
  const isOpen = async (pull: number): Promise<boolean> =>
    (await repo.get<{ state: string }>(`/pulls/${pull}`)).state === "open";
  const own = verdict?.conclusion === "success" && (await isOpen(verdict.pull)) && signingIn(verdict);
  if (own) yield own;
  const recorded = ledger ? await recordsIn(ledger, repo) : [];
  const ledgerEnd = ledger?.entries.reduce((latest, { event }) => Math.max(latest, event.at), 0);
  const since = recorded[0] && new Date(recorded[0].at - overlapMs).toISOString();
  const byPull = new Map<number | undefined, Recorded[]>();
  for (const signing of recorded) byPull.set(signing.pull, [...(byPull.get(signing.pull) ?? []), signing]);
  let read = 0;
  for await (const { number, head, merged_at, merge_commit_sha } of mergedPulls(repo, since)) {
    const known = byPull.get(number);
    if (known) {
      yield* known;
      continue;
    }
    if (++read > maxPullsRead) {
      throw new Error(
        `The paths' history is longer than ${maxPullsRead} pull requests. Give public-key, to read the ledger.`,
      );
    }
    const verdicts = (await judgementsOn(repo, appId, head.sha)).map((judgement) => judgement.verdict);
    const pass = verdicts.find(({ pull, conclusion, task }) => pull === number && conclusion === "success" && task);
    const signing = pass && signingIn(pass);
    if (signing) yield { ...signing, lapse: pass === verdicts[0] ? undefined : "withdrawn" };
    else if (verdicts.length === 0 && ledgerEnd !== undefined && Date.parse(merged_at) > ledgerEnd)
      yield await unrecorded(repo, merge_commit_sha ?? head.sha, recorded);
  }
  yield* recorded;
}

function resultFor(path: string, blob: string | undefined, signed?: Signing & { blob: string | null }): PathResult {
  if (!signed) return { path, state: "unsigned" };
  const { task } = signed;
  if (signed.lapse) return { path, state: signed.lapse, task };
  if (blob === undefined) return { path, state: "deleted", task };
  return { path, state: blob === signed.blob ? "confirmed" : "changed", task };
}

/** Compares each file under the patterns with what the latest task to sign it signed. */
export async function confirmPaths(evidence: Evidence, commit: string, patterns: string[]): Promise<PathResult[]> {
  const tree = await evidence.repo.files(commit);
  const isAsked = matcher(patterns);
  const signed = new Map<string, Signing & { blob: string | null }>();
  // Under a folder, any older task may have signed a file that is now gone.
  const onlyFiles = patterns.every((pattern) => tree.has(pattern) && !/[*?{]/.test(pattern));
  for await (const signing of signingsOf(evidence)) {
    for (const [path, blob] of signing.files) {
      if (!signed.has(path) && isAsked(path)) signed.set(path, { ...signing, blob });
    }
    if (onlyFiles && patterns.every((path) => signed.has(path))) break;
  }
  const expected = [...signed].filter(([, { blob }]) => blob !== null).map(([path]) => path);
  const paths = [...new Set([...[...tree.keys()].filter(isAsked), ...expected])].sort();
  const unmatched = patterns.filter((pattern) => !tree.has(pattern) && !paths.some(matcher([pattern])));
  return [
    ...unmatched.map((path): PathResult => ({ path, state: "absent" })),
    ...paths.map((path) => resultFor(path, tree.get(path), signed.get(path))),
  ];
}
