import { httpFailure } from "../../github/client/errors.ts";
import { readBranchRules, readCountedReviews, readMergeState } from "../../github/read/merge-facts.ts";
import { checkName } from "../../github/read/queries.ts";
import { type InboxPayload, promptItem } from "../../github/webhooks/inbox-payloads.ts";
import { entriesOf } from "../../protocol/identity/accounts.ts";
import { obstaclesInEvidence, obstaclesInSources, obstaclesInVerdict } from "../../protocol/merge/auto-merge.ts";
import { type BranchRule, obstaclesUnderRules } from "../../protocol/merge/branch-rules.ts";
import type { Obstacle } from "../../protocol/merge/obstacles.ts";
import { mergeDelayMs } from "../../protocol/merge/schedule.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import { openTasks, pullsOn } from "../../protocol/model/lookups.ts";
import type { Pull } from "../../protocol/model/pull.ts";
import { currentAttempt, type Task } from "../../protocol/model/task.ts";
import { secondOf, threadKey } from "../../protocol/model/values.ts";
import { workspaceNotes } from "../../store/keys.ts";
import type { Batch } from "../decide/batch.ts";
import { comparisonOf, defaultTip, freshTip } from "../decide/branch-tips.ts";

/** For this long a merge that was sent may not show, and its pull request may even seem to conflict with it. */
export const showsWithinMs = 15_000;
// The inbox was empty when the try began, so this many is far more than can have come since.
const newsLookedAt = 200;

/** Undefined if GitHub fails to answer, so that the controller hears of a failure that lasts. */
function unlessFailing<Result>(reading: Promise<Result>): Promise<Result | undefined> {
  return reading.catch((error) => (httpFailure(error) ? undefined : Promise.reject(error)));
}

async function isUpToDate(batch: Batch, { repo, base, head }: Pull): Promise<boolean | undefined> {
  const tip = await freshTip(batch, repo, base);
  return tip === undefined ? undefined : (await comparisonOf(batch, repo, tip, head))?.forward;
}

/** Reads the pull request's state, its checks and its base's rules afresh, and judges them. */
export async function readObstacles(
  batch: Batch,
  changeset: Changeset,
  task: Task,
  pull: Pull,
): Promise<Obstacle[] | "conflict"> {
  const { repo, head, base } = pull;
  const own = [...obstaclesInVerdict(pull), ...(await obstaclesInSources(changeset, task))];
  if (own.length > 0) return own;
  // Pull requests on one commit share the worst of their verdicts.
  if ((await pullsOn(changeset, repo, head)).some(({ verdict }) => verdict?.conclusion !== "success"))
    return [{ code: "gate" }];
  const [client, workspace] = [await batch.client(repo), await changeset.workspace()];
  const [mergeState = "unknown", branchRules, runs] = await Promise.all([
    unlessFailing(readMergeState(client, pull)),
    unlessFailing(readBranchRules(client, base)),
    unlessFailing(changeset.facts.checkRuns(repo, head)),
  ]);
  if (mergeState === "dirty") return "conflict";
  const evidence = await obstaclesInEvidence(changeset, task, pull);
  if (evidence.length > 0) return evidence;
  // Required or not, the pass must be on GitHub, where the Action and later readers look for it.
  const pass: BranchRule = { kind: "check", name: checkName, app: client.github.credentials.appId };
  // The gate has judged the agents' reviews. Anybody else's request for changes is no rejection, but holds the merge.
  const unopposed: BranchRule = { kind: "reviews", approvals: 0 };
  // So does an agent's, if it came at D and the task is done all the same: its author had no right to reject by then.
  const finalSince = secondOf(currentAttempt(task)?.since ?? 0);
  const countsAll = branchRules?.some(({ kind }) => kind === "reviews");
  const rules = branchRules && [pass, unopposed, ...branchRules];
  const ifNeeded = <Result>(by: (rule: BranchRule) => boolean, read: () => Promise<Result>) =>
    rules?.some(by) ? unlessFailing(read()) : undefined;
  const [statuses, reviews, upToDate] = await Promise.all([
    ifNeeded(
      (rule) => rule.kind === "check" && rule.app === undefined,
      () => changeset.facts.statuses(repo, head),
    ),
    unlessFailing(
      readCountedReviews(
        client,
        pull.number,
        (author, approves) => countsAll || (!approves && entriesOf(workspace, author).length === 0),
        (author, at) => secondOf(at) > finalSince && entriesOf(workspace, author).length > 0,
      ),
    ),
    ifNeeded(
      ({ kind }) => kind === "up-to-date",
      () => isUpToDate(batch, pull),
    ),
  ]);
  const facts = { mergeState, rules, runs, statuses, reviews, isUpToDate: upToDate };
  const obstacles = obstaclesUnderRules(workspace, workspace.roster?.mergeMethod ?? "merge", facts);
  // The verdict is a pass, so an older run that says otherwise is about to be replaced.
  return obstacles.map((each) =>
    each.code === "check" && each.check === checkName ? { ...each, state: "pending" } : each,
  );
}

/** Whether the rules have followed the default branch to where it is now. If not, they are asked to. */
async function isFollowed(batch: Batch, changeset: Changeset, repo: number): Promise<boolean> {
  if (await batch.isAway(repo)) return false;
  const { store, now } = batch.runtime;
  batch.forget(`default tip ${repo}`);
  const { commit, isDoubted } = await defaultTip(batch, repo);
  if (!isDoubted && commit === (await changeset.get("branch", repo))?.tip) return true;
  // The push's own webhook, which also says who pushed, gets the time to come first.
  await store.inbox.add([{ ...promptItem(repo, now(), { kind: "branch" }), dueAt: now() + mergeDelayMs }], now());
  return false;
}

/** Whether the merge of another task has been sent, and has yet to show. Its answer may have been lost. */
async function followsUnseenMerge({ runtime, workspace }: Batch, changeset: Changeset, task: Task): Promise<boolean> {
  for (const { number, phase } of await openTasks(changeset)) {
    if (phase !== "done" || number === task.number) continue;
    const { sentAt } = (await runtime.store.notes.get(workspace, workspaceNotes.merge(number))) ?? {};
    if (sentAt !== undefined && Math.abs(changeset.at - sentAt) < showsWithinMs) return true;
  }
  return false;
}

/** What has happened that the rules have yet to see: a push may have changed an input, and an act may be an objection. */
export async function unseenChanges(batch: Batch, changeset: Changeset, task: Task, pull: Pull): Promise<Obstacle[]> {
  if (await followsUnseenMerge(batch, changeset, task)) return [{ code: "unknown", what: "branch" }];
  const repos = new Set([batch.workspace, pull.repo, ...(task.inputs ?? []).map(({ repo }) => repo)]);
  const followed = await Promise.all([...repos].map((repo) => unlessFailing(isFollowed(batch, changeset, repo))));
  if (!followed.every(Boolean)) return [{ code: "unknown", what: "branch" }];
  return (await hasUnappliedActs(batch, task, pull)) ? [{ code: "unknown", what: "threads" }] : [];
}

export async function hasUnappliedActs({ runtime, workspace }: Batch, task: Task, pull: Pull): Promise<boolean> {
  const threads = [{ repo: workspace, number: task.number }, pull].map(threadKey);
  return (await runtime.store.inbox.unapplied(workspace, threads)).length > 0;
}

/** Whether a webhook has told of a check on the head, or of somebody's push to a default branch, since they were read. */
export async function hasUnappliedNews({ runtime, workspace }: Batch, pull: Pull): Promise<boolean> {
  const items = await runtime.store.inbox.due<InboxPayload>(workspace, runtime.now(), newsLookedAt);
  return items.some(({ body }) =>
    body.kind === "checks" ? body.head === pull.head : body.kind === "branch" && !body.own,
  );
}
