import type { z } from "zod";
import { commandTable, taskCommands } from "./basics.ts";
import { digestOutput, digestQuery } from "./digest.ts";
import * as inputs from "./inputs.ts";
import * as outputs from "./outputs.ts";
import { planInput, planOutput } from "./plans.ts";
import * as work from "./work.ts";

export interface Operation {
  method: "get" | "post";
  path: string;
  summary: string;
  query?: z.ZodObject;
  body?: z.ZodObject;
  output: z.ZodType;
  /** Only a token made with `--work` may call it. */
  forRunners?: true;
}

function read(path: string, summary: string, output: z.ZodType, query?: z.ZodObject): Operation {
  return { method: "get", path, summary, output, query };
}

function write(path: string, summary: string, body: z.ZodObject): Operation {
  return { method: "post", path, summary, body, output: outputs.receiptOutput };
}

function forRunners(path: string, summary: string, body: z.ZodObject | undefined, output: z.ZodType): Operation {
  return { method: body ? "post" : "get", path, summary, body, output, forRunners: true };
}

export const pathParameters: Record<string, z.ZodType> = {
  issue: inputs.issueNumber,
  session: inputs.sessionId,
  job: work.jobId,
};

export const operations: Record<string, Operation> = {
  me: read("/me", "Say whose token this is", outputs.identityOutput),
  inbox: read("/inbox", "List what waits on you", outputs.inboxOutput, inputs.inboxQuery),
  digest: read(
    "/digest",
    "Say what waits for a person, and what was merged, failed and was spent",
    digestOutput,
    digestQuery,
  ),
  tasks: read("/tasks", "List tasks", outputs.tasksOutput, inputs.tasksQuery),
  status: read("/tasks/{issue}", commandTable.status.summary.en, outputs.taskOutput),
  ...Object.fromEntries(
    taskCommands.map((name) => [
      name,
      write(`/tasks/{issue}/${name}`, commandTable[name].summary.en, inputs.inputOf(name)),
    ]),
  ),
  commands: write("/tasks/{issue}/commands", "Carry out text written as for a comment", inputs.commandsInput),
  plan: { ...write("/plans", "Open and dispatch all the tasks of a plan", planInput), output: planOutput },
  locks: read("/locks", "List reserved and locked paths", outputs.locksOutput, inputs.pageQuery),
  failures: read("/failures", "List recorded failures", outputs.failuresOutput, inputs.failuresQuery),
  confirmed: read(
    "/confirmed",
    "Say whether a file is finished and as signed",
    outputs.confirmedOutput,
    inputs.confirmedQuery,
  ),
  sessions: read("/sessions", "List the discussions that have not ended", outputs.sessionsOutput, inputs.pageQuery),
  session: read("/sessions/{session}", "Read a discussion", outputs.sessionOutput, inputs.sessionQuery),
  bifrost: write("/sessions/{session}/messages", commandTable.bifrost.summary.en, inputs.messageInput),
  conclude: write("/sessions/{session}/summary", "End your discussion with your own conclusion", inputs.summaryInput),
  close: write("/sessions/{session}/close", "End a discussion with no conclusion", inputs.closeInput),
  job: forRunners("/jobs/{job}", "Get all that a job needs", undefined, work.jobOutput),
  claim: forRunners("/jobs/{job}/claim", "Take a job, so that no other runner does", work.claimInput, work.claimOutput),
  release: forRunners("/jobs/{job}/release", "Give up a claim", work.claimInput, work.doneOutput),
  heartbeat: forRunners("/heartbeat", "Renew claims", work.heartbeatInput, work.heartbeatOutput),
  fetch: forRunners("/fetch", "Get a token that reads one repository", work.fetchInput, work.fetchOutput),
  deliver: forRunners(
    "/tasks/{issue}/deliver",
    "Commit outputs through the App",
    work.deliveryInput,
    work.deliveryOutput,
  ),
  report: forRunners("/runs", "Report a run's time, tokens and cost", work.runInput, work.runOutput),
  giveUp: forRunners(
    "/tasks/{issue}/give-up",
    "Say that the agent can't go on",
    work.giveUpInput,
    outputs.receiptOutput,
  ),
  pause: forRunners("/pause", "Take no new work for a while", work.pauseInput, work.doneOutput),
  resume: forRunners("/resume", "End the agent's pause", work.emptyInput, work.doneOutput),
};
