import { agentNamed, controllerOf, type Roster } from "../identity/roster.ts";
import { type StageName, stageTable } from "./stages.ts";
import { awaitsChecks, currentAttempt, isOver, type Task } from "./task.ts";

export const turnActions = ["dispatch", "wait", "ack", "work", "sign", "lock", "merge", "unstall", "clarify"] as const;

/**
 * Who must do what next. `wait` is the controller's to watch: the stage starts by itself once its inputs are confirmed.
 * `clarify` settles the oldest objection, by rejecting, signing or withdrawing it.
 */
export interface Turn {
  agent: string;
  action: (typeof turnActions)[number];
  stage: StageName;
  /** What a `wait` is for, if not for inputs. */
  awaits?: "capacity" | "checks";
}

export function signerOf(task: Task, stage: StageName, roster: Roster): string | undefined {
  return stageTable[stage].signer === "controller" ? controllerOf(roster).id : task.stages[stage].dispatch?.signer;
}

export function turnOf(task: Task, roster: Roster): Turn | undefined {
  if (isOver(task)) return undefined;
  const stage = task.current;
  const controller = controllerOf(roster).id;
  const attempt = currentAttempt(task);
  if (task.stalls.length > 0) return { agent: controller, action: "unstall", stage };
  const [objection] = task.objections ?? [];
  if (objection) {
    const isAuthors = !objection.overdue && agentNamed(roster, objection.by.agent);
    return { agent: isAuthors ? objection.by.agent : controller, action: "clarify", stage };
  }
  // With `merge: auto` nobody has anything to do, until something is in the bot's way.
  if (task.phase === "done")
    return roster.merge === "auto" && !task.mergeObstacles ? undefined : { agent: controller, action: "merge", stage };
  if (task.stages[stage].queued) return { agent: controller, action: "wait", stage, awaits: "capacity" };
  if (!attempt) return { agent: controller, action: task.stages[stage].dispatch ? "wait" : "dispatch", stage };
  if (task.stages[stage].waits.length > 0) return { agent: controller, action: "wait", stage };
  if (awaitsChecks(task)) return { agent: controller, action: "wait", stage, awaits: "checks" };
  if (attempt.signature) return { agent: attempt.signature.by.agent, action: "lock", stage };
  if (attempt.handIn || attempt.voided || !stageTable[stage].needsDispatch) {
    return { agent: signerOf(task, stage, roster) ?? controller, action: "sign", stage };
  }
  return { agent: attempt.owner, action: attempt.acknowledgedAt === undefined ? "ack" : "work", stage };
}
