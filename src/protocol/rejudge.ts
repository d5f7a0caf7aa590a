import type { Draft } from "./draft.ts";
import { nameOf, recordFailure, someOf } from "./failures.ts";
import { judge } from "./gate.ts";
import { holdsOf } from "./holds.ts";
import { openPulls } from "./lookups.ts";
import { matcher } from "./paths.ts";
import type { Pull } from "./pull.ts";
import { agentNamed, sameName } from "./roster.ts";
import { currentAttempt } from "./task.ts";
import { threadKey } from "./values.ts";
import type { Verdict } from "./verdict.ts";

async function affectedPulls(draft: Draft): Promise<Pull[]> {
  if (draft.events.some(({ type }) => /^(Roster|Repositories)/.test(type))) return openPulls(draft);
  const keys = new Set(draft.changes().flatMap(({ kind, key }) => (kind === "pull" || kind === "grants" ? [key] : [])));
  for (const task of draft.changed("task")) {
    const before = await draft.stored.get("task", task.number);
    for (const number of [task.pull, ...task.formerPulls]) keys.add(`${task.repo}#${number}`);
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
  const ownersLogin = owner && workspace.roster && agentNamed(workspace.roster, owner)?.login;
  // Only a webhook says who pushed. Without one, the stage's owner answers for its pull request.
  const agent =
    owner && (!pusher || sameName(pusher.login, ownersLogin)) ? owner : nameOf(workspace, pusher ?? pull.author);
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

/** Judges again each open pull request that the decision may have affected, and records new breaches. */
export async function rejudge(draft: Draft): Promise<void> {
  for (const pull of await affectedPulls(draft)) {
    const verdict = await judge(draft, pull);
    if (JSON.stringify(verdict) === JSON.stringify(pull.verdict)) continue;
    await recordBreaches(draft, pull, verdict);
    draft.put({ kind: "pull", key: threadKey(pull), document: { ...pull, verdict } });
    const passedBefore = pull.verdict?.conclusion === "success" && pull.verdict.head === pull.head;
    if (verdict.conclusion !== "success" || passedBefore) continue;
    // A new pass must not rest on an objection that has yet to arrive, nor cover an unseen twin on the same commit.
    draft.reread.openPullsIn.add(pull.repo);
    if (verdict.task !== undefined) draft.reread.tasks.add(verdict.task);
    else if (verdict.approvedBy) draft.reread.threads.add(threadKey(pull));
  }
}
