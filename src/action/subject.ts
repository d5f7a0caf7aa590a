import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment, Inputs } from "./inputs.ts";
import type { Repository } from "./repository.ts";
import { type Judgement, judgementsOn, mergedPulls, type Pull } from "./verdicts.ts";

/** What a run is about. */
export type Subject = {
  /** What the job works on. Unless an input says otherwise, this is what actions/checkout checks out. */
  commit: string;
} & (
  | { kind: "head"; head: string; pull?: number }
  | { kind: "merge"; branch?: string }
  /** A commit given by hand, which may be either. */
  | { kind: "any" }
);

interface Payload {
  pull_request?: Pull;
  merge_group?: { head_sha: string };
}

const askAgainMs = 2000;

export async function subjectOf(repo: Repository, inputs: Inputs, env: Environment): Promise<Subject> {
  if (inputs.pull !== undefined) {
    const { number, head, merged_at, merge_commit_sha } = await repo.get<Pull>(`/pulls/${inputs.pull}`);
    const merge = merged_at ? merge_commit_sha : null;
    const commit = inputs.commit ?? merge ?? head.sha;
    if (commit === head.sha || commit === merge) return { kind: "head", head: head.sha, pull: number, commit };
    throw new Error(`${commit} is neither the head nor the merge of pull request ${number}. It may have moved on.`);
  }
  if (inputs.commit !== undefined) return { kind: "any", commit: inputs.commit };
  const { GITHUB_SHA: commit, GITHUB_EVENT_PATH: file, GITHUB_REF: ref = "" } = env;
  if (!commit) throw new Error("GITHUB_SHA is not set. Give the input commit or pull-request.");
  const { pull_request: pull, merge_group: group }: Payload = file ? JSON.parse(readFileSync(file, "utf8")) : {};
  if (pull) return { kind: "head", head: pull.head.sha, pull: pull.number, commit };
  if (group) return { kind: "head", head: group.head_sha, commit };
  return { kind: "merge", commit, branch: /^refs\/heads\/(.+)$/.exec(ref)?.[1] };
}

/** The App's newest word, or why there is none. */
type Answer = Judgement | { missing: string };

export interface Sources {
  repo: Repository;
  appId: number;
  /** The pass that the ledger holds for a merged head. */
  recorded(head: string, pull?: number): Promise<Judgement | undefined>;
}

async function onHead({ repo, appId, recorded }: Sources, head: string, pull?: number): Promise<Answer> {
  const newest = (await judgementsOn(repo, appId, head))[0] ?? (await recorded(head, pull));
  if (!newest) {
    return {
      missing:
        `App ${appId} has given no verdict on ${head}. Check app-id, and that the server is running. ` +
        "If GitHub has deleted the check, give public-key, to read the ledger.",
    };
  }
  const judged = newest.verdict.pull;
  // A check belongs to a commit, so this pass may have been earned against another base.
  if (pull === undefined || judged === pull || newest.verdict.conclusion !== "success") return newest;
  return {
    missing: `The pass on ${head} is for pull request ${judged}, not ${pull}. Keep only one open on that commit.`,
  };
}

async function onMerge(sources: Sources, commit: string, branch?: string): Promise<Answer> {
  const { repo } = sources;
  const base = branch ?? (await repo.get<{ default_branch: string }>("")).default_branch;
  const { committer } = await repo.get<{ committer: { date: string } }>(`/git/commits/${commit}`);
  // No commit is merged before it is made. The day allows for a committer's wrong clock.
  const since = new Date(Date.parse(committer.date) - 86_400_000).toISOString();
  for await (const pull of mergedPulls(repo, since)) {
    if (pull.merge_commit_sha === commit && pull.base.ref === base) return onHead(sources, pull.head.sha, pull.number);
  }
  return {
    missing:
      `${commit} is not the merge of a pull request into ${base}, so it has no verdict. ` +
      "To check its files alone, give paths with require-verdict: false.",
  };
}

async function ask(sources: Sources, subject: Subject): Promise<Answer> {
  if (subject.kind === "head") return onHead(sources, subject.head, subject.pull);
  if (subject.kind === "merge") return onMerge(sources, subject.commit, subject.branch);
  const answer = await onHead(sources, subject.commit);
  return "missing" in answer ? onMerge(sources, subject.commit) : answer;
}

/** The workflow and the App hear of a push together, so the first verdict may still be on its way. */
export async function awaitVerdict(sources: Sources, waitMs: number, subject: Subject): Promise<Answer> {
  const deadline = Date.now() + waitMs;
  for (let pauseMs = askAgainMs; ; pauseMs *= 1.5) {
    const answer = await ask(sources, subject);
    // A withdrawn pass is followed by a new verdict once the App hears that a pull request has this head again.
    const isAwaited = "missing" in answer || answer.verdict.reasons.some(({ code }) => code === "withdrawn");
    if (!isAwaited || Date.now() >= deadline) return answer;
    await sleep(Math.min(pauseMs, deadline - Date.now()));
  }
}
