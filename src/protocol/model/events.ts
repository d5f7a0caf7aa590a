import { z } from "zod";
import { sessionEventSchema } from "../bifrost/events.ts";
import { rosterSchema } from "../identity/roster.ts";
import { rosterFaultSchema } from "../identity/roster-faults.ts";
import { obstacleSchema } from "../merge/obstacles.ts";
import { planEventSchema } from "../plans/events.ts";
import { pauseEventSchema, runnerEventSchema } from "./runner-events.ts";
import {
  actorSchema,
  attemptReasons,
  attestationSchema,
  diffSizeSchema,
  dispatchSchema,
  failureSchema,
  givenInputSchema,
  hotFixSchema,
  inputChangeSchema,
  inputPathSchema,
  objectionSchema,
  redCheckSchema,
  repoSchema,
  sourceSchema,
  stageSchema,
  stallCauses,
  taskFlowSchema,
  threadSchema,
  voidReasons,
  waitSchema,
} from "./values.ts";

function event<const Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), at: z.number(), ...shape });
}

const task = z.number();
const stage = stageSchema;
const by = actorSchema;
const patterns = z.array(z.string());

const workspaceEventSchema = z.discriminatedUnion("type", [
  event("RepositoriesLinked", { hub: repoSchema, content: z.array(repoSchema), memory: repoSchema.optional() }),
  event("RosterChanged", { roster: rosterSchema }),
  event("RosterBroken", { fault: rosterFaultSchema }),
  event("RosterRemoved", {}),
  event("LoginPinned", { login: z.string(), id: z.number() }),
  pauseEventSchema,
]);

const taskEventSchema = z.discriminatedUnion("type", [
  event("TaskOpened", { task, title: z.string() }),
  event("Dispatched", { task, stage, by, repo: z.number(), dispatch: dispatchSchema }),
  event("TaskRenamed", { task, title: z.string() }),
  event("FlowChosen", { task, flow: taskFlowSchema }),
  /** Every agent that may own the stage is at its capacity. A `takeover` ends the running attempt. */
  event("Queued", { task, stage, agents: z.array(z.string()), takeover: z.literal(true).optional() }),
  event("ChecksAwaited", { task, stage, commit: z.string() }),
  event("ChecksPassed", { task, stage, commit: z.string() }),
  event("ChecksFailed", { task, stage, commit: z.string(), checks: z.array(redCheckSchema) }),
  event("InputsAwaited", { task, stage, waits: z.array(waitSchema) }),
  event("AttemptStarted", {
    task,
    stage,
    owner: z.string(),
    reason: z.enum(attemptReasons),
    sources: z.array(sourceSchema),
    /** The pull request's head at that moment. */
    head: z.string().optional(),
  }),
  /** With no `stages`, every stage gives the paths up. */
  event("HandedOver", { task, to: task, patterns, stages: z.array(stage).optional() }),
  event("HandedBack", { task, from: task, patterns }),
  event("Acknowledged", { task, stage, by, comment: z.number().optional() }),
  event("HandedIn", { task, stage, mark: attestationSchema }),
  event("Signed", { task, stage, mark: attestationSchema }),
  event("SignatureVoided", { task, stage, why: z.enum(voidReasons) }),
  event("Locked", { task, stage, mark: attestationSchema, patterns }),
  event("StageCompleted", { task, stage, characters: z.number().optional(), size: diffSizeSchema.optional() }),
  event("Rejected", { task, stage, to: stage, by, reason: z.string() }),
  event("Objected", { task, objection: objectionSchema }),
  /** `agent` made the objection. `by` is that agent or, for a withdrawal, perhaps the controller. */
  event("ObjectionEnded", { task, agent: z.string(), by, how: z.enum(["withdrawn", "signed", "rejected"]) }),
  event("ObjectionRepeated", { task, agent: z.string(), comment: z.number().optional() }),
  event("ObjectionOverdue", { task, agent: z.string() }),
  event("InputsMissing", { task, stage, inputs: z.array(inputPathSchema) }),
  /** Tasks that are done have supplied inputs that were missing. */
  event("InputsFound", { task, sources: z.array(sourceSchema) }),
  event("InputsGiven", { task, inputs: z.array(givenInputSchema) }),
  event("InputsChanged", { task, changes: z.array(inputChangeSchema) }),
  event("StaleAccepted", { task, by }),
  event("HotFixed", { task, fix: hotFixSchema }),
  event("Reminded", { task, stage }),
  event("PullJoined", { task, pull: z.number() }),
  event("PullLeft", { task, pull: z.number() }),
  event("Merged", { task, commit: z.string(), base: z.string(), released: z.boolean() }),
  event("MergeHeld", { task, obstacles: z.array(obstacleSchema) }),
  event("MergeConflicted", { task, to: stage, base: z.string(), commit: z.string() }),
  /** `reason` is a runner's own word on why it gave up. */
  event("Stalled", { task, cause: z.enum(stallCauses), reason: z.string().optional() }),
  event("Resumed", { task, cause: z.enum(stallCauses) }),
  event("Cancelled", { task, by: by.optional(), reason: z.string() }),
  event("LessonNoted", { task, by, text: z.string() }),
  runnerEventSchema,
]);

/** Reopens a task's stage, or releases other tasks' paths to one pull request. */
const forceUnlockSchema = event("ForceUnlock", {
  by,
  reason: z.string(),
  what: z.union([
    z.object({ task, stage }),
    z.object({ pull: threadSchema, paths: z.array(z.object({ holder: task, path: z.string() })) }),
  ]),
});

const grantEventSchema = z.discriminatedUnion("type", [
  event("PullApproved", { pull: threadSchema, mark: attestationSchema }),
  event("ApprovalWithdrawn", { pull: threadSchema }),
]);

export const eventSchema = z.discriminatedUnion("type", [
  workspaceEventSchema,
  taskEventSchema,
  forceUnlockSchema,
  grantEventSchema,
  event("FailureRecorded", { failure: failureSchema }),
  sessionEventSchema,
  planEventSchema,
]);

export type Event = z.infer<typeof eventSchema>;
export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;
export type WorkspaceEvent = z.infer<typeof workspaceEventSchema>;
export type TaskEvent = z.infer<typeof taskEventSchema> | EventOf<"ForceUnlock">;
export type GrantEvent = z.infer<typeof grantEventSchema> | EventOf<"ForceUnlock">;
