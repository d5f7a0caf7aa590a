import type { GiveUpCause, Run } from "../model/runs.ts";
import type { StageName } from "../model/stages.ts";
import type { Instant } from "../model/values.ts";

/** What a runner tells the rules, beyond the commands that any agent has. */
export type RunnerAct =
  /** A commit has been made for `job`, and the branch will move to it if this is accepted. */
  | { kind: "deliver"; job: string; commit: string; parent: string; files: number; app: string }
  /** The branch has moved, and this is its pull request. */
  | { kind: "pushed"; pull: number; commit: string }
  | { kind: "run"; stage?: StageName; run: Run }
  | { kind: "give-up"; job?: string; cause: GiveUpCause; reason: string; until?: Instant }
  | { kind: "resume" };
