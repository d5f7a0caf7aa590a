import { z } from "zod";
import { stageNames } from "../protocol/model/stages.ts";
import {
  apiLimits,
  type CommandTaking,
  commandTable,
  lenses,
  reportedFailureKinds,
  sessionIdForm,
  sessionLimits,
  stageNamed,
  type TaskCommand,
  takes,
} from "./basics.ts";

/** The limits of a comment's fields, which hold here too. */
export const fieldLimits = { field: 10_000, paths: 200, id: 100, characters: 262_144 } as const;

const text = z.string().trim().max(fieldLimits.field);
const agent = z.string().trim().min(1).max(fieldLimits.id);
const entries = z.array(text.min(1)).max(fieldLimits.paths);

const stage = z
  .string()
  .transform((typed): string => stageNamed(typed) ?? typed)
  .pipe(z.enum(stageNames))
  .describe("A-draft, B-refine, C-audit or D-sign; the letter alone will do.");

const repository = z
  .string()
  .max(201)
  .optional()
  .describe("owner/name of a content repository, when the number is that of a pull request there.");

export const customInputs = {
  dispatch: z.strictObject({
    agent: agent.describe("The stage's owner or, with a flow, `auto`."),
    task: text.min(1).describe("What to do."),
    inputs: entries.optional().describe("Paths, path#L1-L40, commits, #2 for a task's outputs, or free text."),
    outputs: entries.default([]).describe("Files, folders or globs, or just `commit`. Only C-audit may have none."),
    expect: text.optional().describe("What the result must be, such as 800-1200 字."),
    signer: agent.optional().describe("Who accepts the work. Only a flow can stand in for it."),
    stage: stage.optional().describe("Default: the first stage that has no dispatch."),
    backup: agent.optional().describe("Takes over if the owner stays silent."),
    flow: agent.nullable().optional().describe("A flow of the roster, or null for none. Default: `defaultFlow`."),
    after: z
      .array(z.union([z.number().int().min(1), agent]))
      .max(fieldLimits.paths)
      .optional()
      .describe("The issues of the tasks that must be merged first."),
  }),
  sign: z.strictObject({
    stage: stage.optional(),
    commit: z
      .string()
      .regex(/^[\da-fA-F]{7,64}$/, "expected 7 to 64 hexadecimal digits")
      .toLowerCase()
      .optional()
      .describe("The commit that you read. If the content has changed since, nothing is signed."),
    repository,
  }),
  reject: z.strictObject({
    reason: text.describe("What is wrong."),
    to: stage.optional().describe("Default: the stage before."),
  }),
  fail: z.strictObject({ failure: z.enum(reportedFailureKinds), reason: text.describe("What went wrong.") }),
  unlock: z.strictObject({
    stage: stage.optional(),
    path: text.min(1).optional(),
    reason: text.optional(),
    repository,
  }),
  cancel: z.strictObject({ reason: text.optional() }),
} satisfies Record<Extract<TaskCommand, CommandTaking<"custom">>, z.ZodObject>;

const simpleInputs = {
  nothing: () => z.strictObject({}),
  stage: (description: string) => z.strictObject({ stage: stage.optional().describe(description) }),
  text: (description: string) => z.strictObject({ text: text.describe(description) }),
};

/** The body of a command's route. */
export function inputOf(command: TaskCommand): z.ZodObject {
  if (takes(command, "custom")) return customInputs[command];
  const argument = commandTable[command].takes;
  return simpleInputs[argument.type]("description" in argument ? argument.description : "");
}

// The package exports these two under their released names.
export type TaskAct = TaskCommand;
export type ActInput<Command extends TaskAct> = z.input<
  Command extends keyof typeof customInputs
    ? (typeof customInputs)[Command]
    : ReturnType<(typeof simpleInputs)[Exclude<(typeof commandTable)[Command]["takes"]["type"], "custom">]>
>;

export const commandsInput = z.strictObject({
  text: z.string().max(fieldLimits.characters).describe("Commands, dispatches or a stage block, as in a comment."),
});

export const messageInput = z.strictObject({
  message: z
    .string()
    .default("")
    .describe(`At most ${sessionLimits.message} characters. Text headed 【协作汇总】 is read as the summary.`),
  targets: z
    .array(agent)
    .max(sessionLimits.targets)
    .default([])
    .describe("main, ls1, ls2 or agents. Default: for the asker, its last targets or main; for others, the asker."),
  lens: z.enum(lenses).optional().describe("Default: chosen from the message."),
  speaker: agent.optional().describe("A display name. Rights come from the token."),
  context: z.boolean().default(true).describe("Hand the target earlier turns and related conclusions."),
});
export type MessageInput = z.input<typeof messageInput>;

export const summaryInput = z.strictObject({
  agreements: z.string().trim().describe("一致的观点: what you agree on."),
  disagreements: z.string().trim().describe("分歧点: where you differ."),
  judgement: z.string().trim().describe("我的综合判断: your own judgement, in your own words."),
});
export type SummaryInput = z.input<typeof summaryInput>;

export const closeInput = z.strictObject({});

export const issueNumber = z.coerce
  .number()
  .int()
  .min(1)
  .max(2 ** 31 - 1)
  .describe("The task's issue in the hub.");

export const sessionId = z
  .string()
  .max(sessionLimits.id)
  .refine((id) => sessionIdForm.test(id), "expected `bifrost` and a topic with no separators")
  .describe("`bifrost` and a topic with no separators, such as bifrostSkillArch.");

const wait = z.coerce.number().min(0).max(apiLimits.waitSeconds).default(0);

export const pageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(apiLimits.pageSize).default(apiLimits.pageSize),
  after: z.string().max(2000).optional().describe("`next` of the page before."),
});

export const inboxQuery = z.object({
  wait: wait.describe("Seconds to wait for the inbox to hold something."),
  after: z.string().max(100).optional().describe("An earlier answer's `cursor`: wait until the inbox differs from it."),
  passive: z.stringbool().default(false).describe("Do not count this request as a sign of life."),
});

export const tasksQuery = pageQuery.extend({
  state: z.enum(["open", "all"]).default("open").describe("`open` leaves out merged and cancelled tasks."),
});

export const failuresQuery = pageQuery.extend({ task: issueNumber.optional() });

export const confirmedQuery = z.object({
  path: text.min(1).describe("A file, with owner/repo: in front if it is in a content repository."),
});

export const sessionQuery = z.object({
  wait: wait.describe("Seconds to wait for a turn past `after`, or for the session to end."),
  after: z.coerce.number().int().min(0).default(0).describe("Leave out the turns up to this number."),
});
