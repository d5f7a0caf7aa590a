import type { Verified } from "../ledger/verify.ts";
import { finalStage, stageNames } from "../protocol/model/stages.ts";
import type { Task } from "../protocol/model/task.ts";
import { isoTime } from "../text/markdown.ts";
import type { Repository } from "./repository.ts";
import type { Judgement, Pull } from "./verdicts.ts";

export interface MergedTask {
  task: Task;
  at: number;
}

/** Merged tasks only, the latest first. One that is merely done may have been rejected in a tail that was cut off. */
export async function mergedTasks({ entries, state }: Verified, repo: Repository): Promise<MergedTask[]> {
  const { id } = await repo.get<{ id: number }>("");
  const merged: MergedTask[] = [];
  for (const { event } of entries.toReversed()) {
    const task = event.type === "Merged" ? await state.get("task", event.task) : undefined;
    if (task?.repo === id) merged.push({ task, at: event.at });
  }
  return merged;
}

/** GitHub deletes old check runs. The App records a task as merged only if it had passed it, so the ledger stands in. */
export async function recordedPass(
  ledger: Verified,
  repo: Repository,
  head: string,
  pull?: number,
): Promise<Judgement | undefined> {
  const isAsked = ({ task }: MergedTask): boolean =>
    pull === undefined ? task.stages[finalStage].attempt?.lock?.commit === head : task.pull === pull;
  const { task } = (await mergedTasks(ledger, repo)).find(isAsked) ?? {};
  // A run that is repeated from an old event names a head that was never merged.
  if (task?.pull === undefined || (await repo.get<Pull>(`/pulls/${task.pull}`)).head.sha !== head) return undefined;
  const attempts = stageNames.map((stage) => ({ stage, ...task.stages[stage].attempt }));
  const signatures = attempts.flatMap(({ stage, signature: it }) =>
    it ? { ...it.by, stage, commit: it.commit, at: isoTime(it.at) } : [],
  );
  return {
    title: "The ledger records its merge.",
    verdict: {
      version: 1,
      conclusion: "success",
      hub: ledger.hub?.name ?? repo.name,
      repository: repo.name,
      pull: task.pull,
      head,
      task: task.number,
      stage: task.current,
      next: null,
      signatures,
      locks: attempts.flatMap(({ stage, lock }) => (lock ? { stage, patterns: lock.patterns } : [])),
      reasons: [],
      signedFiles: null,
      approvedBy: null,
      truncated: true,
    },
  };
}
