import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import type { PlanReceipt } from "../../api/plans.ts";
import { asAgent, type Common, type Shown } from "../../client/agent.ts";
import type { PaidanClient } from "../../client/client.ts";
import { exitCodes, numberFrom, processTerminal, type Terminal, textOf, usageError } from "../../client/terminal.ts";
import { Refused } from "../../client/transport.ts";
import { planLimits } from "../../protocol/plans/plan.ts";

interface Options extends Common {
  dryRun?: boolean;
}

const epilogue = `
Example: paidan plan plan.md --dry-run

A plan is Markdown. Each heading whose section holds a dispatch is one task. Giving it again opens only what is new.
Environment: PAIDAN_TOKEN is the controller's token; PAIDAN_URL is the server (default http://127.0.0.1:8765).
Exit codes: 0 done; 1 refused; 2 wrong usage; 3 token refused; 4 server out of reach; 5 stored but not yet judged.`;

// A file in UTF-16 is up to twice as long as its text in UTF-8, which is what the limit counts.
const mostFileBytes = 2 * planLimits.bytes + 2;

function tooLarge(): Refused {
  const message = "The plan is over 1 MiB.";
  const problems = [{ line: 1, code: "plan-too-large", message }];
  return new Refused(422, { code: "plan-refused", message, next: "Split it into several plans.", problems });
}

async function readFileText(file: string): Promise<string> {
  const bytes = await buffer(createReadStream(file, { end: mostFileBytes })).catch((error: Error) => {
    throw usageError("bad-request", `Can't read the plan: ${error.message}`, "Check the file's name.");
  });
  if (bytes.length > mostFileBytes) throw tooLarge();
  return textOf(bytes, "The plan");
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function showPlan({ status, title, tasks }: PlanReceipt): string {
  const issues = new Map(tasks.map((task) => [task.title, task.issue]));
  const remarks = { new: "", known: "  [ordered before]", changed: "  [differs from what was ordered]" };
  const lines = tasks.flatMap(({ title, issue, waitsFor, state, step }, index) => {
    const awaited = waitsFor.map((each) => (issues.get(each) ? `#${issues.get(each)}` : each));
    const after = awaited.length > 0 ? `  (after ${awaited.join(", ")})` : "";
    const line = `  ${issue === null ? "" : `#${issue} `}${title}${after}${remarks[state]}`;
    return tasks[index - 1]?.step === step ? [line] : [`Step ${step}`, line];
  });
  const count = (state: string): number => tasks.filter((task) => task.state === state).length;
  const unopened = tasks.filter(({ issue }) => issue === null).length;
  const summary = `${title || "The plan"}: ${counted(tasks.length, "task")}, ${count("new")} new.`;
  return [
    status === "checked" ? `${summary} This was a dry run, so nothing was changed.` : `Accepted. ${summary}`,
    ...lines,
    count("changed") > 0 &&
      "Where a task differs, the earlier order stands. To change it, dispatch again on its issue.",
    status === "accepted" &&
      unopened > 0 &&
      `${counted(unopened, "issue")} will be opened as GitHub's limits allow. Run this again to see the numbers.`,
  ]
    .filter(Boolean)
    .join("\n");
}

async function give(client: PaidanClient, file: string, { dryRun }: Options, terminal: Terminal): Promise<Shown> {
  const text = file === "-" ? await terminal.readInput() : await readFileText(file);
  if (Buffer.byteLength(text) > planLimits.bytes) throw tooLarge();
  const receipt = await client.plan(text, { dryRun });
  if (receipt.status !== "pending") return { json: receipt, text: showPlan(receipt) };
  const pending = "Stored, but not judged yet. Run this again to learn the outcome: no task is opened twice.";
  return { json: receipt, text: pending, exitCode: exitCodes.pending };
}

export function registerPlan(program: Command, terminal: Terminal = processTerminal): void {
  program
    .command("plan")
    .helpGroup("For agents:")
    .summary("open and dispatch all the tasks of a plan")
    .description("open and dispatch all the tasks of a plan. For: controller")
    .argument("<file>", "the plan, or - for standard input")
    .option("--dry-run", "check it and print the order of work, but change nothing")
    .option("--json", "print JSON")
    .option("--retries <count>", "further tries when the server is out of reach", numberFrom(0, 20), 2)
    .addHelpText("after", epilogue)
    .exitOverride((error) => process.exit(error.exitCode === 0 ? exitCodes.done : exitCodes.usage))
    .action(async (file: string, options: Options) => {
      process.exitCode = await asAgent(options, terminal, (client) => give(client, file, options, terminal));
    });
}
