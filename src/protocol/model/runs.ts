import { z } from "zod";

export const jobKinds = ["write", "review", "discuss"] as const;
export type JobKind = (typeof jobKinds)[number];

/** Why an agent can't go on. The first two are about the agent, and the others about the task. */
export const giveUpCauses = ["quota", "key", "budget", "reworks", "no-verdict", "failed"] as const;
export type GiveUpCause = (typeof giveUpCauses)[number];

const name = z.string().trim().min(1).max(200);
const amount = z.number().min(0).max(1e12);

/** One run of an agent's program, in the runner's own word. Nothing here is checked. */
export const runSchema = z.object({
  kind: z.enum(jobKinds),
  program: name.describe("The adapter or command, such as claude."),
  model: name.optional(),
  seconds: amount,
  tokens: amount.optional().describe("Read and written together."),
  usd: amount.optional(),
  outcome: z.enum(["finished", "failed", "timed-out", "stopped"]),
  message: z.string().trim().max(10_000).optional().describe("A review's findings."),
});
export type Run = z.infer<typeof runSchema>;
