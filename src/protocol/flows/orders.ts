import { agentNamed, type Flow, type FlowStage, type Roster } from "../identity/roster.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Refusal } from "../model/refusals.ts";
import { type DispatchRequest, omissibleFields } from "../model/requests.ts";
import { firstStage, type StageName, stageNames, stageTable } from "../model/stages.ts";
import { isSkipped, type Task } from "../model/task.ts";
import type { TaskFlow } from "../model/values.ts";
import { flowNamed, ownersOf, stagesOfFlow } from "./roster-flows.ts";

/** A dispatch with nothing left out. With `candidates`, its owner is picked when the stage can start. */
export type Order = DispatchRequest & { candidates?: string[] };

/** The owner of a dispatch that leaves it open. */
export const openOwner = "auto";

function isAuto(roster: Roster, typed: string): boolean {
  const agent = agentNamed(roster, typed);
  return /^(?:auto|自[动動])$/i.test(typed.trim()) && (!agent || agent.entry.includes("*"));
}

function ownedBy(owners: string[]): Pick<Order, "agent" | "candidates"> {
  const [only, another] = owners;
  return only !== undefined && another === undefined ? { agent: only } : { agent: openOwner, candidates: owners };
}

function filled(request: DispatchRequest, known: Pick<Order, "inputs" | "expect" | "signer">): DispatchRequest {
  const kept = (request.omitted ?? []).flatMap((field) => (field === "lock" ? [] : [[field, known[field]]]));
  return { ...request, ...Object.fromEntries(kept), omitted: undefined };
}

function laterOrder(roster: Roster, stage: StageName, step: FlowStage, first: Order, before: Order): Order {
  const isAudit = stageTable[stage].owner === "auditor";
  const words = isAudit ? { zh: "审核：", en: "Audit: " } : { zh: "润色：", en: "Refine: " };
  const outputs = step.output === undefined ? (isAudit ? [] : first.outputs) : [step.output].flat();
  return {
    kind: "dispatch",
    ...ownedBy(ownersOf(roster, step)),
    stage,
    task: step.task ?? words[roster.language] + first.task,
    inputs: before.outputs.filter((output) => !/(?:^|:)commit$/i.test(output)),
    outputs,
    expect: step.expect ?? (isAudit || step.output !== undefined ? "" : first.expect),
    signer: step.signer,
    backup: step.backup,
  };
}

function ordersOfFlow(roster: Roster, flow: Flow, request: DispatchRequest): Order[] {
  const { signer, expect = "", backup, output = [] } = flow.A;
  const first: Order = {
    ...filled(request, { inputs: [], expect, signer }),
    ...(isAuto(roster, request.agent) && ownedBy(ownersOf(roster, flow.A))),
    stage: firstStage,
    outputs: request.outputs.length > 0 ? request.outputs : [output].flat(),
    backup: request.backup ?? backup,
  };
  const orders = [first];
  for (const { stage, step } of stagesOfFlow(flow).slice(1))
    orders.push(laterOrder(roster, stage, step, first, orders.at(-1) ?? first));
  return orders;
}

function keptByTask(roster: Roster, name: string, flow: Flow): TaskFlow {
  const owners = Object.fromEntries(stagesOfFlow(flow).map(({ stage, step }) => [stage, ownersOf(roster, step)]));
  const skipped = stageNames.filter((stage) => stageTable[stage].needsDispatch && !(stage in owners));
  return { name, skipped, owners, ...(flow.selfSign && { selfSign: true }) };
}

/** If a comment's dispatches start a flow, gives it to the task and returns an order for each of its stages. */
export async function startFlow(
  changeset: Changeset,
  task: Task,
  requests: DispatchRequest[],
): Promise<Order[] | Refusal | undefined> {
  const roster = await changeset.roster();
  const [request, another] = requests;
  const named = requests.find(({ flow }) => typeof flow === "string")?.flow ?? undefined;
  if (task.phase !== "pending") {
    const isOwn = named === undefined || named.toLowerCase() === task.flow?.name.toLowerCase();
    return isOwn ? undefined : { code: "flow-misplaced", flow: task.flow?.name };
  }
  if (!request || another || (request.stage ?? firstStage) !== firstStage) {
    return named === undefined ? undefined : { code: "flow-misplaced" };
  }
  const typed = request.flow === null ? undefined : (named ?? roster.defaultFlow);
  if (typed === undefined) return undefined;
  const found = flowNamed(roster, typed);
  if (!found) return { code: "unknown-flow", flow: typed, flows: Object.keys(roster.flows ?? {}) };
  await changeset.emit({ type: "FlowChosen", task: task.number, flow: keptByTask(roster, found.name, found.flow) });
  return ordersOfFlow(roster, found.flow, request);
}

/** In a task with a flow, what a dispatch leaves out is kept from the one that it replaces. */
export function completeOrder(roster: Roster, task: Task, stage: StageName, request: Order): Order | Refusal {
  const { flow } = task;
  const { dispatch } = task.stages[stage];
  if (flow && isSkipped(task, stage)) return { code: "stage-skipped", stage, flow: flow.name };
  if (flow && request.omitted?.length && !stageTable[stage].needsDispatch) return { code: "no-free-stage" };
  if (request.omitted?.length && !(flow && dispatch)) {
    const detail = request.omitted.map((field) => omissibleFields[field]).join(", ");
    return { code: "unreadable", problems: [{ code: "missing-field", kind: "dispatch", detail }] };
  }
  const isKept = request.omitted?.length && agentNamed(roster, dispatch?.backup ?? "");
  const backup = request.backup ?? (isKept ? dispatch?.backup : undefined);
  const order = dispatch ? { ...filled(request, dispatch), backup } : request;
  if (request.candidates || !isAuto(roster, request.agent)) return order;
  const owners = flow?.owners[stage];
  if (owners) return { ...order, ...ownedBy(owners) };
  return roster.flows ? { code: "no-owner", stage, candidates: [] } : order;
}
