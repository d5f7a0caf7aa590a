import { z } from "zod";
import { sameName } from "../identity/roster.ts";
import { runSchema } from "./runs.ts";
import type { StageName } from "./stages.ts";
import { type Account, actorSchema, type Instant, stageSchema } from "./values.ts";

const ofStage = { at: z.number(), task: z.number(), stage: stageSchema, by: actorSchema };

export const runnerEventSchema = z.discriminatedUnion("type", [
  /** It is recorded before anything is written, so the ledger names the writer even if the server stops in between. */
  z.object({ type: z.literal("DeliveryBegun"), ...ofStage, parent: z.string(), app: z.string() }),
  /** `by` wrote the commit, and `app` is the login that made it. */
  z.object({
    type: z.literal("Delivered"),
    ...ofStage,
    commit: z.string(),
    parent: z.string(),
    files: z.number(),
    app: z.string(),
  }),
  z.object({ type: z.literal("RunReported"), ...ofStage, run: runSchema }),
]);
export type RunnerEvent = z.infer<typeof runnerEventSchema>;

export const pauseEventSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("AgentPaused"),
    at: z.number(),
    agent: z.string(),
    until: z.number(),
    reason: z.string(),
  }),
  z.object({ type: z.literal("AgentResumed"), at: z.number(), agent: z.string() }),
]);

/** The sum of one agent's runs on a task. */
export interface Spending {
  agent: string;
  runs: number;
  seconds: number;
  tokens: number;
  usd: number;
}

/** What runners have added to a task. */
export interface RunnerRecord {
  spent?: Spending[];
  /** The reason for the latest `gave-up` stall. */
  gaveUpBecause?: string;
  /** The latest. It has no commit while it is under way. */
  delivery?: { agent: string; commit?: string; parent: string; app: string };
  /** What each agent's latest review of each stage said. */
  findings?: { agent: string; stage: StageName; text: string }[];
}

export function evolveRunnerRecord(record: RunnerRecord, event: RunnerEvent): RunnerRecord {
  const { agent } = event.by;
  if (event.type === "DeliveryBegun") return { delivery: { agent, parent: event.parent, app: event.app } };
  if (event.type === "Delivered") {
    const { commit, parent, app } = event;
    return { delivery: { agent, commit, parent, app } };
  }
  const { spent = [], findings = [] } = record;
  const { run, stage } = event;
  const before = spent.find((each) => each.agent === agent);
  const after = {
    agent,
    runs: (before?.runs ?? 0) + 1,
    seconds: (before?.seconds ?? 0) + run.seconds,
    tokens: (before?.tokens ?? 0) + (run.tokens ?? 0),
    usd: (before?.usd ?? 0) + (run.usd ?? 0),
  };
  const others = findings.filter((each) => each.agent !== agent || each.stage !== stage);
  return {
    spent: before ? spent.map((each) => (each === before ? after : each)) : [...spent, after],
    ...(run.kind === "review" && run.message && { findings: [...others, { agent, stage, text: run.message }] }),
  };
}

/** An agent that is out of quota, or whose key was refused. */
export interface Pause {
  agent: string;
  until: Instant;
  reason: string;
}

/** A pause that has ended is kept, because the agent's clocks start from its end. */
export function evolvePauses(pauses: Pause[] | undefined, event: z.infer<typeof pauseEventSchema>): Pause[] {
  const others = (pauses ?? []).filter(({ agent }) => !sameName(agent, event.agent));
  const { until, reason } = event.type === "AgentPaused" ? event : { until: event.at, reason: "" };
  return [...others, { agent: event.agent, until, reason }];
}

/** The agent's pause, if that lasts beyond `at`. */
export function pauseOf(workspace: { pauses?: Pause[] }, agent: string | undefined, at: Instant): Pause | undefined {
  return workspace.pauses?.find((pause) => sameName(pause.agent, agent) && pause.until > at);
}

/** The only branch that a delivery writes to. */
export function deliveryBranch(task: number): string {
  return `paidan/task-${task}`;
}

type Origin = { author: Account; headRef?: string; fork?: true };

/** Whether an App opened it from a branch that deliveries go to. Such work never passes without its task. */
export function looksDelivered({ author, headRef = "", fork }: Origin): boolean {
  return !fork && author.login.endsWith("[bot]") && /^paidan\/task-\d+$/.test(headRef);
}

/** Whether this App opened the pull request for the task's deliveries. */
export function isDeliveredPull(task: RunnerRecord & { number: number }, { author, headRef, fork }: Origin): boolean {
  return !fork && headRef === deliveryBranch(task.number) && sameName(task.delivery?.app, author.login);
}
