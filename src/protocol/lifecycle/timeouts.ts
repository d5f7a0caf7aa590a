import { mayBeAnothersWork } from "../flows/signers-push.ts";
import { contentOf } from "../gate/content.ts";
import { checkExpectations, evidenceOf } from "../gate/evidence.ts";
import { agentNamed, milliseconds, type Roster } from "../identity/roster.ts";
import { isRefusal } from "../identity/speaker.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Clock } from "../model/facts.ts";
import { timerKeys } from "../model/keys.ts";
import { pullOfTask } from "../model/lookups.ts";
import { sameFiles } from "../model/paths.ts";
import { pauseOf } from "../model/runner-events.ts";
import { stageTable } from "../model/stages.ts";
import type { State } from "../model/state.ts";
import { type Attempt, currentAttempt, type Task } from "../model/task.ts";
import { turnOf } from "../model/turn.ts";
import type { Instant, Remedy } from "../model/values.ts";
import { refreshPull } from "../observe/pulls.ts";
import { handIn } from "./attempts.ts";
import { recordFailure } from "./failures.ts";
import { switchToBackup } from "./owners.ts";
import { followChecks } from "./stage-checks.ts";

/** The clock that is running: an owner's or a signer's, that of a hand-in's checks, or that of an objection's author. */
type Watch = { kind: keyof Roster["timeouts"]; since: Instant; checks?: true } & (
  | { attempt: Attempt }
  | { objector: string }
);

// The signer is called first, then the controller.
const maxReminders = 2;

function watchOf(task: Task, roster: Roster): Watch | undefined {
  const attempt = currentAttempt(task);
  const { action, awaits } = turnOf(task, roster) ?? {};
  const [objection] = task.objections ?? [];
  if (action === "clarify" && objection && !objection.overdue) {
    return { kind: "sign", since: objection.at, objector: objection.by.agent };
  }
  if (!attempt) return undefined;
  if (awaits === "checks")
    return { kind: "silence", since: attempt.checks?.at ?? attempt.since, checks: true, attempt };
  if (action === "ack") return { kind: "ack", since: attempt.since, attempt };
  if (action === "work") return { kind: "silence", since: attempt.acknowledgedAt ?? attempt.since, attempt };
  if ((action !== "sign" && action !== "lock") || attempt.reminders.length >= maxReminders) return undefined;
  const handedIn =
    attempt.handIn?.at ?? (stageTable[task.current].needsDispatch ? attempt.signature?.at : attempt.since);
  const since = Math.max(handedIn ?? 0, attempt.voided?.at ?? 0, attempt.checks?.at ?? 0, ...attempt.reminders);
  return { kind: "sign", since, attempt };
}

/** When to look at the task next. The true deadline may be later, but never sooner. */
export function earliestDeadline(task: Task, roster: Roster): Instant | undefined {
  const watch = watchOf(task, roster);
  return watch && watch.since + milliseconds(roster.timeouts[watch.kind]);
}

function deadlineBy(watch: Watch, roster: Roster, clock: Clock, pushedAt = 0): Instant | "untold" {
  if (clock.toldAt === "untold") return "untold";
  const life = watch.kind === "silence" && !watch.checks ? [clock.activeAt ?? 0, clock.aliveAt ?? 0, pushedAt] : [];
  const start = Math.max(watch.since, clock.toldAt ?? 0, clock.heldAt ?? 0, ...life);
  let deadline = start + milliseconds(roster.timeouts[watch.kind]);
  // The clock stands still while the bot is down.
  let countedTo = start;
  for (const { from, to } of clock.outages.toSorted((a, b) => a.from - b.from)) {
    if (from >= deadline || to <= countedTo) continue;
    deadline += to - Math.max(from, countedTo);
    countedTo = to;
  }
  return deadline;
}

type ClockReader = (task: number, owner: { id: string; login?: string }) => Promise<Clock>;

/** The deadline of whoever has the turn: none, not running until the agent is told, or a time. */
export async function deadlineOf(
  state: State,
  readClock: ClockReader,
  task: Task,
): Promise<Instant | "untold" | undefined> {
  const { roster, fault, mendedAt = 0, pauses } = (await state.get("workspace", "")) ?? {};
  const watch = roster && !fault ? watchOf(task, roster) : undefined;
  if (!roster || !watch) return undefined;
  const owner = "attempt" in watch ? watch.attempt.owner : watch.objector;
  const clock = await readClock(task.number, agentNamed(roster, owner) ?? { id: owner });
  const pausedUntil = pauseOf({ pauses }, turnOf(task, roster)?.agent, watch.since)?.until ?? 0;
  // Nobody could hand in or sign while the roster was broken.
  const since = Math.max(watch.since, mendedAt, task.resumedAt ?? 0, pausedUntil);
  return deadlineBy({ ...watch, since }, roster, clock, (await pullOfTask(state, task))?.heads.at(-1)?.seenAt);
}

/** An owner that did the work and then fell silent has handed it in. What was there before it began is not its work. */
async function handInIfComplete(changeset: Changeset, task: Task, attempt: Attempt): Promise<boolean> {
  const found = await evidenceOf(changeset, task);
  const evidence = isRefusal(found) ? found : await checkExpectations(changeset, task, found);
  if (isRefusal(evidence) || (await mayBeAnothersWork(changeset, task, evidence))) return false;
  const { dispatch } = task.stages[task.current];
  const owner = agentNamed(await changeset.roster(), attempt.owner) ?? { id: attempt.owner };
  if (dispatch?.outputs.length === 0 && !dispatch.anyPath) {
    const { activeAt = 0 } = await changeset.facts.clock(task.number, owner);
    if (activeAt <= (attempt.acknowledgedAt ?? 0)) return false;
  } else if (attempt.startHead !== undefined) {
    const before = await contentOf(changeset.facts, task, evidence.pull, attempt.startHead);
    if (before && sameFiles(before, evidence.files)) return false;
  } else {
    const changed = new Set(evidence.pull.change.files.map(([path]) => path));
    if (!evidence.files.some(([path]) => changed.has(path))) return false;
  }
  await handIn(changeset, task, { agent: owner.id, strength: "asserted" }, evidence);
  return true;
}

async function replaceOwner(changeset: Changeset, task: Task, kind: Watch["kind"], attempt: Attempt): Promise<void> {
  const roster = await changeset.roster();
  const stage = task.current;
  const cause = { code: kind === "ack" ? "no-ack" : "silence", limit: roster.timeouts[kind] } as const;
  const { owner } = attempt;
  const record = (remedy: Remedy): Promise<void> =>
    recordFailure(changeset, { task, kind: "timeout", agent: owner, cause, remedy });
  if (attempt.reason === "retry" || !agentNamed(roster, owner)) return switchToBackup(changeset, task, attempt, record);
  await record({ code: "dispatched-again" });
  const { sources } = task.stages[stage];
  await changeset.emit({ type: "AttemptStarted", task: task.number, stage, owner, reason: "retry", sources });
}

async function remind(changeset: Changeset, task: Task, attempt: Attempt): Promise<void> {
  const roster = await changeset.roster();
  const turn = turnOf(task, roster);
  if (!turn) return;
  const overdue = attempt.reminders.length === 0 ? "signer" : "controller";
  await recordFailure(changeset, {
    task,
    kind: "timeout",
    agent: turn.agent,
    cause: { code: "no-signature", limit: roster.timeouts.sign },
    remedy: { code: `called-${overdue}` },
  });
  await changeset.emit({ type: "Reminded", task: task.number, stage: task.current });
  changeset.notices.push({ kind: "call", task: task.number, turn, overdue });
}

/** Runs when a task's timer is due. The changeset's time is the present. */
export async function expire(changeset: Changeset, number: number): Promise<void> {
  const isOverdue = async (task: Task): Promise<boolean> => {
    const deadline = await deadlineOf(changeset, (...who) => changeset.facts.clock(...who), task);
    const { timeouts } = await changeset.roster();
    const soonest = changeset.at + Math.min(...Object.values(timeouts).map(milliseconds));
    changeset.timers.set(timerKeys.task(number), deadline === "untold" ? soonest : deadline);
    return typeof deadline === "number" && deadline <= changeset.at;
  };
  if (!(await isOverdue(await changeset.task(number)))) return;
  await followChecks(changeset, await refreshPull(changeset, await changeset.task(number)));
  const task = await changeset.task(number);
  const watch = (await isOverdue(task)) ? watchOf(task, await changeset.roster()) : undefined;
  if (!watch) return;
  changeset.reread.tasks.add(number);
  if ("objector" in watch) return changeset.emit({ type: "ObjectionOverdue", task: number, agent: watch.objector });
  if (watch.checks) return changeset.emit({ type: "Stalled", task: number, cause: "checks-unfinished" });
  if (watch.kind === "sign") return remind(changeset, task, watch.attempt);
  if (watch.kind === "silence" && (await handInIfComplete(changeset, task, watch.attempt))) return;
  return replaceOwner(changeset, task, watch.kind, watch.attempt);
}
