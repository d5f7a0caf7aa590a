import { z } from "zod";
import { actorSchema, stageSchema } from "../model/values.ts";

/** A dispatch as the plan gave it. It is ruled on again when its task has an issue. */
const orderedDispatchSchema = z.object({
  agent: z.string(),
  task: z.string(),
  inputs: z.array(z.string()),
  outputs: z.array(z.string()),
  expect: z.string(),
  signer: z.string(),
  stage: stageSchema.optional(),
  backup: z.string().optional(),
  /** Only issues from outside the plan, such as `#2`. */
  after: z.array(z.string()).optional(),
  flow: z.string().nullable().optional(),
  omitted: z.array(z.enum(["inputs", "expect", "signer", "lock"])).optional(),
});
export type OrderedDispatch = z.infer<typeof orderedDispatchSchema>;

const orderSchema = z.object({
  /** A digest of the plan's title and the heading. */
  id: z.string(),
  /** The plan's title, which may be empty. */
  plan: z.string(),
  heading: z.string(),
  body: z.string(),
  dispatches: z.array(orderedDispatchSchema),
  /** A digest of the body and the dispatches as they were written. */
  digest: z.string(),
  /** The ids of the plan's tasks that must be merged first. */
  waitsFor: z.array(z.string()),
  /** Where it stands among the plan's tasks, from 0. */
  position: z.number(),
  /** The length of the longest chain of unfinished tasks before it. With 0, it can start at once. */
  depth: z.number(),
  repo: z.number(),
  /** The patterns that are reserved for it until it has an issue. */
  outputs: z.array(z.string()),
});
export type Order = z.infer<typeof orderSchema>;

/** A dispatch that stands in COORDINATION.md, outside the bot's markers. */
const notedDispatchSchema = z.object({
  /** A digest of its fields, which reformatting leaves the same. */
  id: z.string(),
  /** Digests of its 任务 and its outputs, by which an edited copy is known. */
  traits: z.array(z.string()),
  /** A digest of the heading and the text that go with it. */
  wording: z.string(),
  /** For one that was ordered, the id of its planned task. */
  planned: z.string().optional(),
  /** For one that was refused, the controller who pushed it. */
  by: actorSchema.optional(),
  /**
   * `earlier`: it stood there when the key was first read, or the bot wrote it. `foreign`: it is not the controller's.
   * Only a `refused` one is tried again.
   */
  fate: z.enum(["earlier", "ordered", "refused", "foreign"]),
});
export type NotedDispatch = z.infer<typeof notedDispatchSchema>;

const at = z.number();

export const planEventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("TaskPlanned"), at, by: actorSchema, order: orderSchema }),
  z.object({ type: z.literal("PlannedIssueOpened"), at, id: z.string(), issue: z.number() }),
  /** `noted` are new or have a new fate. `removed` are the ids of those that no longer stand there. */
  z.object({
    type: z.literal("CoordinationRead"),
    at,
    commit: z.string(),
    noted: z.array(notedDispatchSchema),
    removed: z.array(z.string()),
  }),
]);
export type PlanEvent = z.infer<typeof planEventSchema>;
