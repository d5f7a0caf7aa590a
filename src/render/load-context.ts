import { placeOf } from "../protocol/flows/queues.ts";
import { cancelledSourceOf } from "../protocol/holds/inputs.ts";
import type { Facts } from "../protocol/model/facts.ts";
import { pullOfTask } from "../protocol/model/lookups.ts";
import { stageNames } from "../protocol/model/stages.ts";
import type { State } from "../protocol/model/state.ts";
import { ownerOf, type Task } from "../protocol/model/task.ts";
import { type Thread, threadKey } from "../protocol/model/values.ts";
import { sharesLogin } from "./commands.ts";
import { controllerIn, type RenderContext, turnIn } from "./context.ts";

/** A token changes an agent's commands only on a shared login, so nobody else's is looked up. */
async function tokenHoldersIn(context: RenderContext, hasToken: Facts["hasToken"]): Promise<string[]> {
  const { task } = context;
  const posts = stageNames.flatMap((stage) =>
    task ? [ownerOf(task, stage), task.stages[stage].dispatch?.signer] : [],
  );
  const objectors = (task?.objections ?? []).map(({ by }) => by.agent);
  const holders: string[] = [];
  for (const id of new Set([controllerIn(context)?.id, turnIn(context)?.agent, ...posts, ...objectors])) {
    if (id !== undefined && sharesLogin(context, id) && (await hasToken(id))) holders.push(id);
  }
  return holders;
}

/** Gathers what a message about this task or thread needs. */
export async function loadContext(
  state: State,
  hasToken: Facts["hasToken"],
  task: Task | undefined,
  thread?: Thread,
): Promise<RenderContext> {
  const workspace = await state.get("workspace", "");
  if (!workspace) throw new Error("There is no workspace to speak about.");
  const pull = (task && (await pullOfTask(state, task))) ?? (thread && (await state.get("pull", threadKey(thread))));
  const context = { workspace, task, pull, thread };
  const lost = task?.stalls.includes("source-cancelled") ? await cancelledSourceOf(state, task) : undefined;
  const place = task && (await placeOf(state, task));
  const tokenHolders = await tokenHoldersIn(context, hasToken);
  return { ...context, lostSource: lost?.stage, lostTasks: lost?.tasks, place, tokenHolders };
}
