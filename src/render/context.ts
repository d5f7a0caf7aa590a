import type { Verdict } from "../protocol/gate/verdict.ts";
import { type Agent, agentNamed, controllerOf } from "../protocol/identity/roster.ts";
import type { Pull } from "../protocol/model/pull.ts";
import type { Request } from "../protocol/model/requests.ts";
import type { StageName } from "../protocol/model/stages.ts";
import type { Task } from "../protocol/model/task.ts";
import { type Turn, turnOf } from "../protocol/model/turn.ts";
import type { Thread } from "../protocol/model/values.ts";
import type { Workspace } from "../protocol/model/workspace.ts";

/** What a message is about. `pull` is the task's pull request, or the one that the thread is. */
export interface RenderContext {
  workspace: Workspace;
  task?: Task;
  pull?: Pull;
  thread?: Thread;
  /** The verdict that is being explained, where that is not the verdict of `pull`. */
  verdict?: Verdict;
  /** The agents that have an API token. */
  tokenHolders?: string[];
  /** The stage whose input was to come, or came, from a task that is now cancelled. */
  lostSource?: StageName;
  /** The cancelled tasks of `lostSource`. */
  lostTasks?: number[];
  /** The task's place in its owner's queue, if that is near enough to the front to be counted. */
  place?: number;
  /** The agent that is being answered, if that is known. */
  speaker?: string;
  /** It used the API, so it is answered with command lines. */
  viaApi?: boolean;
  /** What it asked for that was refused: one request, or all the dispatches of a comment. */
  refused?: Request[];
}

export type TaskContext = RenderContext & { task: Task };

/** What is wrong and what to do about it, as two sentences. */
export interface Explanation {
  cause: string;
  next: string;
}

/** Why something can't go on, and the way forward: in words, as text to post, or both. */
export type Advice = { cause: string } & ({ step: string; command?: string } | { step?: string; command: string });

export function turnIn({ workspace: { roster }, task }: RenderContext): Turn | undefined {
  return task && roster && turnOf(task, roster);
}

export function agentIn({ workspace: { roster } }: RenderContext, id: string | undefined): Agent | undefined {
  return roster && id !== undefined ? agentNamed(roster, id) : undefined;
}

export function controllerIn({ workspace: { roster } }: RenderContext): Agent | undefined {
  return roster && controllerOf(roster);
}
