import type { Verdict } from "../gate/verdict.ts";
import type { Account } from "../model/values.ts";
import type { NotedDispatch } from "./events.ts";
import type { PlanProblem, WrittenDispatch } from "./plan.ts";

/** The title of the plan that all the tasks from COORDINATION.md belong to. */
export const coordinationTitle = "COORDINATION.md";

/** A dispatch outside the bot's markers. */
export interface StandingDispatch extends Pick<NotedDispatch, "id" | "traits" | "wording"> {
  line: number;
  /** Undefined if it can't be read, which `problems` then says. */
  written?: WrittenDispatch;
  problems: PlanProblem[];
  /** The title and the text of the task that it would open. */
  heading: string;
  body: string;
  /** The id of the first dispatch of the task, where it reads as a later stage of the one above. */
  follows?: string;
  /** It stands under one of the headings that the bot gives its records. */
  looksRecorded?: true;
}

/** COORDINATION.md as one commit holds it. Templates are left out. */
export type CoordinationReading = { dispatches: StandingDispatch[]; idsInMarkers: string[] } | { problem: PlanProblem };

/** How a dispatch came to stand where it does. */
export type Origin =
  /** Everybody who pushed it, or pushed to the branch that brought it. */
  | { pushers: Account[] }
  /** It stood between the bot's markers before. */
  | "markers"
  /** GitHub does not show it. */
  | "unknown";

/** What merging a pull request would do about the dispatches that it adds to COORDINATION.md. */
export interface MergePreview {
  /** The titles of the tasks that would be opened or dispatched. */
  starts: string[];
  problems: PlanProblem[];
}

/** The preview is stored and shown with the verdict, but has no bearing on it. */
export type PreviewedVerdict = Verdict & { preview?: MergePreview };
