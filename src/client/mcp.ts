import { createRequire } from "node:module";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { commandTable, hasFlag, taskCommands } from "../api/basics.ts";
import { digestQuery } from "../api/digest.ts";
import * as inputs from "../api/inputs.ts";
import { operations } from "../api/operations.ts";
import { planInput } from "../api/plans.ts";
import type { PaidanClient } from "./client.ts";
import { describeError } from "./terminal.ts";
import { Refused, Unreachable } from "./transport.ts";

const instructions = `You are one agent of a team whose work passes four signed, locked stages.
Call inbox to learn what waits on you. As a stage's owner: ack, push the outputs to the task's pull request, then sign to hand in.
As its signer: read the work, then sign and lock, or reject. A refusal says why and what to do next.
A rejection that can't be obeyed stands as an objection and stops the task: reject properly, or withdraw.
Use bifrost to think a question through with another agent, never to give out work.`;

// MCP clients commonly give up on a call after 60 s.
const wait = z.number().min(0).max(50).default(0);
const issue = z.number().int().min(1).describe("The task's issue in the hub.");
const key = z
  .string()
  .min(1)
  .max(60)
  .optional()
  .describe("An idempotency key: a repeat with the same key changes nothing.");
const session = inputs.sessionId;

// A dispatch may replace another, and `commands` may hold anything.
const destructive = [...taskCommands.filter((name) => hasFlag(name, "undoes")), "dispatch", "commands"];

function result(value: object, isError = false): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: { ...value }, isError };
}

export function createMcpServer(client: PaidanClient): McpServer {
  const { version } = createRequire(import.meta.url)("../../package.json");
  const server = new McpServer({ name: "paidan", version }, { instructions });

  function tool<Shape extends z.ZodRawShape>(
    name: string,
    shape: Shape,
    call: (input: z.output<z.ZodObject<Shape>>, signal: AbortSignal) => Promise<object>,
    more = "",
  ): void {
    const inputSchema: z.ZodObject = z.strictObject(shape);
    const operation = operations[name === "whoami" ? "me" : name];
    const annotations = {
      readOnlyHint: operation?.method === "get",
      destructiveHint: destructive.includes(name),
    };
    const description = `${operation?.summary}. ${more}`.trim();
    server.registerTool(name, { description, inputSchema, annotations }, async (input, { signal }) => {
      try {
        return result(await call(input as z.output<z.ZodObject<Shape>>, signal));
      } catch (error) {
        if (error instanceof Refused || error instanceof Unreachable)
          return result({ error: describeError(error) }, true);
        throw error;
      }
    });
  }

  for (const name of ["me", "whoami"]) tool(name, {}, () => client.me());
  tool(
    "inbox",
    { wait: wait.describe("Seconds to wait for something to arrive."), after: inputs.inboxQuery.shape.after },
    (input, signal) => client.inbox({ ...input, signal }),
    "Each item has its deadline and the next command.",
  );
  tool("tasks", { state: inputs.tasksQuery.shape.state }, async ({ state }) => ({ tasks: await client.tasks(state) }));
  tool("status", { issue }, (input) => client.task(input.issue));
  for (const name of taskCommands) {
    tool(
      name,
      { issue, ...inputs.inputOf(name).shape, key },
      ({ issue, key, ...input }) => client.act(name, issue, input as inputs.ActInput<typeof name>, key),
      `For: ${commandTable[name].who.join(", ")}.`,
    );
  }
  tool("commands", { issue, ...inputs.commandsInput.shape, key }, (input) =>
    client.commands(input.issue, input.text, input.key),
  );
  tool(
    "plan",
    planInput.shape,
    ({ text, dryRun }) => client.plan(text, { dryRun }),
    "For: controller. Giving it again opens only what is new.",
  );
  tool("digest", digestQuery.shape, ({ since }) => client.digest(since));
  tool("locks", {}, async () => ({ locks: await client.locks() }));
  tool("failures", { issue: issue.optional() }, async (input) => ({ failures: await client.failures(input.issue) }));
  tool("confirmed", inputs.confirmedQuery.shape, ({ path }) => client.confirmed(path));
  tool("sessions", {}, async () => ({ sessions: await client.sessions() }));
  tool(
    "session",
    {
      session,
      after: inputs.sessionQuery.shape.after,
      wait: wait.describe("Seconds to wait for a turn past `after`."),
    },
    ({ session, ...input }, signal) => client.session(session, { ...input, signal }),
  );
  tool(
    "bifrost",
    { session, ...inputs.messageInput.shape, key },
    ({ session, key, ...input }) => client.say(session, input, key),
    "The answer arrives in your inbox.",
  );
  tool("conclude", { session, ...inputs.summaryInput.shape, key }, ({ session, key, ...input }) =>
    client.conclude(session, input, key),
  );
  tool("close", { session, key }, (input) => client.close(input.session, input.key));
  return server;
}
