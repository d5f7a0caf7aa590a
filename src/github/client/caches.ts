import { LRUCache } from "lru-cache";

export interface TreeItem {
  mode: string;
  sha: string;
}

export interface Enforcement {
  enforced?: boolean;
  at: number;
  /** How often in a row GitHub has refused to list the branch's rules, and when it last did. */
  refusals: number;
  refusedAt: number;
}

/** What a sweep has read of one pull request's reviews. */
export interface ReviewLook {
  stamp: string;
  /** When a sweep first saw this stamp. */
  seenAt: number;
  readAt: number;
}

export interface WatchedPulls {
  looks: Map<number, ReviewLook>;
  /** The pull request that was last read in its turn. */
  lastInTurn: number;
}

/** What one server remembers of GitHub, for its engine and its publisher alike. Keys begin with a repository's id. */
export class Caches {
  readonly blobs = new LRUCache<string, Buffer>({
    // However small a Buffer is, it can keep 8 KB alive.
    max: 2000,
    maxSize: 12 * 1024 * 1024,
    sizeCalculation: (blob) => blob.length + 300,
  });
  /** By commit, its tree and what is at the top of that. */
  readonly roots = new LRUCache<string, { tree: string; root: Map<string, TreeItem> }>({
    maxSize: 15_000,
    sizeCalculation: ({ root }) => root.size + 5,
  });
  /** By branch, whether it requires the check. */
  readonly enforcement = new LRUCache<string, Enforcement>({ max: 5000 });
  /** By repository, until when its commits are made through REST, because GraphQL failed. */
  readonly restOnlyUntil = new LRUCache<string, number>({ max: 5000 });
  /** By workspace, the oldest task that is under way, while there are many. */
  readonly oldestTasks = new LRUCache<string, { at: number; task: number }>({ max: 1000 });
  /** By repository. Where it is missing, a sweep reads the reviews of every pull request. */
  readonly watchedPulls = new LRUCache<string, WatchedPulls>({
    maxSize: 50_000,
    sizeCalculation: ({ looks }) => looks.size + 3,
  });
  /** By repository, when it last had a whole sweep and when its next quick one is due. */
  readonly polls = new LRUCache<string, { wholeAt: number; quickAt: number }>({ max: 5000 });
  /** The things that not every GitHub offers, and that this one has been seen to. */
  readonly offered = new LRUCache<string, true>({ max: 5000 });
}
