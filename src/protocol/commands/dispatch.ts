import { awaitedTasks, cancelledSourceOf, cycleThrough, inputPaths } from "../holds/inputs.ts";
import { findOverlap, homeOf, isCommit, outputsOf } from "../holds/outputs.ts";
import { checkOwner, vacancyIn } from "../identity/eligibility.ts";
import { type Agent, agentNamed, controllerOf, type Roster } from "../identity/roster.ts";
import { type Act, authorise, isRefusal } from "../identity/speaker.ts";
import { recordFailure } from "../lifecycle/failures.ts";
import type { Changeset } from "../model/changeset.ts";
import { taskOfThread } from "../model/lookups.ts";
import type { Refusal, Ruling } from "../model/refusals.ts";
import type { DispatchRequest } from "../model/requests.ts";
import { type StageName, stageAfter, stageNames, stageTable } from "../model/stages.ts";
import { neverRan, ownerOf, type Task } from "../model/task.ts";
import { type Actor, type StallCause, secondOf } from "../model/values.ts";

/** The stage that a dispatch takes if it names none: the one that the task is stalled on, or else the first free one. */
async function defaultStage(changeset: Changeset, task: Task): Promise<StageName | undefined> {
  if (task.stalls.includes("silent")) return task.current;
  const vacancy = vacancyIn(task, await changeset.roster());
  return (
    vacancy?.stage ??
    (await cancelledSourceOf(changeset, task)) ??
    stageNames.find((stage) => !task.stages[stage].dispatch)
  );
}

function stagesFor(task: Task, requests: DispatchRequest[], first: StageName | undefined): StageName[] | Refusal {
  let next = first;
  const stages: StageName[] = [];
  for (const request of requests) {
    const stage = request.stage ?? next;
    if (!stage) return { code: "no-free-stage" };
    if (stages.includes(stage)) return { code: "duplicate-stage", stage };
    if (task.stages[stage].attempt?.lock) return { code: "stage-locked", stage };
    // Only the first may take a stalled stage unasked; the rest must not replace a dispatch by accident.
    if (!request.stage && stages.length > 0 && task.stages[stage].dispatch) return { code: "no-free-stage" };
    stages.push(stage);
    next = stageAfter(stage);
  }
  return stages;
}

function partiesOf(
  roster: Roster,
  request: DispatchRequest,
): { owner: Agent; signer: Agent; backup?: Agent } | Refusal {
  const names = [request.agent, request.signer, ...(request.backup === undefined ? [] : [request.backup])];
  const agents = names.map((name) => agentNamed(roster, name));
  const [owner, signer, backup] = agents;
  if (owner && signer && !agents.includes(undefined)) return { owner, signer, backup };
  return { code: "unknown-agent", agent: names[agents.indexOf(undefined)] ?? "" };
}

async function give(
  changeset: Changeset,
  task: Task,
  by: Actor,
  repo: number,
  stage: StageName,
  request: DispatchRequest,
): Promise<Ruling> {
  const roster = await changeset.roster();
  const parties = partiesOf(roster, request);
  if (isRefusal(parties)) return parties;
  const { owner, signer, backup } = parties;
  if (!stageTable[stage].needsDispatch) {
    // D is the controller's whatever is written, so a fourth dispatch that says just that is harmless.
    return owner.role === "controller" && signer.role === "controller" ? undefined : { code: "no-free-stage" };
  }
  const since = task.stages[stage].attempt?.since ?? task.stages[stage].dispatchedAt;
  if (since !== undefined && secondOf(changeset.at) < secondOf(since)) return { code: "stale-act", stage };
  const outputs = outputsOf(await changeset.workspace(), repo, request);
  if (isRefusal(outputs)) return outputs;
  if (request.outputs.length === 0 && stageTable[stage].needsOutputs) return { code: "outputs-required", stage };
  const conflict = await findOverlap(changeset, task.number, repo, outputs);
  if (conflict) return conflict;
  const dispatch = {
    owner: owner.id,
    signer: signer.id,
    backup: backup?.id,
    task: request.task,
    inputs: request.inputs,
    outputs,
    anyPath: request.outputs.some(isCommit),
    expect: request.expect,
    awaits: await awaitedTasks(changeset, task.number, await inputPaths(changeset, repo, request.inputs)),
  };
  await changeset.emit({ type: "Dispatched", task: task.number, stage, by, repo, dispatch });
  return undefined;
}

async function giveAll(changeset: Changeset, act: Act, by: Actor, requests: DispatchRequest[]): Promise<Ruling> {
  const [workspace, roster] = [await changeset.workspace(), await changeset.roster()];
  const known = await taskOfThread(changeset, act.thread);
  if (!known && act.thread.repo !== workspace.hub.id) return { code: "dispatch-outside-hub" };
  const number = known?.number ?? act.thread.number;
  if (!known || neverRan(known))
    await changeset.emit({ type: "TaskOpened", task: number, title: act.title || (requests[0]?.task ?? "") });
  const task = await changeset.task(number);
  if (task.phase === "merged" || task.phase === "cancelled") return { code: "task-over", phase: task.phase };
  const stages = stagesFor(task, requests, await defaultStage(changeset, task));
  if (isRefusal(stages)) return stages;
  const repo = homeOf(workspace, task, stages, requests);
  if (typeof repo !== "number") return repo;
  for (const [index, request] of requests.entries()) {
    const refusal = await give(changeset, task, by, repo, stages[index] as StageName, request);
    if (refusal) return refusal;
  }
  const given = await changeset.task(number);
  if (given === task) return { code: "no-free-stage" };
  for (const stage of stages) {
    const owner = agentNamed(roster, ownerOf(given, stage) ?? "");
    const refusal = owner && checkOwner(roster, given, stage, owner);
    if (refusal) return refusal;
  }
  const cycle = await cycleThrough(changeset, number);
  if (cycle) return { code: "wait-cycle", tasks: cycle };
  const restarts = stages.includes(task.current);
  const mends: Record<StallCause, boolean> = {
    silent: restarts,
    "pull-closed": restarts,
    "merged-early": restarts,
    "issue-closed": true,
    "issue-deleted": false,
    "agent-left": vacancyIn(given, roster) === undefined,
    "source-cancelled": (await cancelledSourceOf(changeset, given)) === undefined,
  };
  for (const cause of task.stalls) if (mends[cause]) await changeset.emit({ type: "Resumed", task: number, cause });
  return undefined;
}

/** The dispatches of one comment take consecutive stages, all or nothing. */
export async function dispatch(changeset: Changeset, act: Act, requests: DispatchRequest[]): Promise<Ruling> {
  const likely = [controllerOf(await changeset.roster()).id];
  const by = await authorise(changeset, act, { command: "dispatch", as: requests.find(({ as }) => as)?.as, likely });
  if (isRefusal(by)) return by;
  const undo = changeset.savepoint();
  const refusal = await giveAll(changeset, act, by, requests);
  if (refusal) undo();
  if (refusal?.code === "overlap") {
    const task = await taskOfThread(changeset, act.thread);
    const cause = { code: "overlap", paths: [refusal.path], holder: refusal.holder } as const;
    await recordFailure(changeset, {
      task,
      kind: "lock-conflict",
      agent: by.agent,
      cause: { ...cause, paths: [...cause.paths] },
      about: [act.thread, cause],
      remedy: { code: "dispatch-refused" },
    });
  }
  return refusal;
}
