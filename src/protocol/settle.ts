import type { Draft } from "./draft.ts";
import { taskOfPull } from "./lookups.ts";
import { progress } from "./progress.ts";
import { rejudge } from "./rejudge.ts";
import { type Roster, sameName } from "./roster.ts";
import { currentAttempt, type Task } from "./task.ts";
import { earliestDeadline } from "./timeouts.ts";
import { type Turn, turnOf } from "./turn.ts";
import type { Wait } from "./values.ts";

/** Lets every task that the decision touched, and every task that waits on one, move on until none does. */
export async function advance(draft: Draft, also: Task[] = []): Promise<void> {
  if (!(await draft.workspace()).roster) return;
  const settled = new Map<number, Task>();
  const unsettled = (): Task[] => draft.changed("task").filter((task) => settled.get(task.number) !== task);
  const pulled = await Promise.all(draft.changed("pull").map((pull) => taskOfPull(draft, pull)));
  const claims = draft.events.some(({ type }) => type === "Dispatched" || type === "Locked" || type === "HandedBack");
  const lacking = claims ? await draft.find("task", { equal: ["missing-input"] }) : [];
  let due = [...also, ...lacking, ...unsettled(), ...pulled.flatMap((task) => task ?? [])];
  while (due.length > 0) {
    for (const number of new Set(due.map((task) => task.number))) {
      settled.set(number, await draft.task(number));
      await progress(draft, number);
      for (const waiter of await draft.find("task", { equal: [`awaits:${number}`] }))
        await progress(draft, waiter.number);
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
  if (turn?.action === "unstall") return JSON.stringify([turn.agent, task?.stalls]);
  if (turn?.action === "clarify") return JSON.stringify([turn.agent, task?.objections?.[0]]);
  return JSON.stringify(turn ? [turn, attempt?.number, attempt?.handIn?.at, attempt?.voided?.at, stuck] : null);
}

function needsCall(draft: Draft, task: Task, { action, agent }: Turn): boolean {
  if (action === "wait") return task.stages[task.current].waits.some(isStuck);
  // The reply that tells an agent of its objection is its call.
  if (action === "clarify")
    return !(sameName(agent, draft.speaker) && draft.events.some(({ type }) => type === "Objected"));
  return action !== "work" && !((action === "lock" || action === "merge") && sameName(agent, draft.speaker));
}

/** Ends every decision: tasks move on, gates are judged again, and whoever has the turn is called and timed. */
export async function settle(draft: Draft, also: Task[] = []): Promise<void> {
  // A new roster may change any task's deadline, whose turn it is, and which pull request may join it.
  const isNewRoster = draft.events.some(({ type }) => type.startsWith("Roster"));
  const tasks = isNewRoster ? await draft.find("task", { equal: ["open"] }) : [];
  await advance(draft, [...also, ...tasks]);
  await rejudge(draft);
  const { roster, fault } = await draft.workspace();
  if (!roster) return;
  const rosterBefore = (isNewRoster && (await draft.stored.get("workspace", ""))?.roster) || roster;
  for (const task of new Map([...tasks, ...draft.changed("task")].map((each) => [each.number, each])).values()) {
    draft.timers.set(`task:${task.number}`, fault ? undefined : earliestDeadline(task, roster));
    const turn = turnOf(task, roster);
    const passed =
      turnIdentity(await draft.stored.get("task", task.number), rosterBefore) !== turnIdentity(task, roster);
    if (passed) draft.turns.set(task.number, turn && needsCall(draft, task, turn) ? turn : undefined);
  }
}
