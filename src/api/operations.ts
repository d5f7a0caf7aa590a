import type { z } from "zod";
import { commandTable, taskCommands } from "./basics.ts";
import * as inputs from "./inputs.ts";
import * as outputs from "./outputs.ts";

export interface Operation {
  method: "get" | "post";
  path: string;
  summary: string;
  query?: z.ZodObject;
  body?: z.ZodObject;
  output: z.ZodType;
}

function read(path: string, summary: string, output: z.ZodType, query?: z.ZodObject): Operation {
  return { method: "get", path, summary, output, query };
}

function write(path: string, summary: string, body: z.ZodObject): Operation {
  return { method: "post", path, summary, body, output: outputs.receiptOutput };
}

export const pathParameters: Record<string, z.ZodType> = { issue: inputs.issueNumber, session: inputs.sessionId };

export const operations: Record<string, Operation> = {
  me: read("/me", "Say whose token this is", outputs.identityOutput),
  inbox: read("/inbox", "List what waits on you", outputs.inboxOutput, inputs.inboxQuery),
  tasks: read("/tasks", "List tasks", outputs.tasksOutput, inputs.tasksQuery),
  status: read("/tasks/{issue}", commandTable.status.summary.en, outputs.taskOutput),
  ...Object.fromEntries(
    taskCommands.map((name) => [
      name,
      write(`/tasks/{issue}/${name}`, commandTable[name].summary.en, inputs.inputOf(name)),
    ]),
  ),
  commands: write("/tasks/{issue}/commands", "Carry out text written as for a comment", inputs.commandsInput),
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
};
