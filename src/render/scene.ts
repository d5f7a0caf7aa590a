import type { Facts } from "../protocol/facts.ts";
import { cancelledSourceOf } from "../protocol/inputs.ts";
import { pullOfTask } from "../protocol/lookups.ts";
import { stageNames } from "../protocol/stages.ts";
import type { State } from "../protocol/state.ts";
import { ownerOf, type Task } from "../protocol/task.ts";
import { type Thread, threadKey } from "../protocol/values.ts";
import { sharesLogin } from "./commands.ts";
import { controllerIn, type Scene, turnIn } from "./view.ts";

/** A token changes an agent's commands only on a shared login, so nobody else's is looked up. */
async function tokenHoldersIn(scene: Scene, hasToken: Facts["hasToken"]): Promise<string[]> {
  const { task } = scene;
  const posts = stageNames.flatMap((stage) =>
    task ? [ownerOf(task, stage), task.stages[stage].dispatch?.signer] : [],
  );
  const objectors = (task?.objections ?? []).map(({ by }) => by.agent);
  const holders: string[] = [];
  for (const id of new Set([controllerIn(scene)?.id, turnIn(scene)?.agent, ...posts, ...objectors])) {
    if (id !== undefined && sharesLogin(scene, id) && (await hasToken(id))) holders.push(id);
  }
  return holders;
}

/** Gathers what a message about this task or thread needs. */
export async function sceneOf(
  state: State,
  hasToken: Facts["hasToken"],
  task: Task | undefined,
  thread?: Thread,
): Promise<Scene> {
  const workspace = await state.get("workspace", "");
  if (!workspace) throw new Error("There is no workspace to speak about.");
  const pull = (task && (await pullOfTask(state, task))) ?? (thread && (await state.get("pull", threadKey(thread))));
  const scene = { workspace, task, pull, thread };
  const lostSource = task?.stalls.includes("source-cancelled") ? await cancelledSourceOf(state, task) : undefined;
  return { ...scene, lostSource, tokenHolders: await tokenHoldersIn(scene, hasToken) };
}
