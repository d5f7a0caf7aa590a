import type { Instant } from "../model/values.ts";
import type { PathFault } from "./outputs.ts";

/** Why a request that only a runner can make was refused. */
export type WorkRefusal =
  | { code: "not-a-work-token" | "job-over" | "job-taken" | "not-the-owner" | "not-at-work" | "not-your-turn" }
  | { code: PathFault | "path-clash" | "secret-in-delivery" | "unresolved-conflict"; paths: string[] }
  | { code: "agent-paused"; until: Instant }
  | { code: "stale-parent"; head: string }
  | { code: "not-on-base" | "no-base"; base: string }
  | { code: "foreign-branch"; branch: string }
  | { code: "delivery-too-large"; what: "files" | "binaryFiles" | "bytes"; limit: number }
  | { code: "github-refused"; detail: string };
