import type { SessionRefusal } from "../bifrost/outcomes.ts";
import type { CommandName } from "../commands/table.ts";
import type { Shortfall } from "../gate/expectations.ts";
import type { Reason, UnmetCheck } from "../gate/verdict.ts";
import type { RosterFault } from "../identity/roster-faults.ts";
import type { Problem } from "./problems.ts";
import type { StageName } from "./stages.ts";

/** Why a request changed nothing. The codes are stable: programs match on them. */
export type Refusal =
  // The comment or the workspace
  /** Shown under the first problem's own code. */
  | { code: "unreadable"; problems: Problem[] }
  /** Somebody else edited the comment, or its author's edit added `command`, which only a new comment can give. */
  | { code: "edited-comment"; command?: string }
  /** A maintainer dispatched in a repository with no roster. */
  | { code: "no-roster" }
  | { code: "roster-broken"; fault: RosterFault }
  /** The hub holds a ledger that the database lacks. The request is kept until `paidan restore` has run. */
  | { code: "needs-restore" }
  // Who is speaking
  | { code: "not-on-roster"; login: string }
  | { code: "unknown-agent"; agent: string }
  /** `as` named an agent that doesn't write from this login or token. */
  | { code: "not-your-agent"; agent: string }
  /** The login is shared and the speaker can't be inferred: repeat `command` with `as` and one of these. */
  | { code: "say-who"; command: string; candidates: string[] }
  /** The agent has an API token, so nobody may speak for it from a shared login. */
  | { code: "token-required"; agent: string; act: CommandName }
  /** `sharedAccounts: refuse`. */
  | { code: "asserted-refused"; agent: string }
  /** `allowed` lists the agents that may. */
  | { code: "not-allowed"; act: CommandName; agent: string; allowed: string[] }
  /** The speaker owned the stage and was replaced. */
  | { code: "replaced"; agent: string; owner: string }
  // The task
  | { code: "no-task" }
  | { code: "task-over"; phase: "merged" | "cancelled" }
  /** The current stage has no dispatch, or waits on its inputs. */
  | { code: "not-started"; stage: StageName }
  | { code: "wrong-stage"; named: StageName; current: StageName }
  /** GitHub stamped the act before the attempt began. */
  | { code: "stale-act"; stage: StageName }
  | { code: "not-acknowledged"; stage: StageName; owner: string }
  // Dispatches
  /** Dispatches go on a hub issue, or on a pull request that is in the hub or has a task. */
  | { code: "dispatch-outside-hub" }
  /** A to C all have a dispatch and D takes none: name the stage to replace. */
  | { code: "no-free-stage" }
  | { code: "stage-locked"; stage: StageName }
  | { code: "duplicate-stage"; stage: StageName }
  | { code: "outputs-required"; stage: StageName }
  | { code: "bad-path"; path: string }
  | { code: "protected-path"; path: string }
  /** Not a content repository of this hub: both sides must name each other. */
  | { code: "unknown-repository"; repository: string }
  | { code: "one-repository"; repositories: string[] }
  | { code: "outside-review-area"; agent: string; path: string; area: string[] }
  | { code: "auditor-wrote"; agent: string }
  | { code: "self-sign"; agent: string }
  | { code: "unknown-flow"; flow: string; flows: string[] }
  /** A flow is chosen by a task's first dispatch, which must be of A and stand alone. `flow` is the task's own. */
  | { code: "flow-misplaced"; flow?: string }
  | { code: "stage-skipped"; stage: StageName; flow: string }
  /** `派单: auto` needs a flow, or none of those that it lists may own the stage. */
  | { code: "no-owner"; stage: StageName; candidates: string[] }
  /** The work would reach D with no signature but that of its writer. */
  | { code: "sole-signer"; agent: string }
  | { code: "overlap"; path: string; holder: number; holderAgent?: string }
  /** 依赖 names something that is no task, or a task that will never be merged. */
  | { code: "unknown-dependency"; dependency: string; cancelled?: true }
  /** A task of a plan, which has no issue yet, holds the path. */
  | { code: "reserved-by-plan"; path: string; plan: string; heading: string }
  | { code: "wait-cycle"; tasks: number[] }
  // Handing in, signing and locking
  | { code: "no-pull-request" }
  | { code: "output-missing"; outputs: string[] }
  /** The change breaks one of the gate's rules. */
  | { code: "gate-broken"; reasons: Reason[] }
  | { code: "expectation-unmet"; shortfalls: Shortfall[] }
  /** An output is named as text but can't be read as text, and 期望 or `forbid` needs it. */
  | { code: "unreadable-output"; path: string; cause: "encoding" | "lfs-pointer" | "link" | "submodule" }
  /** The stage's text is too big to be measured. */
  | { code: "too-large"; limitBytes: number; limitFiles?: number }
  /** Look at `head`, then name it: `/sign <head>`. */
  | { code: "signer-pushed"; agent: string; unknown?: true }
  | { code: "content-changed"; stage: StageName; head: string }
  /** Found while catching up, and the content was not recorded before it: `/sign <head>`. */
  | { code: "name-commit"; stage: StageName; head: string }
  | { code: "unknown-commit"; commit: string; head: string }
  /** A bare `/sign` from C's signer may be a repeat, so D needs `/sign D` or a review. */
  | { code: "name-stage" }
  | { code: "draft-pull-request" }
  | { code: "checks-not-green"; checks: string[]; unmet: UnmetCheck[] }
  /** A stage block disagrees with the dispatch or the content. */
  | { code: "block-mismatch"; field: string; expected: string }
  /** The present content has been neither handed in nor signed, so it can't be locked. */
  | { code: "not-signed"; stage: StageName }
  // Going back
  | { code: "reason-required" }
  | { code: "cannot-reject-forward"; to: StageName; current: StageName }
  | { code: "nothing-locked" }
  /** No objection stands or, if `repeated`, only another agent's, and this may be a copy of the last `/withdraw`. */
  | { code: "no-objection"; repeated?: true }
  | SessionRefusal;

export type RefusalCode = Refusal["code"];

/** Undefined when the request was accepted. */
export type Ruling = Refusal | undefined;

/** The code that people and programs see. */
export function codeOf(refusal: Refusal): string {
  return refusal.code === "unreadable" ? (refusal.problems[0]?.code ?? refusal.code) : refusal.code;
}
