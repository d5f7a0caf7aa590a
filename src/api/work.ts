// What a runner sends and gets. Every route here needs a token made with `--work`.

import { z } from "zod";
import { giveUpCauses, jobKinds, runSchema } from "../protocol/model/runs.ts";
import { stageSchema as stage } from "../protocol/model/values.ts";
import { workLimits } from "./basics.ts";
import { fieldLimits, issueNumber, sessionId } from "./inputs.ts";
import { inboxItemOutput } from "./outputs.ts";

const time = z.iso.datetime({ offset: true });
const strings = z.array(z.string());
const sha = z.string().regex(/^(?:[\da-f]{40}|[\da-f]{64})$/, "expected a whole commit id");
const words = z.string().trim().max(fieldLimits.field);

export const jobId = z
  .string()
  .regex(/^[\w-]{1,100}$/, "expected the `job.id` of an inbox item")
  .describe("The `job.id` of an inbox item.");
const jobIds = z.array(jobId).max(workLimits.jobsInHeartbeat).default([]);
const runner = z.string().min(1).max(fieldLimits.id).describe("The runner's own id. It keeps it over a restart.");

export const claimInput = z.strictObject({ runner });
export const claimOutput = z.object({ until: time.describe("When the claim ends, unless a heartbeat renews it.") });
export type Claim = z.infer<typeof claimOutput>;

export const heartbeatInput = z.strictObject({
  runner,
  active: jobIds.describe("Claimed jobs that have shown life since the last heartbeat. Their clocks start again."),
  quiet: jobIds.describe("Claimed jobs that have not. Their claims are renewed, and their clocks run on."),
  waiting: jobIds.describe("Unclaimed jobs that wait for a free place. Their clocks start again."),
});
export type HeartbeatInput = z.input<typeof heartbeatInput>;
export const heartbeatOutput = z.object({
  lost: strings.describe("Jobs that are over or that another runner holds. End their runs."),
});
export type Heartbeat = z.infer<typeof heartbeatOutput>;

export const emptyInput = z.strictObject({});
export const doneOutput = z.object({ status: z.literal("accepted") });

const spent = z.object({
  taskTokens: z.number().describe("Of every agent's runs on this task."),
  taskUsd: z.number(),
  todayUsd: z.number().describe("Of this agent's runs since midnight UTC."),
});
export type Spent = z.infer<typeof spent>;

const jobInput = z.object({
  entry: z.string().describe("As the dispatch has it."),
  repository: z.string().optional().describe("Absent, like `pattern`, if the entry is free text."),
  pattern: z.string().optional().describe("The file, folder or glob, with no repository and no line range."),
  commit: z.string().optional().describe("Where it was confirmed or read. Absent if the checkout has it as it is."),
  task: z.number().optional().describe("The task that wrote it."),
  files: z
    .array(z.object({ path: z.string(), content: z.base64(), executable: z.boolean() }))
    .optional()
    .describe("Its files, if `commit` is given. Lay them into the checkout, and do not deliver them."),
});

const checkout = z.object({
  repository: z.string(),
  cloneUrl: z.string(),
  commit: z.string().describe("What to check out: the task's head or, with no work yet, the base's tip."),
  ref: z.string().describe("The ref to fetch it from, such as refs/heads/main."),
  base: z.string().describe("The branch that the work merges into."),
  baseCommit: z.string().describe("The base's tip."),
  branch: z.string().describe("Where a delivery goes."),
});
export type Checkout = z.infer<typeof checkout>;

export const jobOutput = z.object({
  id: z.string(),
  kind: z.enum(jobKinds),
  agent: z.string(),
  hub: z.string(),
  language: z.string(),
  item: inboxItemOutput.describe("The inbox item, as it stands now. Its `action` is the next act."),
  text: z.string().describe("The issue's text. Empty for a discussion."),
  checkout: checkout.optional().describe("Absent for a discussion."),
  outputs: strings.describe("The patterns that may be changed, in the checkout's repository."),
  anyPath: z.boolean().describe("The dispatch says `输出: commit`."),
  inputs: z.array(jobInput),
  earlierOrders: z
    .array(z.object({ stage, owner: z.string(), order: z.string(), outputs: strings, expect: z.string() }))
    .optional()
    .describe("What the task's earlier stages were dispatched to do."),
  policy: z.array(z.object({ path: z.string(), text: z.string() })).describe("From the hub's default branch."),
  feedback: strings.describe("Why the work came back, and what the gate holds against it."),
  findings: z.array(z.object({ agent: z.string(), stage, text: z.string() })).describe("What earlier runs said."),
  lessons: z
    .array(z.object({ kind: z.enum(["lesson", "failure"]), task: z.number(), text: z.string() }))
    .describe("From this task and from earlier ones like it."),
  omitted: strings.describe("Policy files and inputs that are missing or past a limit, each with the cause."),
  reworks: z.number().describe("How often the stage was sent back since its dispatch."),
  spent,
});
export type Job = z.infer<typeof jobOutput>;

export const fetchInput = z.strictObject({ repository: z.string().max(201).describe("owner/name") });
export const fetchOutput = z.object({
  cloneUrl: z.string(),
  token: z.string().describe("Reads the contents of this one repository. Send it as the password of x-access-token."),
  expiresAt: time,
});
export type FetchAccess = z.infer<typeof fetchOutput>;

export const deliveryInput = z.strictObject({
  job: jobId.optional().describe("If given, the delivery is refused once that job is over."),
  runner: runner.optional().describe("If given, the delivery is refused while another runner has claimed the job."),
  parent: sha.describe("The commit that the work began from: the job's `checkout.commit`, or your last delivery."),
  merge: sha
    .optional()
    .describe("The base's tip, as a second parent. `files` must then hold every file that both sides changed."),
  message: words.default("").describe("What was done, in the agent's words."),
  files: z.array(
    z.strictObject({
      path: z.string().min(1).max(workLimits.pathCharacters),
      content: z.string().nullable().describe("The bytes in base64, or null to delete the file."),
      executable: z.boolean().default(false),
    }),
  ),
});
export type DeliveryInput = z.input<typeof deliveryInput>;
export const deliveryOutput = z.object({
  commit: z.string().describe("The branch's head. It is `parent` if the files change nothing."),
  branch: z.string(),
  pull: z.object({ repository: z.string(), number: z.number() }).optional(),
});
export type Delivery = z.infer<typeof deliveryOutput>;

export const runInput = z.strictObject({
  task: issueNumber.optional().describe("Give this or `session`."),
  session: sessionId.optional(),
  stage: stage.optional().describe("Default: the task's present stage."),
  ...runSchema.shape,
});
export type RunInput = z.input<typeof runInput>;
export const runOutput = z.object({ spent });
export type RunReceipt = z.infer<typeof runOutput>;

export const giveUpInput = z.strictObject({
  job: jobId.optional().describe("If given, nothing happens once that job is over."),
  cause: z
    .enum(giveUpCauses)
    .describe("quota and key pause the agent and bring in an owner's backup. The others stall the task."),
  reason: words.min(1).describe("What happened, for the controller."),
  until: time.optional().describe("For quota: when the limit resets. Default: in an hour."),
});
export type GiveUpInput = z.input<typeof giveUpInput>;

export const pauseInput = giveUpInput.pick({ reason: true, until: true });
export type PauseInput = z.input<typeof pauseInput>;
