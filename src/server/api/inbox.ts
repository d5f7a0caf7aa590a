import { createHash } from "node:crypto";
import type { Inbox, InboxItem, Step, TaskView } from "../../api/outputs.ts";
import { folded, sameName } from "../../protocol/identity/roster.ts";
import { terms } from "../../protocol/model/keys.ts";
import { pullOfTask } from "../../protocol/model/lookups.ts";
import { deliveryBranch, pauseOf } from "../../protocol/model/runner-events.ts";
import { currentAttempt, type Task } from "../../protocol/model/task.ts";
import { turnOf } from "../../protocol/model/turn.ts";
import { jobOf } from "../../protocol/work/jobs.ts";
import { commandLine } from "../../render/command-line.ts";
import type { Caller } from "./caller.ts";
import { discussionItem } from "./session-views.ts";
import { commandsOf, taskView, timeOf } from "./task-views.ts";

export async function taskItem(
  caller: Caller,
  task: Task,
  view: TaskView,
  { agent: _, ...step }: Step,
): Promise<InboxItem & { kind: "task" }> {
  const { number, title, repository, pull, setback, objections, waits, missing, unchecked, flow, redChecks, stale } =
    view;
  const stored = await pullOfTask(caller.state, task);
  const open = stored?.state === "open" ? stored : undefined;
  const base = open?.base ?? (await caller.store.repos.get(task.repo ?? 0))?.defaultBranch;
  const dispatch = view.stages.find(({ stage }) => stage === step.stage)?.dispatch;
  return {
    kind: "task",
    job: step.action === "clarify" ? undefined : jobOf(task, caller.roster, caller.agent.id),
    task: number,
    title,
    ...step,
    repository,
    branch: open ? open.headRef : caller.work && deliveryBranch(number),
    base,
    flow,
    pull,
    dispatch,
    setback,
    objections,
    waits,
    missing,
    unchecked,
    redChecks,
    stale,
  };
}

export async function inboxOf(caller: Caller, now: number): Promise<Inbox> {
  const { state, agent, roster } = caller;
  const items: InboxItem[] = [];
  // What makes the inbox a different one. Deadlines are left out, since every call moves them.
  const marks: unknown[] = [];
  const open = await state.find("task", { equal: ["open"] });
  for (const task of open.sort((a, b) => a.number - b.number)) {
    const turn = turnOf(task, roster);
    // A stage that starts by itself asks nothing of anybody, unless its input has gone bad.
    const idle = turn?.action === "wait" && task.stages[turn.stage].waits.every(({ why }) => why !== "changed");
    const isOwn = sameName(turn?.agent, agent.id) && !idle;
    // An objection is its author's to settle, even while an earlier one or a stall has the turn.
    const objects =
      task.objections?.some(({ by }) => sameName(by.agent, agent.id)) && !(isOwn && turn?.action === "clarify");
    if (!isOwn && !objects) continue;
    const view = await taskView(caller, task);
    const clarify = { agent: agent.id, action: "clarify", stage: task.current } as const;
    const steps = [
      isOwn && view.next,
      objects && { ...clarify, ...commandsOf({ workspace: caller.workspace, task }, task, clarify) },
    ];
    for (const step of steps) {
      if (!step) continue;
      const item = await taskItem(caller, task, view, step);
      items.push(item);
      marks.push([task.number, step.action, step.command, currentAttempt(task)?.number, item.job?.id]);
    }
  }
  // A merged task has no turn, but only the controller can accept that its inputs have changed.
  for (const task of agent.role === "controller" ? await state.find("task", { equal: [terms.task.stale] }) : []) {
    if (task.phase !== "merged") continue;
    const command = commandLine({ kind: "sign" }, task.number);
    items.push(
      await taskItem(caller, task, await taskView(caller, task), {
        agent: agent.id,
        action: "sign",
        stage: task.current,
        command,
      }),
    );
    marks.push([task.number, task.stale?.at]);
  }
  for (const session of await state.find("session", { equal: [`awaits:${folded(agent.id)}`] })) {
    const item = discussionItem(caller, session);
    if (item?.kind !== "discussion") continue;
    items.push(item);
    marks.push([session.id, item.action, item.turn.number]);
  }
  const pause = pauseOf(caller.workspace, agent.id, now);
  if (pause) marks.push(pause.until);
  const cursor = createHash("sha256").update(JSON.stringify(marks)).digest("hex").slice(0, 16);
  return { agent: agent.id, cursor, items, pausedUntil: pause && timeOf(pause.until) };
}
