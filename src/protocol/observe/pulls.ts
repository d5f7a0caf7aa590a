import { contentOf } from "../gate/content.ts";
import { judge } from "../gate/judge.ts";
import { scheduleRecheck } from "../gate/recheck-timers.ts";
import { isStackedOn, stackOf } from "../gate/stacks.ts";
import { cedeOnReopening } from "../holds/handovers.ts";
import { confirmHotFixes } from "../holds/hot-fixes.ts";
import { markReadersOfEarlierWork } from "../holds/stale.ts";
import { entriesOf, pinLogin, writesFrom } from "../identity/accounts.ts";
import { sameName } from "../identity/roster.ts";
import { nameOf, recordFailure } from "../lifecycle/failures.ts";
import type { Changeset } from "../model/changeset.ts";
import { openPulls, pullOfTask, taskOfPull } from "../model/lookups.ts";
import { sameFiles } from "../model/paths.ts";
import type { Change, Pull, PullSnapshot } from "../model/pull.ts";
import { isDeliveredPull } from "../model/runner-events.ts";
import { stageTable } from "../model/stages.ts";
import { currentAttempt, isOver, ownerOf, pullOf, type Task } from "../model/task.ts";
import { type Account, type Instant, secondOf, type Thread, threadKey } from "../model/values.ts";
import { type Workspace, wasHubName } from "../model/workspace.ts";

const headsKept = 30;

export interface PullChange {
  /** A push that a webhook reported. */
  push?: { head: string; at: Instant; seenAt: Instant; by?: Account };
  /** The base has taken in some of its commits, so the same head may now bring a different change. */
  baseMoved?: boolean;
}

function tasksNamedBy(workspace: Workspace, { references, repo }: PullSnapshot): number[] {
  const inHub = references.filter((reference) =>
    reference.repo === undefined
      ? reference.form === "task" || repo === workspace.hub.id
      : // Another repository may have taken a former name, and a closing keyword would then mean that one's issue.
        sameName(reference.repo, workspace.hub.name) ||
        (reference.form === "task" && wasHubName(workspace, reference.repo)),
  );
  const explicit = inHub.filter(({ form }) => form === "task");
  return [...new Set((explicit.length > 0 ? explicit : inHub).map(({ number }) => number))];
}

async function changeOf(
  changeset: Changeset,
  snapshot: PullSnapshot,
  known: Pull | undefined,
  happened: PullChange,
): Promise<Change> {
  const { repo, head, base, state } = snapshot;
  const same = known?.head === head && known.base === base && known.change.whole;
  if (known && (state === "closed" || (same && known.state === "open" && !happened.baseMoved))) return known.change;
  // A pass given for another base stands on this very commit, and can't be left there while GitHub catches up.
  const atOnce = known?.head === head && known.base !== base && known.verdict?.conclusion === "success";
  const change = state === "merged" ? undefined : await changeset.facts.change(repo, { base, head }, { atOnce });
  // Against a stale tip, what the head took in from its base would look like the author's work.
  if (!atOnce && !happened.baseMoved && change?.commits.includes(snapshot.baseCommit))
    changeset.facts.doubt(`${repo} lacks ${snapshot.baseCommit}`);
  // A base that holds all of it has merged it, if only since the snapshot was taken.
  const hasLanded = !change || (change.whole && change.commits.length + change.files.length === 0);
  return hasLanded ? changeset.facts.change(repo, { base, head, baseCommit: snapshot.baseCommit }) : change;
}

function headsOf(
  changeset: Changeset,
  snapshot: PullSnapshot,
  known: Pull | undefined,
  { push }: PullChange,
): Pull["heads"] {
  const heads = [...(known?.heads ?? [])];
  if (known?.head !== snapshot.head || known.base !== snapshot.base) {
    const reported = push?.head === snapshot.head ? push : undefined;
    const [seenAt, pusher] = [reported?.seenAt ?? changeset.facts.now, reported?.by];
    const pushedBy = snapshot.pushedBy ?? snapshot.updatedAt;
    heads.push({ commit: snapshot.head, base: snapshot.base, pushedBy, seenAt, pusher });
  }
  // The pull request's own stamp moves with every comment; the push's webhook gives the true, earlier time.
  const [before, last] = [heads.at(-2), heads.at(-1)];
  const isFirstSight = heads.findIndex(({ commit }) => commit === push?.head) === heads.length - 1;
  if (push && last && isFirstSight && (before?.base ?? last.base) === last.base && push.at < last.pushedBy) {
    heads[heads.length - 1] = { ...last, pushedBy: push.at };
  }
  // The head may have been read before the webhook that says who pushed it.
  const named = heads.map((head) => (head.commit === push?.head ? { ...head, pusher: head.pusher ?? push.by } : head));
  return named.slice(-headsKept);
}

async function mayJoin(changeset: Changeset, task: Task, pull: Pull): Promise<boolean> {
  const workspace = await changeset.workspace();
  if (!workspace.roster || isOver(task) || task.repo !== pull.repo || task.pull === pull.number) return false;
  const member = await taskOfPull(changeset, pull);
  if (member?.pull === pull.number && !isOver(member)) return false;
  const authors = entriesOf(workspace, pull.author);
  const wroteIt = (id: string | undefined): boolean =>
    writesFrom(workspace, id, pull.author) || isDeliveredPull(task, pull);
  const current = await pullOfTask(changeset, task);
  if (current && (await isStackedOn(changeset, pull, current))) return false;
  // A stacked pull request that was heard of first gives the place back.
  const cameFirst = current && pull.number < current.number && (await isStackedOn(changeset, current, pull));
  // D is no work of anybody's, so a mention of the task in a later pull request must not displace the signed one.
  const isAtWork = stageTable[task.current].needsDispatch;
  if (task.pull !== undefined && current?.state !== "closed" && !(cameFirst && isAtWork)) {
    return isAtWork && pull.number > task.pull && wroteIt(ownerOf(task, task.current));
  }
  const isOwnThread = pull.repo === workspace.hub.id && pull.number === task.number;
  return (
    isOwnThread || task.agents.some(wroteIt) || authors.some(({ role }) => role === "controller" || role === "deputy")
  );
}

/** Joins the pull request to the task if it may, superseding the one before. */
export async function join(changeset: Changeset, task: Task, pull: Pull): Promise<boolean> {
  if (pull.state !== "open" || !(await mayJoin(changeset, task, pull))) return false;
  if (task.pull !== undefined) await changeset.emit({ type: "PullLeft", task: task.number, pull: task.pull });
  await changeset.emit({ type: "PullJoined", task: task.number, pull: pull.number });
  await followOpenPull(changeset, await changeset.task(task.number), pull);
  return true;
}

async function followOpenPull(changeset: Changeset, task: Task, pull: Pull): Promise<void> {
  for (const cause of task.stalls) {
    if (cause === "pull-closed" || cause === "merged-early")
      await changeset.emit({ type: "Resumed", task: task.number, cause });
  }
  const { signature, lock } = currentAttempt(task) ?? {};
  if (!signature) return;
  const voided = { type: "SignatureVoided", task: task.number, stage: task.current } as const;
  if (signature.base !== undefined && signature.base !== pull.base) {
    await changeset.emit({ ...voided, why: "base-changed" });
    return cedeOnReopening(changeset, task);
  }
  const files = lock ? undefined : await contentOf(changeset.facts, task, pull);
  if (files && !sameFiles(files, signature.files)) await changeset.emit({ ...voided, why: "content-changed" });
}

/** Whether the gate had passed the head when it merged. `before` is the pull request as it was last seen. */
async function hadPassed(changeset: Changeset, pull: Pull, before: Pull | undefined): Promise<boolean> {
  const isSame = before?.state === "open" && before.verdict?.head === pull.head && before.base === pull.base;
  if (isSame && before.verdict?.conclusion === "success") return true;
  // A merge starts checks of its own, which may be heard of first.
  const withdrawnAt = isSame ? before.passWithdrawnAt : undefined;
  if (withdrawnAt !== undefined && pull.merge && secondOf(pull.merge.at) <= secondOf(withdrawnAt)) return true;
  return (await judge(changeset, pull)).conclusion === "success";
}

async function followMerge(
  changeset: Changeset,
  pull: Pull,
  before: Pull | undefined,
  task: Task | undefined,
): Promise<void> {
  // What it brought is judged as a push to the task's own pull request.
  if (await stackOf(changeset, pull)) return followBase(changeset, pull.repo, pull.change.commits);
  const workspace = await changeset.workspace();
  const thread = { repo: pull.repo, number: pull.number };
  const passed = await hadPassed(changeset, pull, before);
  const commit = pull.merge?.commit ?? pull.head;
  if (!passed) {
    await recordFailure(changeset, {
      task,
      pull: thread,
      kind: "bypass",
      agent: nameOf(workspace, pull.merge?.by),
      cause: { code: "unpassed-merge" },
      remedy: { code: task ? "stalled" : "called-controller" },
      alert: task ? undefined : thread,
    });
  }
  if (passed) await confirmHotFixes(changeset, pull, task);
  if (task && passed && task.phase === "done") {
    const released = workspace.roster?.lock.afterMerge === "release";
    await changeset.emit({ type: "Merged", task: task.number, commit, base: pull.base, released });
    await markReadersOfEarlierWork(changeset, await changeset.task(task.number));
  } else if (task) {
    await changeset.emit({ type: "PullLeft", task: task.number, pull: pull.number });
    await changeset.emit({ type: "Stalled", task: task.number, cause: "merged-early" });
  }
  const branch = await changeset.get("branch", pull.repo);
  const landed = [...(branch?.landed ?? []), { commit, files: pull.change.files }].slice(-100);
  changeset.put({ kind: "branch", key: `${pull.repo}`, document: { ...branch, landed } });
  await followBase(changeset, pull.repo, pull.change.commits);
}

/** A pull request stacked on commits that have landed has a new merge base, against which it may undo them. */
export async function followBase(changeset: Changeset, repo: number, commits: string[]): Promise<void> {
  const landed = new Set(commits);
  for (const other of await openPulls(changeset, repo)) {
    if (other.change.commits.some((commit) => landed.has(commit)))
      await observePull(changeset, other, { baseMoved: true });
  }
}

/** Brings what is stored of a pull request up to date, with all that follows from it. */
export async function observePull(
  changeset: Changeset,
  thread: Thread,
  happened: PullChange = {},
): Promise<Pull | undefined> {
  const key = threadKey(thread);
  const known = await changeset.get("pull", key);
  if (known?.state === "merged") return known;
  const snapshot = await changeset.facts.pull(thread);
  if (!snapshot || (known && snapshot.updatedAt < known.updatedAt)) return known;
  const workspace = await changeset.workspace();
  const member = await taskOfPull(changeset, thread);
  const task = member?.pull === thread.number && !isOver(member) ? member : undefined;
  const mergedOnWatch = snapshot.merge && !member && secondOf(snapshot.merge.at) > secondOf(workspace.since ?? 0);
  if (!known && !task && snapshot.state !== "open" && !mergedOnWatch) {
    // Over before the bot saw it. It is kept only so that catch-up need not ask about it again.
    const change = { whole: false, files: [], commits: [], leaks: [] };
    const document = { ...snapshot, change, heads: [], pushedByOthers: false, names: [] };
    changeset.put({ kind: "pull", key, document });
    return document;
  }
  await pinLogin(changeset, snapshot.author);
  const pusher = happened.push?.by;
  const pull: Pull = {
    ...snapshot,
    change: await changeOf(changeset, snapshot, known, happened),
    heads: headsOf(changeset, snapshot, known, happened),
    pushedByOthers: (known?.pushedByOthers ?? false) || (pusher !== undefined && pusher.id !== snapshot.author.id),
    names: tasksNamedBy(workspace, snapshot),
    verdict: known?.verdict,
    passWithdrawnAt: known?.passWithdrawnAt,
    objectedAt: known?.objectedAt,
  };
  changeset.put({ kind: "pull", key, document: pull });
  if (!pull.change.whole) scheduleRecheck(changeset, pull);
  if (pull.state === "merged") await followMerge(changeset, pull, known, task);
  else if (task && pull.state === "open") await followOpenPull(changeset, task, pull);
  else if (task && known?.state !== "closed")
    await changeset.emit({ type: "Stalled", task: task.number, cause: "pull-closed" });
  else if (!task) {
    for (const number of pull.names) {
      const named = await changeset.get("task", number);
      if (named && (await join(changeset, named, pull))) break;
    }
  }
  return pull;
}

/** The task as it stands once its pull request has been looked at afresh. */
export async function refreshPull(changeset: Changeset, task: Task): Promise<Task> {
  const pull = isOver(task) ? undefined : pullOf(task);
  if (pull) await observePull(changeset, pull);
  return changeset.task(task.number);
}
