import { type Roster, sameName } from "../identity/roster.ts";
import type { JobKind } from "../model/runs.ts";
import { type Attempt, currentAttempt, type Task } from "../model/task.ts";
import { turnOf } from "../model/turn.ts";

export interface JobName {
  id: string;
  kind: JobKind;
}

/** The time keeps it apart from the same attempt of another hub, or of a database that was begun afresh. */
function attemptName(task: Task, { number, since }: Attempt): string {
  return `${task.number}-${number}-${Math.round(since).toString(36)}`;
}

/** The job of the stage's owner, which lasts as long as its attempt. */
export function ownersJob(task: Task): JobName | undefined {
  const { dispatch, attempt } = task.stages[task.current];
  if (!attempt || !dispatch) return undefined;
  const writes = dispatch.outputs.length > 0 || dispatch.anyPath;
  return { id: `${attemptName(task, attempt)}-owner`, kind: writes ? "write" : "review" };
}

/** What a runner can do for this agent on the task just now. */
export function jobOf(task: Task, roster: Roster, agent: string): JobName | undefined {
  const [turn, attempt] = [turnOf(task, roster), currentAttempt(task)];
  if (!turn || !attempt || !sameName(turn.agent, agent)) return undefined;
  if (turn.action === "ack" || turn.action === "work") return ownersJob(task);
  if (turn.action !== "sign" && turn.action !== "lock") return undefined;
  // Other content makes it another review, so that a verdict on the old content is not reused.
  const content = attempt.voided?.at ?? attempt.handIn?.commit.slice(0, 12) ?? 0;
  return { id: `${attemptName(task, attempt)}-signer-${content}`, kind: "review" };
}

export function taskOfJob(id: string): number | undefined {
  const [, number] = /^(\d{1,9})-/.exec(id) ?? [];
  return number === undefined ? undefined : Number(number);
}
