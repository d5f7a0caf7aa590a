import { holdsOf } from "../holds/holds.ts";
import { writesFrom } from "../identity/accounts.ts";
import { nameOf, recordFailure, someOf } from "../lifecycle/failures.ts";
import type { Changeset } from "../model/changeset.ts";
import { openPulls } from "../model/lookups.ts";
import { matcher } from "../model/paths.ts";
import type { Pull } from "../model/pull.ts";
import { stageTable } from "../model/stages.ts";
import { currentAttempt } from "../model/task.ts";
import { type Instant, threadKey } from "../model/values.ts";
import { previewMerge } from "../plans/merge-preview.ts";
import { judge } from "./judge.ts";
import type { Verdict } from "./verdict.ts";

async function affectedPulls(changeset: Changeset): Promise<Pull[]> {
  if (changeset.events.some(({ type }) => /^(Roster|Repositories)/.test(type))) return openPulls(changeset);
  const keys = new Set(
    changeset.changes().flatMap(({ kind, key }) => (kind === "pull" || kind === "grants" ? [key] : [])),
  );
  for (const task of changeset.changed("task")) {
    const before = await changeset.stored.get("task", task.number);
    for (const number of [task.pull ?? [], task.formerPulls].flat())
      keys.add(threadKey({ repo: task.repo ?? 0, number }));
    if (task.repo !== undefined && (before?.pull !== task.pull || before?.phase !== task.phase)) {
      // Which pull requests are stacked on the task's may have changed.
      const trunk = await changeset.facts.defaultBranch(task.repo);
      for (const pull of await openPulls(changeset, task.repo)) if (pull.base !== trunk) keys.add(threadKey(pull));
    }
    const [was, is] = [before ? holdsOf(before) : [], holdsOf(task)];
    if (JSON.stringify([was, before?.repo, before?.phase]) === JSON.stringify([is, task.repo, task.phase])) continue;
    const concerned = matcher([...was, ...is].map(({ pattern }) => pattern));
    for (const repo of new Set([before?.repo, task.repo])) {
      const pulls = repo === undefined ? [] : await openPulls(changeset, repo);
      for (const pull of pulls) if (pull.change.files.some(([path]) => concerned(path))) keys.add(threadKey(pull));
    }
  }
  const pulls = await Promise.all([...keys].map((key) => changeset.get("pull", key)));
  return pulls.flatMap((pull) => (pull?.state === "open" ? [pull] : []));
}

async function recordBreaches(changeset: Changeset, pull: Pull, verdict: Verdict): Promise<void> {
  if (verdict.reasons.some(({ code }) => code === "superseded" || code === "task-cancelled")) return;
  const task = verdict.task === undefined ? undefined : await changeset.task(verdict.task);
  const workspace = await changeset.workspace();
  const owner = task && stageTable[task.current].needsDispatch ? currentAttempt(task)?.owner : undefined;
  const pusher = pull.heads.at(-1)?.pusher;
  // Only a webhook says who pushed. Without one, the stage's owner answers for its pull request.
  const isOwners = !pusher || writesFrom(workspace, owner, pusher);
  const agent = owner && isOwners ? owner : nameOf(workspace, pusher ?? pull.author);
  const common = { task, agent, pull: verdict.pull, alert: verdict.pull, remedy: { code: "gate-failed" } } as const;
  // A breach that the last verdict already had is not a new one, although the attempt may be.
  const earlier = new Set(pull.verdict?.reasons.map((reason) => JSON.stringify(reason)));
  const byHolder = new Map<number, string[]>();
  for (const reason of verdict.reasons.filter((each) => !earlier.has(JSON.stringify(each)))) {
    if (reason.code === "secret-in-commit")
      await recordFailure(changeset, { ...common, kind: "credential", cause: reason });
    const foreign = reason.code === "held-by-task" && reason.hold === "locked" ? reason.holder : undefined;
    const holder = reason.code === "locked-file-changed" ? verdict.task : foreign;
    if (holder === undefined || !("path" in reason)) continue;
    if (!byHolder.get(holder)?.push(reason.path)) byHolder.set(holder, [reason.path]);
  }
  for (const [holder, paths] of byHolder) {
    const cause = { code: "locked-change", paths: someOf(paths), holder } as const;
    await recordFailure(changeset, { ...common, kind: "lock-conflict", cause });
  }
}

/** When the pass was taken, for as long as required checks are all that keep it from this head. */
function passWithdrawnAt(changeset: Changeset, pull: Pull, { reasons }: Verdict): Instant | undefined {
  const onlyChecks = reasons.length > 0 && reasons.every(({ code }) => code === "check-not-green");
  if (!onlyChecks || pull.verdict?.head !== pull.head) return undefined;
  return pull.verdict.conclusion === "success" ? Math.max(changeset.facts.now, changeset.at) : pull.passWithdrawnAt;
}

/** Judges again each open pull request that the decision may have affected, and records new breaches. */
export async function rejudge(changeset: Changeset): Promise<void> {
  for (const pull of await affectedPulls(changeset)) {
    const preview = await previewMerge(changeset, pull);
    const verdict = { ...(await judge(changeset, pull)), ...(preview && { preview }) };
    const isReopened = (await changeset.stored.get("pull", threadKey(pull)))?.state === "closed";
    if (!isReopened && JSON.stringify(verdict) === JSON.stringify(pull.verdict)) continue;
    await recordBreaches(changeset, pull, verdict);
    const document = { ...pull, verdict, passWithdrawnAt: passWithdrawnAt(changeset, pull, verdict) };
    changeset.put({ kind: "pull", key: threadKey(pull), document });
    const passedBefore = !isReopened && pull.verdict?.conclusion === "success" && pull.verdict.head === pull.head;
    if (verdict.conclusion !== "success" || passedBefore) continue;
    // A new pass must not rest on an objection that has yet to arrive, nor cover an unseen twin on the same commit.
    changeset.reread.openPullsIn.add(pull.repo);
    if (verdict.task !== undefined) changeset.reread.tasks.add(verdict.task);
    else if (verdict.approvedBy) changeset.reread.threads.add(threadKey(pull));
  }
}
