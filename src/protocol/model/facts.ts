import type { Measure } from "../gate/expectations.ts";
import type { CoordinationReading } from "../plans/coordination-file.ts";
import type { Change, PullSnapshot } from "./pull.ts";
import type { Account, Files, Instant, Thread } from "./values.ts";

/** Every file of a commit: path to blob. */
export type Tree = ReadonlyMap<string, string>;

/** The most text that is measured for one stage. */
export const maxMeasuredBytes = 20 * 1024 * 1024;
/** The most files that are read for one stage. Each costs a call, out of the 5,000 that GitHub allows in an hour. */
export const maxMeasuredFiles = 2000;

/** Why a file is not text. */
export type NotText = "encoding" | "lfs-pointer" | "link" | "submodule";

export interface MeasureOptions {
  tokens: boolean;
  forbid: string[];
  /** Give up at once if more files than this would have to be fetched. */
  maxReads?: number;
}

/** Totals over the files that are text, and the rest by path. */
export type Measured = { measure: Measure; skipped: { path: string; cause: NotText }[] } | "too-large";

/** The latest word of one source on a check's name. */
export interface CheckReport {
  name: string;
  state: "success" | "pending" | "failed" | "skipped";
  title?: string;
  url?: string;
  /** The App that made a check run. */
  app?: number;
  /** Set for a commit status. A later status has a higher id. */
  status?: { id: number; by?: Account; at?: Instant };
}

/** One update of a branch, from GitHub's activity list. */
export interface BranchUpdate {
  /** The commit that the branch then pointed to. */
  commit: string;
  at: Instant;
  by?: Account;
}

export interface Haste {
  /** Take GitHub's first answer that something is missing, rather than wait to see whether it is only new. */
  atOnce?: boolean;
}

/** What is known of the time that an agent has had. */
export interface Clock {
  /** When the task's latest call was posted, or `untold` while it has yet to be. */
  toldAt?: Instant | "untold";
  /** The owner's last comment, review or push on this task. */
  activeAt?: Instant;
  /** Its last sign of life anywhere: an API call, or a push that belongs to no task. */
  aliveAt?: Instant;
  /** When a runner last said that the task's job was running, or waiting for a free place, or when a late refusal was posted. */
  heldAt?: Instant;
  /** When the bot itself was not running, or was held up by a rate limit. They may overlap. */
  outages: Period[];
}

export interface Period {
  from: Instant;
  to: Instant;
}

/**
 * What the rules may ask about the world. They ask only for what the request at hand needs, and never write.
 * An answer of undefined means that the thing is not there or can't be read whole.
 */
export interface Facts {
  /** By the bot's own clock. */
  now: Instant;
  pull(pull: Thread): Promise<PullSnapshot | undefined>;
  /** What merging `head` would bring into the branch `base`, or into `baseCommit` if that is given. */
  change(repo: number, span: { base: string; baseCommit?: string; head: string }, options?: Haste): Promise<Change>;
  /** Says that an answer looks stale. For some seconds this ends the decision, which is then made again. */
  doubt(answer: string): void;
  tree(repo: number, commit: string): Promise<Tree | undefined>;
  /** With no `branch`, of the default branch. */
  tip(repo: number, branch?: string): Promise<string | undefined>;
  defaultBranch(repo: number): Promise<string>;
  measure(repo: number, files: Files, options: MeasureOptions): Promise<Measured | undefined>;
  sha256(repo: number, blob: string): Promise<string | undefined>;
  /** The dispatches in a blob of the hub's COORDINATION.md. */
  coordination(blob: string): Promise<CoordinationReading>;
  checkRuns(repo: number, commit: string): Promise<CheckReport[] | undefined>;
  /** Undefined if the App may not read them. */
  statuses(repo: number, commit: string): Promise<CheckReport[] | undefined>;
  /** Newest first: every push to a branch or, with none named, the repository's latest pushes. */
  pushes(repo: number, branch?: string): Promise<BranchUpdate[] | undefined>;
  isMaintainer(repo: number, account: Account): Promise<boolean>;
  hasToken(agent: string): Promise<boolean>;
  clock(task: number, owner: { id: string; login?: string }): Promise<Clock>;
}
