import { patienceMs } from "../../github/client/lag-tolerance.ts";
import { carryConfig } from "../../github/read/config-at.ts";
import { type Comparison, changedBetween } from "../../github/read/git.ts";
import type { InboxPayload } from "../../github/webhooks/inbox-payloads.ts";
import { sameName } from "../../protocol/identity/roster.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import { openPulls } from "../../protocol/model/lookups.ts";
import { matcher } from "../../protocol/model/paths.ts";
import type { Pull } from "../../protocol/model/pull.ts";
import { botFolder, hubRecordPaths } from "../../protocol/model/record-files.ts";
import type { Task } from "../../protocol/model/task.ts";
import { type Files, type Thread, threadKey } from "../../protocol/model/values.ts";
import { observeBranch } from "../../protocol/observe/branches.ts";
import { projectionKeys } from "../../store/keys.ts";
import type { Batch } from "./batch.ts";
import { comparisonOf, defaultTip, noteMerge, noteOwnPush } from "./branch-tips.ts";
import { refreshConfig } from "./config.ts";
import { followCoordination } from "./coordination.ts";
import type { Decision } from "./decision.ts";

const isRecord = matcher([...hubRecordPaths, botFolder]);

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
  batch: Batch,
  decision: Decision,
  repo: number,
  payload: Extract<InboxPayload, { kind: "branch" }>,
): Promise<Task[]> {
  const { changeset } = decision;
  const { git, github } = batch.runtime;
  const known = await changeset.get("branch", repo);
  if (payload.own && payload.own.before === known?.tip) {
    const { before, after } = payload.own;
    await noteOwnPush(batch, repo, before, after);
    carryConfig(git, repo, before, after);
    batch.forget(`default tip ${repo}`);
    changeset.put({ kind: "branch", key: `${repo}`, document: { ...known, tip: after } });
    return [];
  }
  const client = await batch.client(repo);
  const { commit: tip, isDoubted } = await defaultTip(batch, repo);
  if (isDoubted && tip === known?.tip) throw github.tolerance.postponement("the default branch shows an older commit");
  if (tip === undefined || tip === known?.tip) return [];
  const [comparison] = await Promise.all([
    known?.tip ? comparisonOf(batch, repo, known.tip, tip) : undefined,
    refreshConfig(batch, changeset),
  ]);
  const rewritten =
    known?.tip && !comparison?.forward ? [await git.tree(client, known.tip), await git.tree(client, tip)] : [];
  const changed = rewritten[0] && rewritten[1] ? changedBetween(rewritten[0], rewritten[1]) : (comparison?.files ?? []);
  const bot = await github.botLogin();
  const commits = comparison?.commits ?? [];
  const inHub = repo === batch.workspace;
  const wroteRecords = inHub && commits.some(({ author }) => sameName(author, bot));
  const onlyOwn = comparison?.forward && commits.every(({ author }) => sameName(author, bot));
  const hasRecords = inHub && (await batch.runtime.store.projections.exists(repo, projectionKeys.records));
  if (hasRecords && !onlyOwn && changed.some(([path]) => isRecord(path)))
    decision.projections.push({ key: projectionKeys.records, urgency: "lagging", afresh: true });
  const files = changed.filter(([path]) => !(wroteRecords && isRecord(path)));
  const holders = await observeBranch(changeset, {
    repo,
    tip,
    files,
    commits: commits.map(({ sha }) => sha),
    by: payload.own ? undefined : payload.by,
    rewritten: known?.tip !== undefined && !comparison?.forward,
  });
  const blames = changeset.events.some(
    (event) =>
      (event.type === "FailureRecorded" && event.failure.cause.code === "direct-push") ||
      (event.type === "SignatureVoided" && event.why === "input-changed"),
  );
  if (blames && (await openPulls(changeset, repo)).some((pull) => seemsMerged(pull, commits, files)))
    github.tolerance.waitOut(`the pull request that ${tip} seems to merge is open`, patienceMs.stepBack);
  if (inHub) await followCoordination(batch, decision, tip, comparison?.forward ? changed : undefined);
  return holders;
}

export async function followMergeOnBranch(batch: Batch, changeset: Changeset, thread: Thread): Promise<void> {
  if ((await changeset.get("pull", threadKey(thread)))?.state === "merged") return;
  const { merge, base } = (await changeset.facts.pull(thread)) ?? {};
  const isFresh = merge !== undefined && batch.runtime.now() - merge.at < freshMergeMs;
  if (isFresh && base === (await batch.client(thread.repo)).address.defaultBranch)
    await noteMerge(batch, thread.repo, merge.commit);
}
