import { agentsToServe, frontOfQueue, refreshPlaces } from "./flows/queues.ts";
import { rejudge } from "./gate/rejudge.ts";
import { lapseStaleSignature } from "./holds/stale.ts";
import { addressOf } from "./identity/notify.ts";
import { agentNamed, type Roster, sameName } from "./identity/roster.ts";
import { progress } from "./lifecycle/progress.ts";
import { earliestDeadline } from "./lifecycle/timeouts.ts";
import { scheduleMerges } from "./merge/schedule.ts";
import type { Changeset } from "./model/changeset.ts";
import { terms, timerKeys } from "./model/keys.ts";
import { openTasks, taskOfPull } from "./model/lookups.ts";
import { currentAttempt, type Task } from "./model/task.ts";
import { type Turn, turnOf } from "./model/turn.ts";
import type { Wait } from "./model/values.ts";

/** Lets every task that the decision touched, and every task that waits on one, move on until none does. */
export async function advance(changeset: Changeset, also: Task[] = []): Promise<void> {
  if (!(await changeset.workspace()).roster) return;
  const settled = new Map<number, Task>();
  const unsettled = (): Task[] => changeset.changed("task").filter((task) => settled.get(task.number) !== task);
  const pulled = await Promise.all(changeset.changed("pull").map((pull) => taskOfPull(changeset, pull)));
  const claims = changeset.events.some(
    ({ type }) => type === "Dispatched" || type === "Locked" || type === "HandedBack",
  );
  const lacking = claims ? await changeset.find("task", { equal: [terms.task.missingInput] }) : [];
  let due = [...also, ...lacking, ...unsettled(), ...pulled.flatMap((task) => task ?? [])];
  while (due.length > 0) {
    for (const number of new Set(due.map((task) => task.number))) {
      await lapseStaleSignature(changeset, await changeset.task(number));
      settled.set(number, await changeset.task(number));
      await progress(changeset, number);
      const waiters = await changeset.find("task", { equal: [terms.task.awaits(number)] });
      for (const waiter of waiters.toSorted((a, b) => a.number - b.number)) await progress(changeset, waiter.number);
    }
    for (const agent of await agentsToServe(changeset)) {
      for (const first of await frontOfQueue(changeset, agent, 1)) await progress(changeset, first.number);
    }
    due = unsettled();
  }
}

/** A wait that will not end by itself. */
function isStuck({ why, cycle }: Wait): boolean {
  return why === "changed" || cycle === true;
}

/** Differs whenever the same words would not do for the same agent. */
function turnIdentity(task: Task | undefined, roster: Roster): string {
  const attempt = task && currentAttempt(task);
  const stuck = task?.stages[task.current].waits.filter(isStuck);
  const turn = task?.phase === "pending" ? undefined : task && turnOf(task, roster);
  // A dispatch may mend one stage and leave the next stalled for the same cause.
  const dispatched = Object.values(task?.stages ?? {}).map(({ dispatchedAt }) => dispatchedAt);
  if (turn?.action === "unstall") return JSON.stringify([turn.agent, task?.stalls, dispatched]);
  if (turn?.action === "clarify")
    return JSON.stringify([turn.agent, task?.objections?.[0]?.at, task?.objections?.[0]?.overdue]);
  return JSON.stringify(
    turn ? [turn, attempt?.number, attempt?.handIn?.at, attempt?.voided?.at, attempt?.checks?.commit, stuck] : null,
  );
}

/** Whether a new roster calls the agent in another way. The old call may never have reached it. */
function isReaddressed({ agent }: Turn, before: Roster, roster: Roster): boolean {
  return addressOf(agentNamed(before, agent)) !== addressOf(agentNamed(roster, agent));
}

function needsCall(changeset: Changeset, task: Task, { action, agent }: Turn): boolean {
  if (action === "wait") return task.stages[task.current].waits.some(isStuck);
  // The reply that tells an agent of its objection is its call.
  if (action === "clarify")
    return !(sameName(agent, changeset.speaker) && changeset.events.some(({ type }) => type === "Objected"));
  return action !== "work" && !((action === "lock" || action === "merge") && sameName(agent, changeset.speaker));
}

/** Ends every decision: tasks move on, gates are judged again, and whoever has the turn is called and timed. */
export async function finishDecision(changeset: Changeset, also: Task[] = []): Promise<void> {
  // A new roster may change any task's deadline, whose turn it is, and which pull request may join it.
  const isNewRoster = changeset.events.some(({ type }) => type.startsWith("Roster"));
  const tasks = isNewRoster ? await openTasks(changeset) : [];
  await advance(changeset, [...also, ...tasks]);
  await rejudge(changeset);
  await refreshPlaces(changeset);
  const { roster, fault } = await changeset.workspace();
  if (!roster) return;
  await scheduleMerges(changeset, [...tasks, ...changeset.changed("task")]);
  const rosterBefore = (isNewRoster && (await changeset.stored.get("workspace", ""))?.roster) || roster;
  for (const task of new Map([...tasks, ...changeset.changed("task")].map((each) => [each.number, each])).values()) {
    changeset.timers.set(timerKeys.task(task.number), fault ? undefined : earliestDeadline(task, roster));
    const turn = turnOf(task, roster);
    const passed =
      turnIdentity(await changeset.stored.get("task", task.number), rosterBefore) !== turnIdentity(task, roster);
    if (passed || (turn && task.phase !== "pending" && isReaddressed(turn, rosterBefore, roster)))
      changeset.turns.set(task.number, turn && needsCall(changeset, task, turn) ? turn : undefined);
  }
}
