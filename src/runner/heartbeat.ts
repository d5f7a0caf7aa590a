import { workLimits } from "../api/basics.ts";
import type { InboxItem } from "../api/outputs.ts";
import type { JobRun, Workplace } from "./job-run.ts";

const slowestMs = (workLimits.claimSeconds * 1000) / 4;
const fastestMs = 300;

/** Often enough for the claims, and for the nearest deadline, since a roster's timeouts may be only seconds long. */
export function heartbeatInterval(items: InboxItem[]): number {
  const left = items.map(({ deadline }) => (deadline ? Date.parse(deadline) - Date.now() : Number.POSITIVE_INFINITY));
  return Math.max(fastestMs, Math.min(slowestMs, ...left.filter((ms) => ms > 0).map((ms) => ms / 4)));
}

/** Renews the claims, says which jobs have shown life, and stops those that the server says are lost. */
export async function sendHeartbeat({ member, folder }: Workplace, all: JobRun[]): Promise<void> {
  const jobs = all.filter(({ activity }) => activity !== "").slice(0, workLimits.jobsInHeartbeat);
  if (jobs.length === 0) return;
  const lists = { active: [] as string[], quiet: [] as string[], waiting: [] as string[] };
  for (const { id, context } of jobs) {
    if (!context) lists.waiting.push(id);
    else lists[((await context.hasShownLife?.()) ?? true) ? "active" : "quiet"].push(id);
  }
  const { lost } = await member.client.work.heartbeat({ runner: folder.runner, ...lists });
  // A job that only waits finds out when it tries to claim.
  for (const job of jobs) if (lost.includes(job.id) && !lists.waiting.includes(job.id)) job.stop();
}
