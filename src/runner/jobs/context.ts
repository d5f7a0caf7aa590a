import type { InboxItem } from "../../api/outputs.ts";
import { type PathFault, pathChecker } from "../../api/paths.ts";
import type { Job } from "../../api/work.ts";
import type { PaidanClient } from "../../client/client.ts";
import type { Adapter } from "../adapters/adapter.ts";
import type { Checkouts } from "../git/checkouts.ts";
import type { Remote } from "../git/mirror.ts";
import type { Secrets } from "../secrets.ts";
import type { Limits } from "../team/limits.ts";
import type { Progress } from "./progress.ts";

/** One agent of the team, ready to work. */
export interface Member {
  agent: string;
  hub: string;
  client: PaidanClient;
  adapter: Adapter;
  limits: Limits;
  persona?: string;
  secrets: Secrets;
}

/** What the runner gives one job. */
export interface JobContext {
  id: string;
  member: Member;
  /** The name under which the job is claimed. */
  runner: string;
  /** The runner's folder, and this job's own inside it. */
  root: string;
  folder: string;
  progress: Progress;
  /** Aborted once the job is no longer this runner's, or the runner stops. */
  signal: AbortSignal;
  repository(name: string, url: string): { checkouts: Checkouts; remote: Remote };
  /** Asks the server once, and throws if the job is over or another runner has it. */
  confirmClaim(): Promise<void>;
  /** Lets the agent's other jobs run meanwhile, or two agents who asked each other would wait for ever. */
  withoutPlace<Result>(wait: () => Promise<Result>): Promise<Result>;
  /** While set, it decides whether a heartbeat calls the job alive. */
  hasShownLife?: () => Promise<boolean>;
  /** Whether the server has accepted the job's `/ack`. */
  isAcknowledged?: boolean;
  /** What the job is doing, for the agent's live line. */
  show(activity: string): void;
  /** What has happened, for a line of its own. */
  note(event: string): void;
}

export type TaskItem = Extract<InboxItem, { kind: "task" }>;
export type DiscussionItem = Extract<InboxItem, { kind: "discussion" }>;
export type TaskJob = Job & { item: TaskItem; checkout: NonNullable<Job["checkout"]> };
export type DiscussionJob = Job & { item: DiscussionItem };

export function isTaskJob(job: Job): job is TaskJob {
  return job.item.kind === "task" && job.checkout !== undefined;
}

export function isDiscussionJob(job: Job): job is DiscussionJob {
  return job.item.kind === "discussion";
}

/** An audit with an output is written like other work, but it also judges. */
export function isWrittenAudit({ kind, item }: Job): boolean {
  return kind === "write" && item.kind === "task" && item.stage === "C-audit";
}

/** Tells why the job may not deliver a path, by the server's own rule. */
export function pathFaults({ outputs, anyPath, checkout, hub }: Job): (path: string) => PathFault | undefined {
  return pathChecker({ outputs, anyPath, inHub: checkout?.repository === hub });
}

export function outputTest(job: Job): (path: string) => boolean {
  const faultOf = pathFaults(job);
  return (path) => faultOf(path) === undefined;
}

/** Such as `#3 A-draft`, or a session's id. */
export function titleOf(item: InboxItem): string {
  return item.kind === "task" ? `#${item.task} ${item.stage}` : item.session;
}
