import parseDuration from "parse-duration";
import { z } from "zod";
import { stageNamed } from "../model/stages.ts";
import { type Cause, notOnRoster, type RosterFault, schemaMessage } from "./roster-faults.ts";

export const rosterPath = ".github/paidan.yml";
export const roles = ["controller", "deputy", "worker", "verifier"] as const;
export type Role = (typeof roles)[number];

/** Whether an agent of this role may write only for a task. */
export function needsTask(role: Role): boolean {
  return role === "worker" || role === "verifier";
}

const maxAgents = 1000;

export function milliseconds(duration: string): number {
  return parseDuration(duration) ?? 0;
}

function choice<const Words extends readonly [string, ...string[]]>(words: Words) {
  return z.preprocess(
    (typed) => (typeof typed === "string" ? typed.normalize("NFKC").trim().toLowerCase() : typed),
    z.enum(words),
  );
}

const durationHelp = schemaMessage({
  zh: "应为 1s 到 365d 之间带单位的时长，例如 90s、5m 或 24h",
  en: "expected a duration from 1s to 365d, with its unit, such as 90s, 5m or 24h",
});
const duration = z
  .string(durationHelp)
  .regex(/^(\d+(\.\d+)? ?[a-zA-Z]+ ?)+$/, durationHelp)
  .refine((text) => text.match(/[a-z]+/gi)?.every((unit) => milliseconds(`1${unit}`) > 0), durationHelp)
  .refine((text) => milliseconds(text) >= 1000 && milliseconds(text) <= milliseconds("365d"), durationHelp);

const repositoryName = z
  .string()
  .regex(/^[\w.-]+\/[\w.-]+$/, schemaMessage({ zh: "应写成“所有者/仓库名”", en: "expected owner/repository" }));
const agentReference = z.string().trim().min(1).max(100);

const agentSchema = z.strictObject({
  role: choice(roles),
  name: agentReference.optional().describe("Another name that the agent answers to."),
  github: z
    .string()
    .trim()
    .regex(
      /^@?[\w-]{1,39}(\[bot\])?$/i,
      schemaMessage({ zh: "应为一个 GitHub 账号名", en: "expected one GitHub login" }),
    )
    .nullish()
    .describe("The login that it writes from. Several agents may share one."),
  backup: agentReference.optional().describe("Takes over when this agent stays silent."),
  capacity: z.number().int().min(1).optional().describe("How many stages it may own at once. Default: no limit."),
  notify: choice(["mention", "inbox", "dispatch"])
    .optional()
    .describe("How it is called. Default: mention if it has a login, else inbox."),
  mention: z.string().trim().min(1).max(100).optional().describe("The words that wake it. Default: its login."),
});

/** One item, or a list of them. */
function some<Item extends z.ZodType>(item: Item, most: number) {
  return z.union(
    [item, z.array(item).min(1).max(most)],
    schemaMessage({ zh: `应为一项，或最多 ${most} 项的列表`, en: `expected one, or a list of up to ${most}` }),
  );
}

const flowText = z.string().trim().max(10_000);
const flowStageSchema = z.strictObject({
  owner: some(agentReference, 100).describe("An agent, or a list from which the least busy is picked."),
  signer: agentReference,
  task: flowText.min(1).optional(),
  output: some(flowText.min(1), 200).optional(),
  expect: flowText.optional(),
  backup: agentReference.optional(),
});
export type FlowStage = z.infer<typeof flowStageSchema>;

/** `a` and `A-draft` are `A`. */
function withStageLetters(flow: unknown): unknown {
  if (typeof flow !== "object" || flow === null || Array.isArray(flow)) return flow;
  const entries = Object.entries(flow).map(([key, value]) => [stageNamed(key)?.charAt(0) ?? key, value]);
  return new Set(entries.map(([key]) => key)).size < entries.length ? flow : Object.fromEntries(entries);
}

const flowSchema = z.preprocess(
  withStageLetters,
  z.strictObject({
    A: flowStageSchema,
    B: flowStageSchema.optional(),
    C: flowStageSchema.optional(),
    D: z
      .strictObject({ owner: agentReference.optional(), signer: agentReference.optional() })
      .optional()
      .describe("Always the controller's, so it need not be written."),
    selfSign: z.boolean().optional().describe("Whether work may reach D signed by its writer alone."),
  }),
);
export type Flow = z.infer<typeof flowSchema>;

export const rosterSchema = z.strictObject({
  version: z.literal(1).default(1),
  project: z.string().max(200).optional().describe("Default: the repository's name."),
  language: choice(["zh", "en"]).default("zh"),
  agents: z
    .record(z.string(), agentSchema)
    .describe("By id. An id may hold * to stand for many agents.")
    .refine(
      (agents) => Object.keys(agents).length <= maxAgents,
      schemaMessage({ zh: `最多 ${maxAgents} 个成员`, en: `at most ${maxAgents} agents` }),
    ),
  repositories: z.array(repositoryName).max(100).default([]).describe("Content repositories that name this hub."),
  reviewArea: z.array(z.string().min(1)).default(["reviews/"]).describe("Where verifiers may write."),
  timeouts: z
    .strictObject({ ack: duration.default("5m"), silence: duration.default("30m"), sign: duration.default("24h") })
    .prefault({}),
  onReject: choice(["previous", "writer"]).default("previous"),
  requireChecks: z.array(z.string().min(1)).default([]).describe("Checks that must be green before D is signed."),
  forbid: z.array(z.string().trim().min(1)).max(1000).default([]).describe("Words that outputs may not hold."),
  selfSign: z.boolean().default(true).describe("Whether a stage's owner may be its signer."),
  sharedAccounts: choice(["allow", "named", "refuse"]).default("allow"),
  lock: z
    .strictObject({ onSign: z.boolean().default(false), afterMerge: choice(["keep", "release"]).default("keep") })
    .prefault({}),
  outsiders: choice(["allow", "block"]).default("allow"),
  records: z
    .strictObject({
      branch: z.string().min(1).nullable().default(null),
      // No default here: a roster in an earlier ledger must read back as it was written.
      skipCi: z.boolean().optional().describe("Whether records commits say [skip ci]. Default: true."),
    })
    .prefault({}),
  memory: repositoryName.nullable().default(null).describe("The repository that keeps LESSONS.md."),
  bifrost: z
    .strictObject({
      targets: z.record(z.string(), agentReference).default({}),
      dormantAfter: duration.default("24h"),
    })
    .prefault({}),
  // Nor do these have defaults, for the same reason.
  flows: z
    .record(z.string().min(1).max(100), flowSchema)
    .refine(
      (flows) => Object.keys(flows).length <= 100,
      schemaMessage({ zh: "最多 100 个流程", en: "at most 100 flows" }),
    )
    .optional()
    .describe("Who does each stage, by the flow's name."),
  defaultFlow: z.string().trim().min(1).optional().describe("The flow of a first dispatch that names none."),
  checks: z.array(z.string().trim().min(1)).max(100).optional().describe("The checks that a 期望 may name."),
  plans: choice(["coordination"]).optional().describe("Also take dispatches from COORDINATION.md."),
  merge: choice(["manual", "auto"]).optional().describe("Whether the bot merges a done task. Default: manual."),
  mergeMethod: choice(["merge", "squash", "rebase"]).optional().describe("How the bot merges. Default: merge."),
  policy: z.array(z.string().trim().min(1)).max(100).optional().describe("Hub files that go into every prompt."),
  stageLabels: z.boolean().optional().describe("Whether issues get a label for their stage. Default: true."),
});

/** The whole file of a content or memory repository. */
export const hubPointerSchema = z.strictObject({ version: z.literal(1).default(1), hub: repositoryName });

export type Roster = z.infer<typeof rosterSchema>;
export type Language = Roster["language"];

/** What a repository's paidan.yml turned out to be. */
export type Config =
  | { kind: "absent" }
  | { kind: "roster"; roster: Roster }
  | { kind: "pointer"; hub: string }
  | { kind: "broken"; fault: RosterFault };

export interface Agent {
  id: string;
  /** The roster key: the id itself, or the pattern that covers it. */
  entry: string;
  role: Role;
  name?: string;
  login?: string;
  backup?: string;
  capacity?: number;
  notify?: "mention" | "inbox" | "dispatch";
  mention?: string;
}

export function folded(name: string): string {
  return name.trim().replace(/^@/, "").toLowerCase();
}

export function sameName(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && b !== undefined && folded(a) === folded(b);
}

const idForm = /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,99}$/u;

export function isPattern(id: string): boolean {
  return id.includes("*");
}

function agentOf([id, { github, ...settings }]: [string, Roster["agents"][string]]): Agent {
  return { id: id.replace(/^@/, ""), entry: id, login: github?.replace(/^@/, ""), ...settings };
}

export function agentsOf(roster: Roster): Agent[] {
  return Object.entries(roster.agents).map(agentOf);
}

function fits(pattern: string, id: string): boolean {
  return new RegExp(`^${folded(pattern).replaceAll(".", "\\.").replaceAll("*", ".*")}$`).test(folded(id));
}

/** Finds an agent by id, by name, by the longest pattern that covers it, or by a login that is its alone. */
export function agentNamed(roster: Roster, typed: string): Agent | undefined {
  const agents = agentsOf(roster);
  const concrete = agents.filter((agent) => !isPattern(agent.id));
  const named = concrete.find(({ id }) => sameName(id, typed)) ?? concrete.find(({ name }) => sameName(name, typed));
  if (named) return named;
  const id = typed.trim().replace(/^@/, "");
  const [pattern] = agents
    .filter((agent) => isPattern(agent.id) && idForm.test(id) && fits(agent.id, id))
    .sort((a, b) => b.id.length - a.id.length);
  if (pattern) return { ...pattern, id };
  const [only, another] = agents.filter(({ login }) => sameName(login, typed));
  return only && !another && !isPattern(only.id) ? only : undefined;
}

export function controllerOf(roster: Roster): Agent {
  // This runs for every task of a list, so only the one entry is made into an agent.
  for (const id of Object.keys(roster.agents)) {
    const entry = roster.agents[id];
    if (entry?.role === "controller") return agentOf([id, entry]);
  }
  throw new Error("A roster without a controller got past validation.");
}

export interface Inconsistency {
  path: PropertyKey[];
  cause: Cause;
}

/** What the schema can't say: how the entries must fit together. */
export function inconsistencyIn(roster: Roster): Inconsistency | undefined {
  const agents = agentsOf(roster);
  const taken = new Map([["maintainer", { zh: "用来指仓库维护者", en: "the word for repository maintainers" }]]);
  for (const { id, entry, name } of agents) {
    const path = ["agents", entry];
    if (!idForm.test(id.replaceAll("*", "x")) || id.split("*").length > 3) {
      return {
        path,
        cause: {
          zh: "成员名只能含文字、数字、- _ . 和最多两个 *",
          en: "an id is made of letters, digits, - _ . and at most two *",
        },
      };
    }
    for (const word of new Set([id, name ?? id].map(folded))) {
      const use = taken.get(word);
      if (use) return { path, cause: { zh: `“${word}”已经${use.zh}`, en: `"${word}" is already ${use.en}` } };
      taken.set(word, { zh: `被 ${id} 使用`, en: `used by ${id}` });
    }
  }
  const [controller, second] = agents.filter((agent) => agent.role === "controller");
  if (!controller)
    return {
      path: ["agents"],
      cause: { zh: "必须有且只有一个成员是 role: controller", en: "exactly one agent must have role: controller" },
    };
  if (second || isPattern(controller.id)) {
    return {
      path: ["agents", (second ?? controller).entry],
      cause: { zh: "主控只能有一个", en: "only one agent may be the controller" },
    };
  }
  const references = [
    ...agents.map(({ entry, backup }) => ({ path: ["agents", entry, "backup"], id: backup })),
    ...Object.entries(roster.bifrost.targets).map(([key, id]) => ({ path: ["bifrost", "targets", key], id })),
  ];
  const dangling = references.find(({ id }) => id !== undefined && !agentNamed(roster, id));
  if (dangling?.id !== undefined) return { path: dangling.path, cause: notOnRoster(dangling.id) };
  for (const key of ["requireChecks", "checks"] as const) {
    if (roster[key]?.some((name) => sameName(name, "paidan"))) {
      return { path: [key], cause: { zh: "paidan 检查不能等待它自己", en: "the paidan check can't wait for itself" } };
    }
  }
  return undefined;
}
