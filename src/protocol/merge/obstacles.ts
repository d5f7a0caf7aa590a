import { z } from "zod";

export const mergeMethods = ["merge", "squash", "rebase"] as const;
export type MergeMethod = (typeof mergeMethods)[number];

/** Why the bot does not merge a done task. */
export const obstacleSchema = z.discriminatedUnion("code", [
  /** The pull request's own verdict is no pass. */
  z.object({ code: z.literal("gate") }),
  z.object({ code: z.literal("draft") }),
  z.object({
    code: z.literal("check"),
    check: z.string(),
    state: z.enum(["missing", "pending", "failed", "skipped", "untrusted", "forbidden"]),
  }),
  /** The work rests on that of a task which was done, and whose pass no longer stands on that content. */
  z.object({ code: z.literal("source-withdrawn"), task: z.number() }),
  z.object({ code: z.literal("approvals"), required: z.number(), given: z.number() }),
  z.object({ code: z.literal("changes-requested"), by: z.string() }),
  /** The rules want the branch to be up to date with its base. */
  z.object({ code: z.literal("behind") }),
  z.object({ code: z.literal("method"), method: z.enum(mergeMethods) }),
  /** A rule of the branch, by GitHub's name for it, that the bot has no way to judge. */
  z.object({ code: z.literal("unjudged-rule"), rule: z.string() }),
  /** GitHub calls the pull request blocked, by a rule that the App may not read. */
  z.object({ code: z.literal("blocked") }),
  z.object({ code: z.literal("unknown"), what: z.enum(["mergeability", "rules", "checks", "threads", "branch"]) }),
  z.object({ code: z.literal("refused"), message: z.string() }),
]);
export type Obstacle = z.infer<typeof obstacleSchema>;
