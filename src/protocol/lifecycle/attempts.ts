import type { Evidence } from "../gate/evidence.ts";
import { isRefusal } from "../identity/speaker.ts";
import type { Changeset } from "../model/changeset.ts";
import { sameFiles } from "../model/paths.ts";
import type { Refusal, Ruling } from "../model/refusals.ts";
import { stageTable } from "../model/stages.ts";
import { type Attempt, currentAttempt, type Task } from "../model/task.ts";
import { type Actor, type Attestation, isAttemptStall, secondOf } from "../model/values.ts";

export function overRefusal({ phase }: Task): Ruling {
  return phase === "merged" || phase === "cancelled" ? { code: "task-over", phase } : undefined;
}

/** The attempt that an act stamped at this time can count for. */
export function runningAttempt(changeset: Changeset, task: Task): Attempt | Refusal {
  const over = overRefusal(task);
  if (over) return over;
  const attempt = currentAttempt(task);
  if (!attempt) return { code: "not-started", stage: task.current };
  return secondOf(changeset.at) < secondOf(attempt.since) ? { code: "stale-act", stage: task.current } : attempt;
}

export function acknowledgedAttempt(changeset: Changeset, task: Task): Attempt | Refusal {
  const attempt = runningAttempt(changeset, task);
  if (isRefusal(attempt) || attempt.acknowledgedAt !== undefined || !stageTable[task.current].needsAck) return attempt;
  return { code: "not-acknowledged", stage: task.current, owner: attempt.owner };
}

/** An owner that was given up on has shown that it is at work after all. */
export async function revive(changeset: Changeset, task: Task): Promise<void> {
  for (const cause of task.stalls.filter(isAttemptStall))
    await changeset.emit({ type: "Resumed", task: task.number, cause });
}

export function attest(changeset: Changeset, task: Task, by: Actor, { pull, files, unchecked }: Evidence): Attestation {
  return {
    by,
    at: changeset.at,
    commit: pull.head,
    files,
    base: stageTable[task.current].covers === "change" ? pull.base : undefined,
    unchecked,
  };
}

export async function handIn(
  changeset: Changeset,
  task: Task,
  by: Actor,
  evidence: Evidence,
  comment?: number,
): Promise<void> {
  const { handIn: earlier, signature } = currentAttempt(task) ?? {};
  if (signature || (earlier && sameFiles(earlier.files, evidence.files))) return;
  await changeset.emit({
    type: "HandedIn",
    task: task.number,
    stage: task.current,
    mark: { ...attest(changeset, task, by, evidence), comment },
  });
  await revive(changeset, task);
}
