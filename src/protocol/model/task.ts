import type { Obstacle } from "../merge/obstacles.ts";
import { contains } from "./paths.ts";
import type { RunnerRecord } from "./runner-events.ts";
import { finalStage, firstStage, type StageName, stageIndex, stageNames } from "./stages.ts";
import type {
  Actor,
  Attestation,
  attemptReasons,
  DiffSize,
  Dispatch,
  GivenInput,
  HotFix,
  InputChange,
  InputPath,
  Instant,
  RedCheck,
  Source,
  StallCause,
  TaskFlow,
  Thread,
  VoidReason,
  Wait,
} from "./values.ts";

export interface Attempt {
  /** Counts up across the whole task. */
  number: number;
  owner: string;
  reason: (typeof attemptReasons)[number];
  /** When the act that began it was stamped. Earlier acts don't count for it. */
  since: Instant;
  startHead?: string;
  /** Owners already replaced for silence under this dispatch. */
  replaced: string[];
  acknowledgedAt?: Instant;
  /** The comment that held the `/ack`. */
  acknowledgedIn?: number;
  handIn?: Attestation;
  signature?: Attestation;
  lock?: Attestation & { patterns: string[] };
  /** Set while a signature that was given no longer stands. */
  voided?: { why: VoidReason; at: Instant };
  reminders: Instant[];
  /** Where the checks of the stage's 期望 stand, once it is handed in. */
  checks?: { commit: string; at: Instant; passed: boolean };
}

/** A stage's place in the queues of the agents that may own it. */
export interface Queued {
  agents: string[];
  at: Instant;
  /** It has been started before, and so goes first. */
  rework: boolean;
  /** The attempt that a backup is to take over. */
  takeover?: Pick<Attempt, "owner" | "replaced" | "startHead">;
}

export interface Stage {
  /** D never has one. */
  dispatch?: Dispatch;
  dispatchedAt?: Instant;
  /** The number of the dispatch's latest attempt, even if that is void. */
  latestAttempt?: number;
  /** The dispatch's agent, or the backup that took over. Set once the dispatch has started. */
  owner?: string;
  /** Owners that a new dispatch or a backup has replaced. */
  formerOwners?: string[];
  waits: Wait[];
  sources: Source[];
  /** Inputs that named a file which did not exist when the dispatch started. */
  missing?: InputPath[];
  queued?: Queued;
  attempt?: Attempt;
}

export interface Objection {
  by: Actor;
  why: string;
  text: string;
  at: Instant;
  /** When, and in which comment, it was last made. Only a later act can end it. */
  latest: { at: Instant; comment?: number };
  /** Its author has had `timeouts.sign` to answer, so the turn is the controller's. */
  overdue?: true;
}

export interface Task extends RunnerRecord {
  number: number;
  title: string;
  phase: "pending" | "open" | "done" | "merged" | "cancelled";
  openedAt: Instant;
  /** The repository that it writes to. */
  repo?: number;
  current: StageName;
  flow?: TaskFlow;
  stages: Record<StageName, Stage>;
  attempts: number;
  pull?: number;
  formerPulls: number[];
  stalls: StallCause[];
  /** The outputs of every dispatch that has ever started. */
  scope: string[];
  /** Stages with `输出: commit` that have started and are not locked. */
  unbounded: StageName[];
  /** Everyone who has been named as an owner or signer. */
  agents: string[];
  /** Everyone who has owned A or B, and so may not audit. */
  writers: string[];
  /** Paths that now answer to later tasks, and the stages that gave them up. */
  ceded: { to: number; pattern: string; stages: StageName[] }[];
  /** The latest rejection or force-unlock, until the stage that it was made at is complete again. */
  setback?: {
    kind: "rejected" | "unlocked";
    stage: StageName;
    to: StageName;
    by: Actor;
    reason: string;
    at: Instant;
    /** The base branch, if it was a conflict with it that sent the work back. */
    conflictWith?: string;
  };
  /** The checks that sent the current stage back, until it is handed in again. */
  redChecks?: RedCheck[];
  /** Those that stand, oldest first, and one at most from each agent. */
  objections?: Objection[];
  /** The latest `/withdraw` that ended one. */
  withdrawal?: { agent: string; at: Instant };
  /** When an objection, a stall or D's wait last ended. No agent's clock ran before that. */
  resumedAt?: Instant;
  /** What it was given to read, as far as it has been told of changes. */
  inputs?: GivenInput[];
  /** Inputs that have changed since, until the controller has signed in that knowledge. */
  stale?: { at: Instant; changes: InputChange[] };
  /** Oldest first. */
  hotFixes?: HotFix[];
  lessons: { by: Actor; text: string; at: Instant }[];
  /** The count of 字 in the signed change, once done. */
  characters?: number;
  /** The size of the signed change, once done, if it is code. */
  size?: DiffSize;
  /** Why the bot has not merged it, once the controller has had to be told. */
  mergeObstacles?: Obstacle[];
  merge?: { commit: string; base: string; released: boolean };
  cancelledAt?: Instant;
}

export type TaskStatus = "pending" | "in_progress" | "stalled" | "done" | "cancelled";

export function statusOf(task: Task): TaskStatus {
  if (task.phase === "cancelled" || task.phase === "pending") return task.phase;
  if (task.stalls.length > 0) return "stalled";
  return task.phase === "open" ? "in_progress" : "done";
}

/** Its work is signed off, whether or not it has merged. */
export function isFinished(task: Task): boolean {
  return task.phase === "done" || task.phase === "merged";
}

/** Nothing more can happen to it. */
export function isOver(task: Task): boolean {
  return task.phase === "merged" || task.phase === "cancelled";
}

/** No stage of it may complete, no pass of it may stand, and no other task may start from it. */
export function isInDoubt(task: Task): boolean {
  const awaitsInput = task.stages[finalStage].waits.length > 0;
  return Boolean(task.objections?.length) || task.stalls.includes("source-cancelled") || awaitsInput;
}

/** The inputs that did not exist when their stages started, while D may still wait for them. */
export function missingInputsOf(task: Task): InputPath[] {
  return task.phase === "open" ? Object.values(task.stages).flatMap(({ missing = [] }) => missing) : [];
}

/** The inputs that its stages took from other tasks. */
export function sourcesOf(task: Task): Source[] {
  return Object.values(task.stages).flatMap(({ sources }) => sources);
}

/** Whether an earlier stage writes this input, which is then the task's own work. */
export function isOwnWork(task: Task, stage: StageName, { repo, pattern }: InputPath): boolean {
  const written = stageNames.slice(0, stageIndex(stage)).flatMap((each) => task.stages[each].dispatch?.outputs ?? []);
  return repo === task.repo && written.some((output) => contains(output, pattern));
}

/** Cancelled before its first dispatch, so that it may be opened again. */
export function neverRan(task: Task): boolean {
  return task.phase === "cancelled" && task.repo === undefined;
}

export function currentAttempt(task: Task): Attempt | undefined {
  return task.stages[task.current].attempt;
}

export function ownerOf(task: Task, stage: StageName): string | undefined {
  const { owner, dispatch } = task.stages[stage];
  return owner ?? (dispatch?.candidates ? undefined : dispatch?.owner);
}

export function isSkipped(task: Task, stage: StageName): boolean {
  return task.flow?.skipped.includes(stage) ?? false;
}

/** The task's stages in order, without those that its flow leaves out. */
export function stagesOf(task: Task): StageName[] {
  return stageNames.filter((stage) => !isSkipped(task, stage));
}

export function previousStage(task: Task, stage: StageName): StageName | undefined {
  return stagesOf(task).findLast((each) => stageIndex(each) < stageIndex(stage));
}

export function nextStage(task: Task, stage: StageName): StageName | undefined {
  return stagesOf(task).find((each) => stageIndex(each) > stageIndex(stage));
}

/** Where work goes back to when something is wrong with the whole change. */
export function lastStageWithOutputs(task: Task): StageName {
  const hasOutputs = ({ dispatch }: Stage): boolean => Boolean(dispatch?.anyPath || dispatch?.outputs.length);
  return stageNames.findLast((stage) => hasOutputs(task.stages[stage])) ?? firstStage;
}

/** The agent that has the current stage in hand, which counts against its capacity. */
export function inHandOf(task: Task): string | undefined {
  const attempt = currentAttempt(task);
  const isAtWork = task.phase === "open" && task.stalls.length === 0 && task.stages[task.current].dispatch;
  return isAtWork && !attempt?.handIn && !attempt?.signature && !attempt?.voided ? attempt?.owner : undefined;
}

/** A stalled task holds up no queue, and keeps its place for when it goes on. */
export function queuedOf(task: Task): Queued | undefined {
  return task.phase === "open" && task.stalls.length === 0 ? task.stages[task.current].queued : undefined;
}

/** The checks that the current stage's hand-in needs before it is signed. */
export function checksOfHandIn(task: Task): string[] {
  const { dispatch, attempt } = task.stages[task.current];
  const isUnsigned = task.phase === "open" && (attempt?.handIn || attempt?.voided) && !attempt.signature;
  return (isUnsigned && dispatch?.checks) || [];
}

/** The checks that any of its stages' 期望 names. */
export function checksOfTask(task: Task): string[] {
  return [...new Set(Object.values(task.stages).flatMap(({ dispatch }) => dispatch?.checks ?? []))];
}

export function awaitsChecks(task: Task): boolean {
  return checksOfHandIn(task).length > 0 && !currentAttempt(task)?.checks?.passed;
}

/** The commit and the whole change that D signed. */
export function finalSignature(task: Task): Attestation | undefined {
  return isFinished(task) ? task.stages[finalStage].attempt?.signature : undefined;
}

export function pullOf(task: Task): Thread | undefined {
  return task.repo === undefined || task.pull === undefined ? undefined : { repo: task.repo, number: task.pull };
}
