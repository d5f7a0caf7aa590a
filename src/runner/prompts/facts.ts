// What the file at `PAIDAN_JOB` holds. The prompts are made from these alone, so that the two can't disagree.

import type { DiscussionJob, TaskJob } from "../jobs/context.ts";
import type { Origin, ProgressData } from "../jobs/progress.ts";

export function taskFacts(job: TaskJob, progress: ProgressData, origin: Origin, changed: string[], persona?: string) {
  const { item, checkout } = job;
  return {
    version: 1,
    kind: job.kind,
    agent: job.agent,
    hub: job.hub,
    language: job.language,
    task: item.task,
    title: item.title,
    text: job.text,
    stage: item.stage,
    order: item.dispatch?.task ?? "",
    owner: item.dispatch?.owner,
    signer: item.dispatch?.signer,
    repository: checkout.repository,
    commit: origin.commit,
    base: checkout.base,
    baseCommit: origin.baseCommit,
    inputs: job.inputs.map(({ entry }) => entry),
    foreignFiles: origin.foreign,
    outputs: job.anyPath ? [...job.outputs, "commit"] : job.outputs,
    anyPath: job.anyPath,
    expect: item.dispatch?.expect ?? "",
    earlierOrders: job.earlierOrders ?? [],
    changed,
    conflicts: origin.merge?.conflicts ?? [],
    feedback: [...job.feedback, ...progress.feedback],
    reworks: job.reworks + progress.setbacks,
    keptFiles: progress.kept?.files.map(({ path }) => path) ?? [],
    questions: progress.questions,
    findings: job.findings,
    unchecked: item.unchecked ?? [],
    missing: item.missing ?? [],
    omitted: job.omitted,
    persona,
    policy: job.policy,
    lessons: job.lessons,
  };
}
export type TaskFacts = ReturnType<typeof taskFacts>;

export function discussionFacts(job: DiscussionJob, progress: ProgressData, mayAsk: boolean, persona?: string) {
  const { session, action, turn, lens, earlier, related, issue } = job.item;
  return {
    version: 1,
    kind: job.kind,
    agent: job.agent,
    hub: job.hub,
    language: job.language,
    session,
    issue,
    action,
    turn,
    lens,
    earlier,
    related,
    mayAsk,
    inputs: [],
    outputs: [],
    feedback: progress.feedback,
    persona,
    policy: job.policy,
  };
}
export type DiscussionFacts = ReturnType<typeof discussionFacts>;
