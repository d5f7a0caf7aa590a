import { z } from "zod";

export const planInput = z.strictObject({
  text: z.string().describe("Markdown of up to 1 MiB. Each heading whose section holds a dispatch is one task."),
  dryRun: z.boolean().default(false).describe("Check the plan and give the order of work, but change nothing."),
});
export type PlanInput = z.input<typeof planInput>;

const plannedTask = z.object({
  title: z.string(),
  issue: z.number().nullable().describe("Null while it has none. Give the plan again to learn it later."),
  waitsFor: z.array(z.string()).describe("Titles of the plan's tasks, and issues from outside it such as #2."),
  state: z
    .enum(["new", "known", "changed"])
    .describe("`known`: ordered before. `changed`: ordered before in other words, and that order stands."),
  step: z.number().describe("From 1. A task waits only for tasks of earlier steps."),
});

export const planOutput = z.object({
  status: z.enum(["accepted", "checked", "pending"]).describe("`checked` is a dry run. `pending`: not yet judged."),
  title: z.string(),
  tasks: z.array(plannedTask).describe("In the order of work."),
});
export type PlanReceipt = z.infer<typeof planOutput>;

export const planProblemOutput = z.object({ line: z.number(), code: z.string(), message: z.string() });
export type PlanProblemView = z.infer<typeof planProblemOutput>;
