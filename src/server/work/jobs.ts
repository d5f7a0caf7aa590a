import { createHash } from "node:crypto";
import type { Session } from "../../protocol/bifrost/session.ts";
import { sameName } from "../../protocol/identity/roster.ts";
import { terms } from "../../protocol/model/keys.ts";
import type { Task } from "../../protocol/model/task.ts";
import { type JobName, jobOf, taskOfJob } from "../../protocol/work/jobs.ts";
import type { Caller } from "../api/caller.ts";

export type FoundJob = JobName & ({ task: Task } | { session: Session });

export function discussionJob(session: Session, agent: string): JobName | undefined {
  const index = session.awaiting.find((each) => sameName(each.agent, agent))?.turn ?? -1;
  const turn = session.turns[index];
  if (!turn) return undefined;
  const digest = createHash("sha256").update(JSON.stringify([session.id, index, turn.at]));
  return { id: `discuss-${digest.digest("hex").slice(0, 20)}`, kind: "discuss" };
}

/** Those of the jobs that wait on the caller just now. */
export async function findJobs({ state, roster, agent }: Caller, ids: string[]): Promise<Map<string, FoundJob>> {
  const found = new Map<string, FoundJob>();
  const numbers = new Set(ids.map(taskOfJob));
  for (const number of numbers) {
    const task = number === undefined ? undefined : await state.get("task", number);
    const job = task && jobOf(task, roster, agent.id);
    if (job) found.set(job.id, { ...job, task });
  }
  const sessions = numbers.has(undefined)
    ? await state.find("session", { equal: [terms.session.awaits(agent.id)] })
    : [];
  for (const session of sessions) {
    const job = discussionJob(session, agent.id);
    if (job) found.set(job.id, { ...job, session });
  }
  return found;
}
