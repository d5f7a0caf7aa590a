import { createHash } from "node:crypto";
import type { Inbox, InboxItem } from "../../api/outputs.ts";
import { folded, sameName } from "../../protocol/roster.ts";
import { currentAttempt } from "../../protocol/task.ts";
import { turnOf } from "../../protocol/turn.ts";
import type { Caller } from "./caller.ts";
import { discussionItem } from "./session-views.ts";
import { taskView } from "./task-views.ts";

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
    if (!sameName(turn?.agent, agent.id) || idle) continue;
    const { next, title, repository, pull, setback, stages } = await taskView(caller, task);
    if (!next) continue;
    const { action, stage, deadline, command } = next;
    const dispatch = stages.find((each) => each.stage === stage)?.dispatch;
    items.push({
      kind: "task",
      task: task.number,
      title,
      action,
      stage,
      deadline,
      command,
      repository,
      pull,
      dispatch,
      setback,
    });
    marks.push([task.number, action, command, currentAttempt(task)?.number]);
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
