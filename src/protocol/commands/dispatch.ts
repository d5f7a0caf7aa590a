import { carryToLaterStages } from "../flows/later-stages.ts";
import { completeOrder, type Order, openOwner, startFlow } from "../flows/orders.ts";
import { soleSignerOf } from "../flows/sole-signer.ts";
import { checksNamedIn } from "../gate/named-checks.ts";
import { dependenciesOf, withoutCancelled } from "../holds/dependencies.ts";
import { awaitedTasks, cancelledSourceOf, cycleThrough, inputsOfStage } from "../holds/inputs.ts";
import { findOverlap, homeOf, isCommit, outputsOf } from "../holds/outputs.ts";
import { candidatesFor, checkOwner, vacancyIn } from "../identity/eligibility.ts";
import { type Agent, agentNamed, controllerOf, type Roster } from "../identity/roster.ts";
import { type Act, authorise, isRefusal } from "../identity/speaker.ts";
import { recordFailure } from "../lifecycle/failures.ts";
import type { Changeset } from "../model/changeset.ts";
import { taskOfThread } from "../model/lookups.ts";
import type { Refusal, Ruling } from "../model/refusals.ts";
import type { DispatchRequest } from "../model/requests.ts";
import { type StageName, stageTable } from "../model/stages.ts";
import { neverRan, nextStage, ownerOf, stagesOf, type Task } from "../model/task.ts";
import { type Actor, isAttemptStall, type StallCause, secondOf } from "../model/values.ts";
import { findReservation } from "../plans/reservations.ts";

/** The stage that a dispatch takes if it names none: the one that the task is stalled on, or else the first free one. */
async function defaultStage(changeset: Changeset, task: Task): Promise<StageName | undefined> {
  if (task.stalls.some(isAttemptStall) || task.stalls.includes("checks-unfinished")) return task.current;
  const vacancy = vacancyIn(task, await changeset.roster());
  return (
    vacancy?.stage ??
    (await cancelledSourceOf(changeset, task))?.stage ??
    stagesOf(task).find((stage) => !task.stages[stage].dispatch)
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
    next = nextStage(task, stage);
  }
  return stages;
}

/** With `candidates`, there is no owner yet. */
function partiesOf(roster: Roster, order: Order): { owner?: Agent; signer: Agent; backup?: Agent } | Refusal {
  const names = [order.candidates ? undefined : order.agent, order.signer, order.backup];
  const agents = names.map((name) => (name === undefined ? undefined : agentNamed(roster, name)));
  const [owner, signer, backup] = agents;
  const unknown = names.find((name, index) => name !== undefined && !agents[index]);
  return signer && unknown === undefined ? { owner, signer, backup } : { code: "unknown-agent", agent: unknown ?? "" };
}

async function give(
  changeset: Changeset,
  task: Task,
  by: Actor,
  repo: number,
  stage: StageName,
  asked: Order,
): Promise<Ruling> {
  const roster = await changeset.roster();
  const request = completeOrder(roster, task, stage, asked);
  if (isRefusal(request)) return request;
  const parties = partiesOf(roster, request);
  if (isRefusal(parties)) return parties;
  const { owner, signer, backup } = parties;
  if (!stageTable[stage].needsDispatch) {
    // D is the controller's whatever is written, so a fourth dispatch that says just that is harmless.
    return owner?.role === "controller" && signer.role === "controller" ? undefined : { code: "no-free-stage" };
  }
  const since = task.stages[stage].attempt?.since ?? task.stages[stage].dispatchedAt;
  if (since !== undefined && secondOf(changeset.at) < secondOf(since)) return { code: "stale-act", stage };
  const outputs = outputsOf(await changeset.workspace(), repo, request);
  if (isRefusal(outputs)) return outputs;
  if (request.outputs.length === 0 && stageTable[stage].needsOutputs) return { code: "outputs-required", stage };
  const dependencies = await dependenciesOf(changeset, task.number, request);
  if (isRefusal(dependencies)) return dependencies;
  // A short dispatch keeps the 依赖 of the one that it replaces, as it does the other fields.
  const replaced = asked.omitted?.length && !asked.after ? task.stages[stage].dispatch?.after : undefined;
  const kept = replaced && (await withoutCancelled(changeset, replaced));
  const after = kept ? [...new Set([...kept, ...(dependencies.after ?? [])])] : dependencies.after;
  const conflict =
    (await findOverlap(changeset, task.number, repo, outputs, after)) ??
    (await findReservation(changeset, task.number, repo, outputs));
  if (conflict) return conflict;
  const given = { ...(await changeset.task(task.number)), repo };
  const inputs = await inputsOfStage(changeset, given, stage, { inputs: request.inputs, after });
  const checks = checksNamedIn(request.expect, roster);
  const dispatch = {
    owner: owner?.id ?? openOwner,
    signer: signer.id,
    backup: backup?.id,
    task: request.task,
    inputs: request.inputs,
    outputs,
    anyPath: request.outputs.some(isCommit),
    expect: request.expect,
    awaits: await awaitedTasks(changeset, task.number, inputs, after),
    ...(after && { after }),
    ...(request.candidates && { candidates: request.candidates }),
    ...(checks.length > 0 && { checks }),
  };
  await changeset.emit({ type: "Dispatched", task: task.number, stage, by, repo, dispatch });
  return undefined;
}

function checkOwners(roster: Roster, task: Task, stages: StageName[]): Ruling {
  for (const stage of stages) {
    const owner = agentNamed(roster, ownerOf(task, stage) ?? "");
    const refusal = owner && checkOwner(roster, task, stage, owner);
    if (refusal) return refusal;
  }
  const sole = soleSignerOf(task);
  if (sole !== undefined) return { code: "sole-signer", agent: sole };
  // One stage's owner may use up the last candidate of another.
  const open = stagesOf(task).filter((stage) => task.stages[stage].dispatch && ownerOf(task, stage) === undefined);
  const stage = open.find((each) => candidatesFor(roster, task, each).length === 0);
  return stage && { code: "no-owner", stage, candidates: task.stages[stage].dispatch?.candidates ?? [] };
}

/** Gives the dispatches of one comment for somebody whose right is established. A refusal leaves the undoing to the caller. */
export async function giveAll(changeset: Changeset, act: Act, by: Actor, asked: DispatchRequest[]): Promise<Ruling> {
  const [workspace, roster] = [await changeset.workspace(), await changeset.roster()];
  const known = await taskOfThread(changeset, act.thread);
  if (!known && act.thread.repo !== workspace.hub.id) return { code: "dispatch-outside-hub" };
  const number = known?.number ?? act.thread.number;
  if (!known || neverRan(known))
    await changeset.emit({ type: "TaskOpened", task: number, title: act.title || (asked[0]?.task ?? "") });
  const requests = (await startFlow(changeset, await changeset.task(number), asked)) ?? asked;
  if (isRefusal(requests)) return requests;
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
  if ((await changeset.task(number)) === task) return { code: "no-free-stage" };
  const carried = await carryToLaterStages(changeset, task, by, stages);
  const given = await changeset.task(number);
  const unfit = checkOwners(roster, given, [...stages, ...carried]);
  if (unfit) return unfit;
  const cycle = await cycleThrough(changeset, number);
  if (cycle) return { code: "wait-cycle", tasks: cycle };
  const restarts = stages.includes(task.current);
  const mends: Record<StallCause, boolean> = {
    silent: restarts,
    "checks-unfinished": restarts,
    "gave-up": restarts,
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
