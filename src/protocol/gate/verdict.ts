import type { RosterFault } from "../identity/roster-faults.ts";
import type { StageName } from "../model/stages.ts";
import type { Turn } from "../model/turn.ts";
import type { Actor, Files, Instant, Thread } from "../model/values.ts";

/** Why a gate fails. Each is mended by changing the pull request or by an act that its text names. */
export type Reason =
  /** Differs from what `stage` of this pull request's own task locked. */
  | { code: "locked-file-changed"; path: string; stage: StageName }
  /** Reserved or locked by another task. */
  | { code: "held-by-task"; path: string; holder: number; hold: "reserved" | "locked" }
  | { code: "outside-outputs"; path: string }
  /** The roster or the ledger. With no task, the controller's or a maintainer's approval lifts it. */
  | { code: "protected-file"; path: string }
  | { code: "secret-in-commit"; commit: string }
  /** `proposed`: the fault is in this pull request's new text, not on the default branch. */
  | { code: "roster-broken"; fault: RosterFault; proposed: boolean }
  | { code: "facts-unreadable" }
  /** The pull request is in a content repository that has left the workspace. */
  | { code: "unlinked-repository" }
  /** A worker's or verifier's pull request that has joined no task. `named` is a task it names but may not join. */
  | { code: "no-task"; named?: number }
  | { code: "outsider" }
  | { code: "superseded"; task: number; by?: number }
  /** It is stacked on the branch of the task's own pull request, `onto`, and is to be merged into that. */
  | { code: "stacked"; task: number; onto: number }
  /** One of `requireChecks` was green when D was signed, and is not now. */
  | { code: "check-not-green"; check: string; state: UnmetCheck["state"] }
  | { code: "task-cancelled"; task: number };

/** A name in `requireChecks` that is not green, and why. */
export interface UnmetCheck {
  check: string;
  /** `untrusted`: its only success is a status from an agent's account. `forbidden`: the App may not read statuses. */
  state: "missing" | "pending" | "failed" | "skipped" | "untrusted" | "forbidden";
}

export interface Verdict {
  conclusion: "success" | "in_progress" | "failure";
  pull: Thread;
  head: string;
  reasons: Reason[];
  task?: number;
  stage?: StageName;
  next?: Turn;
  signatures: (Actor & { stage: StageName; commit: string; at: Instant })[];
  locks: { stage: StageName; patterns: string[] }[];
  /** The change that D signed, once the task is done. */
  signedFiles?: Files;
  /** The required checks that D's signature is waiting for. */
  unmetChecks?: UnmetCheck[];
  /** Who lifted the rules for a pull request with no task. */
  approvedBy?: Actor;
}

const severity = ["success", "in_progress", "failure"];

/** A check belongs to a commit, so pull requests that share one share the worst of their verdicts. */
export function worstOf(verdicts: Verdict[]): Verdict | undefined {
  return verdicts.toSorted(
    (a, b) => severity.indexOf(b.conclusion) - severity.indexOf(a.conclusion) || a.pull.number - b.pull.number,
  )[0];
}
