import { z } from "zod";

// The parts of GitHub's objects that the bot reads. They are the same in webhooks and in REST answers.

export const stamp = z
  .union([z.string().transform(Date.parse), z.number().transform((seconds) => seconds * 1000)])
  .pipe(z.number());
const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");

export const accountSchema = z.object({ id: z.number(), login: z.string() }).catch(() => ({ id: 0, login: "ghost" }));

/** A label that has been deleted is listed with no name. */
export const labelName = z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]).catch("");

export const issueSchema = z.object({
  number: z.number(),
  node_id: text,
  repository_url: text,
  title: text,
  body: text,
  user: accountSchema,
  labels: z.array(labelName).catch([]),
  comments: z.number().catch(0),
  state_reason: z.string().nullish(),
  created_at: stamp,
  updated_at: stamp,
  pull_request: z.object({}).nullish(),
});

export const commentSchema = z.object({
  id: z.number(),
  node_id: text,
  body: text,
  user: accountSchema,
  issue_url: text,
  /** Only of a comment on the diff. */
  pull_request_review_id: z.number().nullish(),
  created_at: stamp,
  updated_at: stamp,
});

export const reviewSchema = z.object({
  id: z.number(),
  node_id: text,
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
  draft: z.boolean().catch(false),
  head: z.object({
    sha: z.string(),
    ref: z.string(),
    /** Null once a fork has been deleted. */
    repo: z.object({ id: z.number(), full_name: text }).nullish(),
  }),
  base: z.object({ sha: z.string(), ref: z.string() }),
  updated_at: stamp,
  merged_at: stamp.nullish(),
  merged_by: accountSchema,
  merge_commit_sha: z.string().nullish(),
});

export const issueEventSchema = z.object({
  id: z.number(),
  event: text,
  actor: accountSchema,
  created_at: stamp,
  label: labelName,
  state_reason: z.string().nullish(),
  issue: issueSchema.nullish(),
  dismissed_review: z.object({ review_id: z.coerce.number(), state: z.string().toLowerCase() }).nullable().catch(null),
});

export const repositorySchema = z.object({
  id: z.number(),
  full_name: z.string(),
  default_branch: z.string().default("main"),
  archived: z.boolean().default(false),
});

export const installationSchema = z.object({ id: z.number(), created_at: stamp, suspended_at: stamp.nullish() });

/** The items of a list that have GitHub's shape. One that lacks it must not hide the rest. */
export function readable<Item>(schema: z.ZodType<Item>, listed: unknown[], skipped: (what: string) => void): Item[] {
  return listed.flatMap((item) => {
    const { data, error } = schema.safeParse(item);
    if (!error) return [data];
    const { id } = z.object({ id: z.number() }).catch({ id: 0 }).parse(item);
    skipped(`item ${id} has no valid ${error.issues[0]?.path.join(".")}`);
    return [];
  });
}

export type IssueData = z.infer<typeof issueSchema>;
export type CommentData = z.infer<typeof commentSchema>;
export type ReviewData = z.infer<typeof reviewSchema>;
export type PullData = z.infer<typeof pullSchema>;
export type IssueEventData = z.infer<typeof issueEventSchema>;
export type RepositoryData = z.infer<typeof repositorySchema>;
