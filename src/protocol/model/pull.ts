import type { Verdict } from "../gate/verdict.ts";
import type { RosterFault } from "../identity/roster-faults.ts";
import type { GrantEvent } from "./events.ts";
import type { Account, Attestation, DiffSize, Files, Instant, Thread } from "./values.ts";

/** A line of a pull request's body that may name its task. */
export interface TaskReference {
  repo?: string;
  number: number;
  form: "task" | "closing";
}

/** A pull request as GitHub reported it at one moment. */
export interface PullSnapshot extends Thread {
  author: Account;
  state: "open" | "closed" | "merged";
  draft: boolean;
  head: string;
  /** A digest of the head branch's name. */
  branch: string;
  /** The head branch's name, redacted. */
  headRef?: string;
  /** The head branch is in another repository. */
  fork?: true;
  base: string;
  /** A digest of the base branch's name, to compare with another pull request's `branch`. */
  baseBranch?: string;
  baseCommit: string;
  references: TaskReference[];
  updatedAt: Instant;
  /** Where the head is newer than the rest: the latest that GitHub can have received it. */
  pushedBy?: Instant;
  merge?: { commit: string; at: Instant; by?: Account };
}

/** What merging a head would bring in. */
export interface Change {
  /** False if it could not be read whole, which never gives a pass. */
  whole: boolean;
  /** A rename is here under both paths. */
  files: Files;
  commits: string[];
  /** The commit of the base branch that the head was last compared with. */
  against?: string;
  /** Absent past the 300 files that a comparison lists. */
  size?: DiffSize;
  /** The accounts that GitHub takes for the commits' authors. */
  authors?: Account[];
  /** Commits whose message holds a secret. */
  leaks: string[];
  /** Present if the change touches the roster: what is wrong with the new text, or null if nothing is. */
  rosterFault?: RosterFault | null;
}

/** What the bot has seen of a pull request. It can be read from GitHub again, so it is not in the ledger. */
export interface Pull extends PullSnapshot {
  change: Change;
  /** Recent heads, oldest first: the latest that GitHub can have received each, and when the bot learnt of it. */
  heads: { commit: string; base: string; pushedBy: Instant; seenAt: Instant; pusher?: Account }[];
  /** Somebody other than its author has pushed to it. */
  pushedByOthers: boolean;
  /** The tasks that its body names. */
  names: number[];
  verdict?: Verdict;
  /** When a required check took the pass from the present head. */
  passWithdrawnAt?: Instant;
  /** When the controller last objected to it while it had no task. An approval must be later. */
  objectedAt?: Instant;
}

/** What the controller or a maintainer has allowed one pull request. */
export interface Grants {
  approval?: Attestation;
  released: { holder: number; path: string }[];
}

export function evolveGrants(grants: Grants = { released: [] }, event: GrantEvent): Grants {
  switch (event.type) {
    case "PullApproved":
      return { ...grants, approval: event.mark };
    case "ApprovalWithdrawn":
      return { ...grants, approval: undefined };
    case "ForceUnlock":
      return "paths" in event.what ? { ...grants, released: [...grants.released, ...event.what.paths] } : grants;
  }
}

/** A merge queue's trial commit, which passes only if all the pull requests in it do. */
export interface MergeGroup {
  repo: number;
  head: string;
  members: number[];
  /** Every change in it was traced to a member. */
  whole: boolean;
}

/** How far a default branch has been checked for direct pushes, and what merges have brought to it since. */
export interface Branch {
  tip?: string;
  landed: { commit: string; files: Files }[];
}
