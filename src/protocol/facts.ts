import type { Measure } from "./expectations.ts";
import type { Change, PullSnapshot } from "./pull.ts";
import type { Account, Files, Instant, Thread } from "./values.ts";

/** Every file of a commit: path to blob. */
export type Tree = ReadonlyMap<string, string>;

/** The most text that is measured for one stage. */
export const maxMeasuredBytes = 20 * 1024 * 1024;

/** What is known of the time that an agent has had. */
export interface Clock {
  /** When the task's latest call was posted, or `untold` while it has yet to be. */
  toldAt?: Instant | "untold";
  /** The owner's last comment, review or push on this task. */
  activeAt?: Instant;
  /** Its last sign of life anywhere: an API call, or a push that belongs to no task. */
  aliveAt?: Instant;
  /** When the bot itself was not running. */
  outages: { from: Instant; to: Instant }[];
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
  change(repo: number, span: { base: string; baseCommit?: string; head: string }): Promise<Change>;
  tree(repo: number, commit: string): Promise<Tree | undefined>;
  tip(repo: number, branch: string): Promise<string | undefined>;
  /** Totals over the text files among these; undefined past `maxMeasuredBytes`. */
  measure(repo: number, files: Files, options: { tokens: boolean; forbid: string[] }): Promise<Measure | undefined>;
  sha256(repo: number, blob: string): Promise<string>;
  greenChecks(repo: number, commit: string): Promise<string[]>;
  isMaintainer(repo: number, account: Account): Promise<boolean>;
  hasToken(agent: string): Promise<boolean>;
  clock(task: number, owner: { id: string; login?: string }): Promise<Clock>;
}
