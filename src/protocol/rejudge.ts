import type { Draft } from "./draft.ts";
import { nameOf, recordFailure, someOf } from "./failures.ts";
import { judge } from "./gate.ts";
import { holdsOf } from "./holds.ts";
import { openPulls } from "./lookups.ts";
import { matcher } from "./paths.ts";
import type { Pull } from "./pull.ts";
import { agentNamed } from "./roster.ts";
import { entriesOf } from "./speaker.ts";
import { currentAttempt } from "./task.ts";
import { type Instant, threadKey } from "./values.ts";
import type { Verdict } from "./verdict.ts";

async function affectedPulls(draft: Draft): Promise<Pull[]> {
  if (draft.events.some(({ type }) => /^(Roster|Repositories)/.test(type))) return openPulls(draft);
  const keys = new Set(draft.changes().flatMap(({ kind, key }) => (kind === "pull" || kind === "grants" ? [key] : [])));
  for (const task of draft.changed("task")) {
    const before = await draft.stored.get("task", task.number);
    for (const number of [task.pull, ...task.formerPulls]) keys.add(`${task.repo}#${number}`);
    if (task.repo !== undefined && (before?.pull !== task.pull || before?.phase !== task.phase)) {
      // Which pull requests are stacked on the task's may have changed.
      const trunk = await draft.facts.defaultBranch(task.repo);
      for (const pull of await openPulls(draft, task.repo)) if (pull.base !== trunk) keys.add(threadKey(pull));
    }
    const [was, is] = [before ? holdsOf(before) : [], holdsOf(task)];
    if (JSON.stringify([was, before?.repo, before?.phase]) === JSON.stringify([is, task.repo, task.phase])) continue;
    const concerned = matcher([...was, ...is].map(({ pattern }) => pattern));
    for (const repo of new Set([before?.repo, task.repo])) {
      const pulls = repo === undefined ? [] : await openPulls(draft, repo);
      for (const pull of pulls) if (pull.change.files.some(([path]) => concerned(path))) keys.add(threadKey(pull));
    }
  }
  const pulls = await Promise.all([...keys].map((key) => draft.get("pull", key)));
  return pulls.flatMap((pull) => (pull?.state === "open" ? [pull] : []));
}

async function recordBreaches(draft: Draft, pull: Pull, verdict: Verdict): Promise<void> {
  if (verdict.reasons.some(({ code }) => code === "superseded" || code === "task-cancelled")) return;
  const task = verdict.task === undefined ? undefined : await draft.task(verdict.task);
  const workspace = await draft.workspace();
  const owner = task && task.current !== "D-sign" ? currentAttempt(task)?.owner : undefined;
  const pusher = pull.heads.at(-1)?.pusher;
  const ownersEntry = owner && workspace.roster && agentNamed(workspace.roster, owner)?.entry;
  // Only a webhook says who pushed. Without one, the stage's owner answers for its pull request.
  const isOwners = !pusher || entriesOf(workspace, pusher).some(({ entry }) => entry === ownersEntry);
  const agent = owner && isOwners ? owner : nameOf(workspace, pusher ?? pull.author);
  const common = { task, agent, pull: verdict.pull, alert: verdict.pull, remedy: { code: "gate-failed" } } as const;
  // A breach that the last verdict already had is not a new one, although the attempt may be.
  const standing = new Set(pull.verdict?.reasons.map((reason) => JSON.stringify(reason)));
  const byHolder = new Map<number, string[]>();
  for (const reason of verdict.reasons.filter((each) => !standing.has(JSON.stringify(each)))) {
    if (reason.code === "secret-in-commit")
      await recordFailure(draft, { ...common, kind: "credential", cause: reason });
    const foreign = reason.code === "held-by-task" && reason.hold === "locked" ? reason.holder : undefined;
    const holder = reason.code === "locked-file-changed" ? verdict.task : foreign;
    if (holder === undefined || !("path" in reason)) continue;
    if (!byHolder.get(holder)?.push(reason.path)) byHolder.set(holder, [reason.path]);
  }
  for (const [holder, paths] of byHolder) {
    const cause = { code: "locked-change", paths: someOf(paths), holder } as const;
    await recordFailure(draft, { ...common, kind: "lock-conflict", cause });
  }
}

/** When the pass was taken, for as long as required checks are all that keep it from this head. */
function passWithdrawnAt(draft: Draft, pull: Pull, { reasons }: Verdict): Instant | undefined {
  const onlyChecks = reasons.length > 0 && reasons.every(({ code }) => code === "check-not-green");
  if (!onlyChecks || pull.verdict?.head !== pull.head) return undefined;
  return pull.verdict.conclusion === "success" ? Math.max(draft.facts.now, draft.at) : pull.passWithdrawnAt;
}

/** Judges again each open pull request that the decision may have affected, and records new breaches. */
export async function rejudge(draft: Draft): Promise<void> {
  for (const pull of await affectedPulls(draft)) {
    const verdict = await judge(draft, pull);
    const isReopened = (await draft.stored.get("pull", threadKey(pull)))?.state === "closed";
    if (!isReopened && JSON.stringify(verdict) === JSON.stringify(pull.verdict)) continue;
    await recordBreaches(draft, pull, verdict);
    const document = { ...pull, verdict, passWithdrawnAt: passWithdrawnAt(draft, pull, verdict) };
    draft.put({ kind: "pull", key: threadKey(pull), document });
    const passedBefore = !isReopened && pull.verdict?.conclusion === "success" && pull.verdict.head === pull.head;
    if (verdict.conclusion !== "success" || passedBefore) continue;
    // A new pass must not rest on an objection that has yet to arrive, nor cover an unseen twin on the same commit.
    draft.reread.openPullsIn.add(pull.repo);
    if (verdict.task !== undefined) draft.reread.tasks.add(verdict.task);
    else if (verdict.approvedBy) draft.reread.threads.add(threadKey(pull));
  }
}
