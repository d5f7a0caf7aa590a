import { liftable } from "./commands/approvals.ts";
import type { Reason } from "./gate/verdict.ts";
import { controllerOf, type Roster, sameName } from "./identity/roster.ts";
import type { Pull } from "./model/pull.ts";
import { type Pause, pauseOf } from "./model/runner-events.ts";
import { currentAttempt, type Task } from "./model/task.ts";
import { turnOf } from "./model/turn.ts";
import { type Failure, type Instant, type Repo, threadKey } from "./model/values.ts";
import type { Workspace } from "./model/workspace.ts";

export const needKinds = [
  "signature",
  "stall",
  "budget",
  "stale",
  "objection",
  "lock-conflict",
  "blocked",
  "merge",
  "dispatch",
  "input",
  "overdue",
  "work",
  "paused",
  "roster",
  "unreachable",
  "parked",
] as const;
export type NeedKind = (typeof needKinds)[number];

/** Something that waits for the controller, and that no agent or timer will settle. */
export interface Need {
  kind: NeedKind;
  /** The same for as long as it is the same matter, so that nobody is told of it twice. */
  key: string;
  since: Instant;
  /** Absent for a matter of the whole workspace, and for a pull request that has no task. */
  task?: Task;
  pull?: Pull;
  /** What a runner reported when it gave the task up. */
  failure?: Failure;
  /** The pause of the agent that has the turn. */
  pause?: Pause;
  /** The repository that is out of reach, or the hub whose work is parked. */
  repo?: Repo;
  /** How many pieces of work are parked for one cause. */
  parked?: { count: number; cause: string };
}

/** The workspace as it is at one moment. */
export interface Setting {
  roster: Roster;
  pauses?: Pause[];
  now: Instant;
}

/** What the ledger knows of a task's latest stall, and the task does not. */
export interface Stall {
  at: Instant;
  failure?: Failure;
}

/** The signer has been called, and then the controller. */
const remindersBeforeController = 2;
/** A key that is still refused pauses its agent anew just after each pause, which is no new matter. */
const pauseGapMs = 2 * 60_000;

export function lockConflictsOf(pull: Pull | undefined): Reason[] {
  const reasons = pull?.state === "open" ? (pull.verdict?.reasons ?? []) : [];
  return reasons.filter(({ code }) => code === "held-by-task" || code === "locked-file-changed");
}

export function gateFails(pull: Pull | undefined): boolean {
  return pull?.state === "open" && pull.verdict?.conclusion === "failure";
}

function pushedAt(pull: Pull | undefined): Instant {
  return pull?.heads.at(-1)?.seenAt ?? 0;
}

/** When the current stage came up: at the lock before it, or when the task was opened or sent back. */
function reachedAt(task: Task): Instant {
  const marks = Object.values(task.stages).map(({ attempt }) => attempt?.lock?.at ?? 0);
  return Math.max(task.openedAt, task.setback?.at ?? 0, ...marks);
}

function isSpentBudget({ failure }: Stall): boolean {
  const gaveUp = failure?.cause.code === "reported" && failure.cause.gaveUp;
  return gaveUp === "budget" || gaveUp === "reworks";
}

function pauseIn(setting: Setting, agent: string): Pause | undefined {
  const pause = pauseOf(setting, agent, setting.now - pauseGapMs);
  // One that was ended early has no reason.
  return pause?.reason ? pause : undefined;
}

type Matter = [kind: NeedKind, since: Instant, pause?: Pause];

function matterOf(task: Task, pull: Pull | undefined, setting: Setting, stall: Stall): Matter | undefined {
  const { roster } = setting;
  if (task.phase === "merged") return task.stale && ["stale", task.stale.at];
  const turn = turnOf(task, roster);
  // It is the bot's to merge, which it won't while the check fails.
  if (!turn) return task.phase === "done" && gateFails(pull) ? ["blocked", reachedAt(task)] : undefined;
  const attempt = currentAttempt(task);
  const [objection] = task.objections ?? [];
  if (turn.action === "unstall") return [isSpentBudget(stall) ? "budget" : "stall", stall.at];
  if (objection) return ["objection", objection.at];
  if (lockConflictsOf(pull).length > 0) return ["lock-conflict", pushedAt(pull)];
  const isControllers = sameName(turn.agent, controllerOf(roster).id);
  // No deadline runs during a pause, and a backup would have the turn by now.
  const pause = pauseIn(setting, turn.agent);
  switch (turn.action) {
    case "merge":
      return [gateFails(pull) || task.mergeObstacles ? "blocked" : "merge", reachedAt(task)];
    case "dispatch":
      return ["dispatch", reachedAt(task)];
    case "wait": {
      const isStuck = task.stages[task.current].waits.some(({ why, cycle }) => why === "changed" || cycle);
      return isStuck ? ["input", Math.max(reachedAt(task), task.stages[task.current].dispatchedAt ?? 0)] : undefined;
    }
    case "sign":
    case "lock": {
      const since = Math.max(attempt?.since ?? 0, attempt?.handIn?.at ?? 0, attempt?.voided?.at ?? 0);
      if (isControllers) return [gateFails(pull) ? "blocked" : "signature", since];
      if (pause) return ["paused", since, pause];
      const calledAt = attempt?.reminders[remindersBeforeController - 1];
      return calledAt === undefined ? undefined : ["overdue", calledAt];
    }
    case "ack":
    case "work":
      if (pause && attempt) return ["paused", attempt.since, pause];
      return isControllers && attempt ? ["work", attempt.since] : undefined;
    default:
      return undefined;
  }
}

/** A task has one need at most: the first thing that must be settled. */
export function needOfTask(
  task: Task,
  pull: Pull | undefined,
  setting: Setting,
  stall: Stall = { at: task.openedAt },
): Need | undefined {
  const matter = matterOf(task, pull, setting, stall);
  if (!matter) return undefined;
  const [kind, since, pause] = matter;
  // Each further push to a conflicting pull request is still the same conflict.
  const occasion = kind === "lock-conflict" ? `${task.current}:${task.attempts}` : since;
  return { kind, key: `${kind}:${task.number}:${occasion}`, since, task, pull, failure: stall.failure, pause };
}

/** A change to the roster or the ledger that nothing but an approval keeps out. */
function awaitsApproval(pull: Pull): boolean {
  if (pull.draft || (pull.objectedAt ?? 0) > pushedAt(pull)) return false;
  const codes = pull.verdict?.reasons.map(({ code }) => code) ?? [];
  return codes.includes("protected-file") && codes.every((code) => liftable.includes(code));
}

/** For a pull request that is no open task's own. */
export function needOfPull(pull: Pull): Need | undefined {
  // One that was superseded, or whose task was cancelled, can't merge whatever anybody decides.
  if (pull.verdict?.task !== undefined) return undefined;
  const kind = lockConflictsOf(pull).length > 0 ? "lock-conflict" : awaitsApproval(pull) ? "blocked" : undefined;
  return kind && { kind, key: `${kind}:${threadKey(pull)}`, since: pushedAt(pull), pull };
}

/** While the roster is broken no task moves and no deadline runs, so nothing else would ever call anybody. */
export function needOfRoster({ fault, mendedAt = 0 }: Workspace, brokenAt: Instant): Need | undefined {
  return fault && { kind: "roster", key: `roster:${mendedAt}`, since: brokenAt };
}
