import { carryConfig } from "../github/config-at.ts";
import { patienceMs } from "../github/doubts.ts";
import { type Comparison, changedBetween } from "../github/git.ts";
import type { Signal } from "../github/signals.ts";
import { observeBranch } from "../protocol/branches.ts";
import type { Draft } from "../protocol/draft.ts";
import { openPulls } from "../protocol/lookups.ts";
import { matcher } from "../protocol/paths.ts";
import type { Pull } from "../protocol/pull.ts";
import { sameName } from "../protocol/roster.ts";
import type { Task } from "../protocol/task.ts";
import { type Files, type Thread, threadKey } from "../protocol/values.ts";
import { refreshConfig } from "./config.ts";
import type { Decision } from "./decision.ts";
import type { Round } from "./round.ts";
import { comparisonOf, noteMerge, noteOwnPush } from "./tips.ts";

const isRecord = matcher(["OVERVIEW.md", "COORDINATION.md", "README.md", ".paidan"]);

// An older merge that the branch does not show was dropped by a force-push.
const freshMergeMs = 30_000;

/** A pull request can still show as open when its merge is on the branch. */
function seemsMerged({ number, head, change }: Pull, commits: Comparison["commits"], pushed: Files): boolean {
  const [blobs, named] = [new Map(pushed), new RegExp(`#${number}\\b`)];
  return (
    commits.some(({ sha, message }) => sha === head || named.test(message.split("\n", 1)[0] ?? "")) ||
    (change.files.length > 0 && change.files.every(([path, blob]) => blobs.get(path) === blob))
  );
}

export async function followBranch(
  round: Round,
  decision: Decision,
  repo: number,
  signal: Extract<Signal, { kind: "branch" }>,
): Promise<Task[]> {
  const { draft } = decision;
  const { git, github } = round.runtime;
  const known = await draft.get("branch", repo);
  if (signal.own && signal.own.before === known?.tip) {
    const { before, after } = signal.own;
    await noteOwnPush(round, repo, before, after);
    carryConfig(git, repo, before, after);
    round.forget(`default tip ${repo}`);
    draft.put({ kind: "branch", key: `${repo}`, document: { ...known, tip: after } });
    return [];
  }
  const client = await round.client(repo);
  const { commit: tip, isDoubted } = await round.defaultTip(repo);
  if (isDoubted && tip === known?.tip) throw github.doubts.postponement("the default branch shows an older commit");
  if (tip === undefined || tip === known?.tip) return [];
  const [comparison] = await Promise.all([
    known?.tip ? comparisonOf(round, repo, known.tip, tip) : undefined,
    refreshConfig(round, draft),
  ]);
  const rewritten =
    known?.tip && !comparison?.forward ? [await git.tree(client, known.tip), await git.tree(client, tip)] : [];
  const changed = rewritten[0] && rewritten[1] ? changedBetween(rewritten[0], rewritten[1]) : (comparison?.files ?? []);
  const bot = await github.botLogin();
  const commits = comparison?.commits ?? [];
  const inHub = repo === round.workspace;
  const wroteRecords = inHub && commits.some(({ author }) => sameName(author, bot));
  const onlyOwn = comparison?.forward && commits.every(({ author }) => sameName(author, bot));
  const hasRecords = inHub && (await round.runtime.store.views.exists(repo, "records"));
  if (hasRecords && !onlyOwn && changed.some(([path]) => isRecord(path)))
    decision.views.push({ key: "records", urgency: "lagging", afresh: true });
  const files = changed.filter(([path]) => !(wroteRecords && isRecord(path)));
  const holders = await observeBranch(draft, {
    repo,
    tip,
    files,
    commits: commits.map(({ sha }) => sha),
    by: signal.own ? undefined : signal.by,
    rewritten: known?.tip !== undefined && !comparison?.forward,
  });
  const blames = draft.events.some(
    (event) => event.type === "FailureRecorded" && event.failure.cause.code === "direct-push",
  );
  if (blames && (await openPulls(draft, repo)).some((pull) => seemsMerged(pull, commits, files)))
    github.doubts.waitOut(`the pull request that ${tip} seems to merge is open`, patienceMs.stepBack);
  return holders;
}

export async function followMergeOnBranch(round: Round, draft: Draft, thread: Thread): Promise<void> {
  if ((await draft.get("pull", threadKey(thread)))?.state === "merged") return;
  const { merge, base } = (await draft.facts.pull(thread)) ?? {};
  const isFresh = merge !== undefined && round.runtime.now() - merge.at < freshMergeMs;
  if (isFresh && base === (await round.client(thread.repo)).address.defaultBranch)
    await noteMerge(round, thread.repo, merge.commit);
}
