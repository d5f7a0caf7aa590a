import { z } from "zod";

// The parts of GitHub's objects that the bot reads. They are the same in webhooks and in REST answers.

const stamp = z
  .union([z.string().transform(Date.parse), z.number().transform((seconds) => seconds * 1000)])
  .pipe(z.number());
const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");

export const accountSchema = z
  .object({ id: z.number(), login: z.string() })
  .nullish()
  .transform((account) => account ?? { id: 0, login: "ghost" });

const labelName = z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]);

export const issueSchema = z.object({
  number: z.number(),
  title: text,
  body: text,
  user: accountSchema,
  labels: z.array(labelName).default([]),
  state_reason: z.string().nullish(),
  created_at: stamp,
  updated_at: stamp,
  pull_request: z.object({}).nullish(),
});

export const commentSchema = z.object({
  id: z.number(),
  body: text,
  user: accountSchema,
  issue_url: z.string().optional(),
  created_at: stamp,
  updated_at: stamp,
});

export const reviewSchema = z.object({
  id: z.number(),
  body: text,
  user: accountSchema,
  state: z.string().toLowerCase(),
  commit_id: z.string().nullish(),
  submitted_at: stamp.nullish(),
});

export const pullSchema = z.object({
  number: z.number(),
  title: text,
  body: text,
  user: accountSchema,
  state: z.string(),
  draft: z.boolean().default(false),
  head: z.object({ sha: z.string(), ref: z.string() }),
  base: z.object({ sha: z.string(), ref: z.string() }),
  updated_at: stamp,
  merged_at: stamp.nullish(),
  merged_by: accountSchema,
  merge_commit_sha: z.string().nullish(),
});

export const issueEventSchema = z.object({
  id: z.number(),
  event: z.string(),
  actor: accountSchema,
  created_at: stamp,
  label: labelName.nullish(),
  state_reason: z.string().nullish(),
  issue: issueSchema.nullish(),
});

export const repositorySchema = z.object({
  id: z.number(),
  full_name: z.string(),
  default_branch: z.string().default("main"),
  archived: z.boolean().default(false),
});

export const installationSchema = z.object({ id: z.number(), created_at: stamp, suspended_at: stamp.nullish() });

export type IssueData = z.infer<typeof issueSchema>;
export type CommentData = z.infer<typeof commentSchema>;
export type ReviewData = z.infer<typeof reviewSchema>;
export type PullData = z.infer<typeof pullSchema>;
export type IssueEventData = z.infer<typeof issueEventSchema>;
export type RepositoryData = z.infer<typeof repositorySchema>;
