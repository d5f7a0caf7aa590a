import type { GiveUpCause, Run } from "../model/runs.ts";
import type { StageName } from "../model/stages.ts";
import type { Instant } from "../model/values.ts";

/** What a runner tells the rules, beyond the commands that any agent has. */
export type RunnerAct =
  /** A commit for `job` will be written if this is accepted. */
  | { kind: "deliver"; job: string; parent: string; app: string }
  /** The branch is at `commit`, and this is its pull request. `written` is set if this delivery made the commit. */
  | {
      kind: "pushed";
      pull: number;
      commit: string;
      written?: { stage: StageName; parent: string; files: number; app: string };
    }
  | { kind: "run"; stage?: StageName; run: Run }
  | { kind: "give-up"; job?: string; cause: GiveUpCause; reason: string; until?: Instant }
  /** For an agent that ran out of quota in a discussion, which has no task to give up. */
  | { kind: "pause"; reason: string; until?: Instant }
  | { kind: "resume" };
