import { createHash } from "node:crypto";
import type { Inbox, InboxItem, Step, TaskView } from "../../api/outputs.ts";
import { folded, sameName } from "../../protocol/identity/roster.ts";
import { currentAttempt } from "../../protocol/model/task.ts";
import { turnOf } from "../../protocol/model/turn.ts";
import type { Caller } from "./caller.ts";
import { discussionItem } from "./session-views.ts";
import { commandsOf, taskView } from "./task-views.ts";

function taskItem(view: TaskView, { agent: _, ...step }: Step): InboxItem {
  const { number, title, repository, pull, setback, objections, waits, missing, unchecked } = view;
  const dispatch = view.stages.find(({ stage }) => stage === step.stage)?.dispatch;
  return {
    kind: "task",
    task: number,
    title,
    ...step,
    repository,
    pull,
    dispatch,
    setback,
    objections,
    waits,
    missing,
    unchecked,
  };
}

export async function inboxOf(caller: Caller): Promise<Inbox> {
  const { state, agent, roster } = caller;
  const items: InboxItem[] = [];
  // What makes the inbox a different one. Deadlines are left out, since every call moves them.
  const marks: unknown[] = [];
  const open = await state.find("task", { equal: ["open"] });
  for (const task of open.sort((a, b) => a.number - b.number)) {
    const turn = turnOf(task, roster);
    // A stage that starts by itself asks nothing of anybody, unless its input has gone bad.
    const idle = turn?.action === "wait" && task.stages[turn.stage].waits.every(({ why }) => why === "unfinished");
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
      items.push(taskItem(view, step));
      marks.push([task.number, step.action, step.command, currentAttempt(task)?.number]);
    }
  }
  for (const session of await state.find("session", { equal: [`awaits:${folded(agent.id)}`] })) {
    const item = discussionItem(caller, session);
    if (item?.kind !== "discussion") continue;
    items.push(item);
    marks.push([session.id, item.action, item.turn.number]);
  }
  const cursor = createHash("sha256").update(JSON.stringify(marks)).digest("hex").slice(0, 16);
  return { agent: agent.id, cursor, items };
}
