import type { Pull } from "../protocol/pull.ts";
import type { Task } from "../protocol/task.ts";
import { type Turn, turnOf } from "../protocol/turn.ts";
import type { Workspace } from "../protocol/workspace.ts";

/** What a message is about. `pull` is the task's pull request, or the one that the thread is. */
export interface Scene {
  workspace: Workspace;
  task?: Task;
  pull?: Pull;
}

export function turnIn({ workspace: { roster }, task }: Scene): Turn | undefined {
  return task && roster && turnOf(task, roster);
}
