import { z } from "zod";
import { turnActions } from "../model/turn.ts";
import { actorSchema, filesSchema, stageSchema } from "../model/values.ts";

/** The fenced JSON that ends the check's text. What does not apply is null. */
export const publishedVerdictSchema = z.object({
  version: z.literal(1),
  /** The worst among the pull requests that share the head. */
  conclusion: z.enum(["success", "in_progress", "failure"]),
  hub: z.string(),
  repository: z.string(),
  pull: z.number(),
  /** The commit that the check is on, which may be a merge queue's. */
  head: z.string(),
  task: z.number().nullable(),
  stage: stageSchema.nullable(),
  /** A stage that awaits its acknowledgement is reported as `work`. */
  next: z.object({ agent: z.string(), action: z.enum(turnActions), stage: stageSchema }).nullable(),
  signatures: z.array(actorSchema.extend({ stage: stageSchema, commit: z.string(), at: z.iso.datetime() })),
  locks: z.array(z.object({ stage: stageSchema, patterns: z.array(z.string()) })),
  reasons: z.array(z.looseObject({ code: z.string(), path: z.string().optional() })),
  /** The change that D signed: all of it, or null. */
  signedFiles: filesSchema.nullable(),
  approvedBy: actorSchema.nullable(),
  /** Some reasons or lock patterns, or `signedFiles`, were left out to fit GitHub's limit. */
  truncated: z.boolean(),
});

export type PublishedVerdict = z.infer<typeof publishedVerdictSchema>;
