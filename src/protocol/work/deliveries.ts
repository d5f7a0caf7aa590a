import { type Roster, sameName } from "../identity/roster.ts";
import { currentAttempt, type Task } from "../model/task.ts";
import { turnOf } from "../model/turn.ts";
import { ownersJob } from "./jobs.ts";
import type { WorkRefusal } from "./refusals.ts";

/** Only the stage's present owner delivers, from its acknowledgement until the work is signed or locked. */
export function checkDeliverer(task: Task, roster: Roster, agent: string, job?: string): WorkRefusal | undefined {
  const [own, attempt, turn] = [ownersJob(task), currentAttempt(task), turnOf(task, roster)];
  if (job !== undefined && (job !== own?.id || !turn)) return { code: "job-over" };
  if (!own || !attempt || !sameName(attempt.owner, agent)) return { code: "not-the-owner" };
  const isOpen =
    turn?.action === "work" || turn?.action === "sign" || turn?.action === "clarify" || turn?.awaits === "checks";
  const isAtWork = isOpen && attempt.acknowledgedAt !== undefined && !attempt.signature && !attempt.lock;
  return isAtWork ? undefined : { code: "not-at-work" };
}
