import { z } from "zod";
import { roles } from "../protocol/identity/roster.ts";
import { jobKinds } from "../protocol/model/runs.ts";
import { turnActions } from "../protocol/model/turn.ts";
import { failureKinds, stageSchema as stage, strengths } from "../protocol/model/values.ts";
import { lenses } from "./basics.ts";
import { needOutput } from "./digest.ts";
import { planProblemOutput } from "./plans.ts";

const time = z.iso.datetime();
const strings = z.array(z.string());
const next = z.string().optional().describe("Pass it as `after` to get the next page. Absent on the last.");

export const errorOutput = z.object({
  error: z.object({
    code: z.string().describe("Stable. A refusal has the code that a comment would get."),
    message: z.string(),
    next: z.string().describe("What to do about it."),
    objected: z
      .literal(true)
      .optional()
      .describe("What was refused stands as an objection, until you reject, sign or withdraw."),
    problems: z.array(planProblemOutput).optional().describe("For a refused plan: every problem, with its line."),
  }),
});
export type ErrorOutput = z.infer<typeof errorOutput>;

export const identityOutput = z.object({
  agent: z.string(),
  name: z.string().optional(),
  role: z.enum(roles),
  hub: z.string(),
  targets: strings.describe("The Bifrost targets that stand for this agent, such as main."),
  work: z.literal(true).optional().describe("The token was made with --work."),
});
export type Identity = z.infer<typeof identityOutput>;

const mark = z.object({ agent: z.string(), strength: z.enum(strengths), commit: z.string(), at: time });
const pull = z.object({ repository: z.string(), number: z.number(), head: z.string().optional() });

const step = z.object({
  agent: z.string(),
  action: z.enum(turnActions),
  stage,
  awaits: z.enum(["capacity", "checks"]).optional().describe("What a `wait` is for, if not for inputs."),
  deadline: time.optional().describe("When silence becomes a timeout."),
  command: z.string().describe("The command line that does it. Fill in anything in <angle brackets>."),
  alternative: z.string().optional().describe("For `clarify`: the command line that withdraws the objection instead."),
});
export type Step = z.infer<typeof step>;

const dispatchView = z.object({
  task: z.string(),
  owner: z.string(),
  signer: z.string(),
  inputs: strings,
  outputs: strings,
  expect: z.string(),
  sources: z.array(z.object({ path: z.string(), task: z.number(), commit: z.string() })).describe("Confirmed inputs."),
  waits: z.array(z.object({ path: z.string(), task: z.number() })).describe("Inputs that are not confirmed yet."),
  after: z.array(z.number()).optional().describe("The tasks that must be merged first."),
});
export type DispatchView = z.infer<typeof dispatchView>;

const setback = z
  .object({
    kind: z.enum(["rejected", "unlocked"]),
    by: z.string(),
    reason: z.string(),
    conflictWith: z.string().optional().describe("The base branch, if a conflict with it was the cause."),
  })
  .optional()
  .describe("Why the work came back. A rejection with an empty reason has its reasons in a review's comments.");

/** What a signer should know before it signs. Each is absent when it would be empty. */
const doubts = {
  objections: z
    .array(
      z.object({
        by: z.string(),
        why: z.string().describe("The code of the refusal that kept it from being a rejection."),
        text: z.string().describe("As much of its reason as could be read."),
        at: time,
        overdue: z.literal(true).optional(),
      }),
    )
    .optional()
    .describe("Nothing advances while one stands. Oldest first."),
  waits: z
    .array(z.object({ path: z.string(), task: z.number() }))
    .optional()
    .describe("Inputs that some stage, D included, waits for."),
  missing: strings.optional().describe("Inputs that did not exist when their stage started."),
  unchecked: strings.optional().describe("Outputs that are not text, and so were not measured."),
  redChecks: z
    .array(z.object({ name: z.string(), title: z.string().optional(), url: z.string().optional() }))
    .optional()
    .describe("The checks that sent the stage back."),
  stale: z
    .array(z.object({ repository: z.string(), pattern: z.string(), from: z.string(), to: z.string() }))
    .optional()
    .describe("Inputs that changed, between these commits, after the task was given them."),
};

export const taskOutput = z.object({
  number: z.number(),
  title: z.string(),
  status: z.enum(["pending", "in_progress", "stalled", "done", "cancelled"]),
  merged: z.boolean(),
  stage,
  stalls: strings,
  flow: z.string().optional(),
  spent: z
    .array(z.object({ agent: z.string(), runs: z.number(), seconds: z.number(), tokens: z.number(), usd: z.number() }))
    .optional()
    .describe("As each agent's runner has reported it."),
  repository: z.string().optional().describe("Where its outputs go."),
  pull: pull.optional(),
  next: step.optional(),
  setback,
  ...doubts,
  stages: z.array(
    z.object({
      stage,
      dispatch: dispatchView.optional(),
      skipped: z.literal(true).optional().describe("The task's flow leaves it out."),
      queued: strings.optional().describe("It waits for one of these agents to have room."),
      acknowledged: z.boolean(),
      handIn: mark.optional(),
      signature: mark.optional(),
      lock: mark.optional(),
    }),
  ),
  gate: z
    .object({
      conclusion: z.enum(["success", "in_progress", "failure"]),
      reasons: z.array(z.object({ code: z.string(), message: z.string(), next: z.string() })),
    })
    .optional(),
});
export type TaskView = z.infer<typeof taskOutput>;

export const tasksOutput = z.object({ tasks: z.array(taskOutput), next });
export type TaskPage = z.infer<typeof tasksOutput>;

const turn = z.object({
  number: z.number().describe("Counts from 1."),
  agent: z.string(),
  strength: z.enum(strengths),
  speaker: z.string(),
  at: time,
  message: z.string(),
  to: strings,
  passTo: strings.optional().describe("The agents that `main` is asked to pass the question round to."),
  lens: z.enum(lenses).optional(),
});
export type TurnView = z.infer<typeof turn>;

const job = z
  .object({ id: z.string(), kind: z.enum(jobKinds) })
  .optional()
  .describe("Set if a runner can do it. The id stays from `ack` to the hand-in, and from `sign` to `lock`.");

const taskItem = step.omit({ agent: true }).extend({
  kind: z.literal("task"),
  job,
  task: z.number(),
  title: z.string(),
  text: z.string().optional().describe("The issue's text, for work or a review. Absent while GitHub can't be read."),
  repository: z.string().optional(),
  branch: z.string().optional().describe("The pull request's branch. With none yet, a runner's delivery branch."),
  base: z.string().optional().describe("The branch that the work merges into."),
  flow: z.string().optional(),
  pull: pull.optional(),
  dispatch: dispatchView.optional(),
  setback,
  ...doubts,
});

const discussionItem = z.object({
  kind: z.literal("discussion"),
  job,
  action: z.enum(["answer", "pass-round", "conclude"]),
  session: z.string(),
  issue: z.number().optional(),
  deadline: time.describe("When the session goes dormant."),
  command: z.string(),
  turn,
  lens: z.object({ name: z.enum(lenses), asks: z.string() }).optional(),
  earlier: z.array(turn).describe("The latest turns before it. Empty if the speaker turned context off."),
  related: z
    .array(z.object({ session: z.string(), issue: z.number().optional(), asker: z.string(), judgement: z.string() }))
    .describe("Conclusions of past sessions on like topics."),
});

export const inboxItemOutput = z.discriminatedUnion("kind", [taskItem, discussionItem]);

export const inboxOutput = z.object({
  agent: z.string(),
  cursor: z.string(),
  items: z.array(inboxItemOutput),
  needs: z.array(needOutput).optional().describe("For the controller: all that waits for a person, the oldest first."),
  pausedUntil: time.optional().describe("The agent said that it is out of quota, and can claim no job until then."),
});
export type Inbox = z.infer<typeof inboxOutput>;
export type InboxItem = Inbox["items"][number];

export const locksOutput = z.object({
  locks: z.array(
    z.object({
      task: z.number(),
      stage,
      kind: z.enum(["reserved", "locked"]),
      repository: z.string(),
      pattern: z.string(),
      except: strings,
    }),
  ),
  next,
});
export type LockPage = z.infer<typeof locksOutput>;

export const failuresOutput = z.object({
  failures: z.array(
    z.object({
      at: time,
      kind: z.enum(failureKinds),
      code: z.string(),
      agent: z.string(),
      task: z.number().optional(),
      stage: stage.optional(),
      line: z.string().describe("As in OVERVIEW.md."),
    }),
  ),
  next,
});
export type FailurePage = z.infer<typeof failuresOutput>;

export const confirmedOutput = z.object({
  path: z.string(),
  confirmed: z.boolean(),
  state: z
    .enum(["confirmed", "unfinished", "changed", "unclaimed"])
    .describe(
      "unfinished: its task is not done. changed: it differs from what was signed. unclaimed: no task wrote it.",
    ),
  task: z.number().optional(),
  commit: z.string().optional().describe("The signed commit to read it from."),
});
export type Confirmation = z.infer<typeof confirmedOutput>;

const sessionHead = z.object({
  id: z.string(),
  issue: z.number().optional().describe("Absent until the bot has opened the thread."),
  status: z.enum(["open", "dormant", "closed"]),
  asker: z.string().optional(),
  awaiting: strings.describe("Whose turn it is."),
  turnCount: z.number(),
  activeAt: time,
});
export type SessionHead = z.infer<typeof sessionHead>;

export const sessionsOutput = z.object({ sessions: z.array(sessionHead), next });
export type SessionPage = z.infer<typeof sessionsOutput>;

export const sessionOutput = sessionHead.extend({
  turns: z.array(turn),
  endings: z.array(
    z.object({
      agent: z.string(),
      at: time,
      conclusion: z.object({ agreements: z.string(), disagreements: z.string(), judgement: z.string() }).optional(),
    }),
  ),
});
export type SessionView = z.infer<typeof sessionOutput>;

export const receiptOutput = z.object({
  status: z
    .enum(["accepted", "pending"])
    .describe("pending: stored but not yet judged. Repeat the request with the same key to learn the outcome."),
  task: taskOutput.optional().describe("The task as it stands now."),
  session: sessionHead.optional(),
  turn: turn.optional().describe("The turn that the message became."),
});
export type Receipt = z.infer<typeof receiptOutput>;
