import { agentNamed, type Role, type Roster, sameName } from "../protocol/identity/roster.ts";
import type { Event, EventOf } from "../protocol/model/events.ts";
import { sameFiles } from "../protocol/model/paths.ts";
import type { State } from "../protocol/model/state.ts";
import { isOver, ownerOf, type Task } from "../protocol/model/task.ts";
import type { Actor } from "../protocol/model/values.ts";

// Stated apart from the code that decides, so that a fault there does not hide itself here.
// A rule may be added only if every ledger that an earlier version wrote obeys it.

type StageEvent = Extract<Event, { task: number; stage: string }>;

interface Right {
  roles: Role[];
  named?: (string | undefined)[];
  maintainer?: boolean;
}

function lacks(roster: Roster | undefined, by: Actor, act: string, right: Right): string | undefined {
  const role = roster && agentNamed(roster, by.agent)?.role;
  const named = right.named?.some((id) => sameName(id, by.agent));
  const may = by.maintainer ? right.maintainer : role && (named || right.roles.includes(role));
  return may ? undefined : `${by.agent} had no right to ${act}`;
}

const controllerOrMaintainer: Right = { roles: ["controller"], maintainer: true };

function inSignature(
  { stage, mark: attestation }: EventOf<"Signed">,
  task: Task,
  roster: Roster | undefined,
): string | undefined {
  const { by } = attestation;
  if (by.strength === "asserted" && roster?.sharedAccounts === "refuse")
    return "the roster refused asserted signatures";
  if (stage === "D-sign") return lacks(roster, by, "sign D-sign", { roles: ["controller"] });
  const { dispatch, attempt } = task.stages[stage];
  if (attempt?.acknowledgedAt === undefined) return `${stage} was signed before it was acknowledged`;
  if (dispatch?.checks && attempt.checks?.passed === false && attempt.checks.commit === attestation.commit)
    return `${stage} was signed while its checks were awaited`;
  if (roster?.selfSign === false && sameName(attempt.owner, by.agent)) return `${by.agent} signed its own work`;
  return lacks(roster, by, `sign ${stage}`, { roles: ["controller", "deputy"], named: [dispatch?.signer] });
}

function inStage(event: StageEvent, task: Task, roster: Roster | undefined): string | undefined {
  const { stage } = event;
  const { dispatch, attempt } = task.stages[stage];
  if (isOver(task)) return `task ${task.number} was already ${task.phase}`;
  if (task.flow?.skipped.includes(stage)) return `task ${task.number} has no ${stage} in its flow`;
  if (event.type === "Dispatched") return lacks(roster, event.by, "dispatch", { roles: ["controller"] });
  if (stage !== task.current) return `task ${task.number} was at ${task.current}, not ${stage}`;
  const signers: Right = { roles: ["controller", "deputy"], named: [dispatch?.signer] };
  const objectors = task.objections?.map(({ by }) => by.agent) ?? [];
  switch (event.type) {
    case "AttemptStarted": {
      if (!dispatch && stage !== "D-sign") return `${stage} started with no dispatch`;
      const wrote = stage === "C-audit" && task.writers.some((writer) => sameName(writer, event.owner));
      return wrote ? `${event.owner} audited its own work` : undefined;
    }
    case "Acknowledged":
    case "DeliveryBegun":
      return sameName(attempt?.owner, event.by.agent) ? undefined : `${event.by.agent} did not own ${stage}`;
    case "Signed":
      return inSignature(event, task, roster);
    case "Locked":
      if (!attempt?.signature && !attempt?.handIn) return `${stage} was locked before a hand-in or a signature`;
      return lacks(roster, event.mark.by, `lock ${stage}`, signers);
    case "Rejected":
      return lacks(roster, event.by, "reject", {
        ...signers,
        named: [dispatch?.signer, ownerOf(task, "C-audit"), ...objectors],
      });
    case "StageCompleted":
      if (objectors.length > 0) return `${stage} completed over an objection of ${objectors.join(", ")}`;
      if (!attempt?.signature || !attempt.lock) return `${stage} completed without both a signature and a lock`;
      return sameFiles(attempt.signature.files, attempt.lock.files)
        ? undefined
        : `${stage} was signed and locked on different files`;
    default:
      return undefined;
  }
}

function inChoiceOfFlow({ flow }: EventOf<"FlowChosen">, task: Task, roster: Roster | undefined): string | undefined {
  if (task.phase !== "pending") return `task ${task.number} took a flow after its first dispatch`;
  const defined = roster?.flows?.[flow.name];
  if (!defined) return `the roster had no flow ${flow.name}`;
  const cut = flow.skipped.find(
    (stage) => !(stage === "B-refine" && !defined.B) && !(stage === "C-audit" && !defined.C),
  );
  if (cut) return `the flow ${flow.name} did not leave out ${cut}`;
  return flow.selfSign && !defined.selfSign ? `the flow ${flow.name} did not allow selfSign` : undefined;
}

/** What is wrong with an event, given the state before it and so the roster of its time. */
export async function ruleBrokenBy(event: Event, state: Pick<State, "get">): Promise<string | undefined> {
  const roster = (await state.get("workspace", ""))?.roster;
  if (event.type === "ForceUnlock") return lacks(roster, event.by, "force a lock open", controllerOrMaintainer);
  if (event.type === "PullApproved") return lacks(roster, event.mark.by, "approve", controllerOrMaintainer);
  if (event.type === "TaskPlanned") {
    if (await state.get("planned", event.order.id)) return "a task of a plan was ordered twice";
    return lacks(roster, event.by, "give a plan", { roles: ["controller"] });
  }
  if (event.type === "PlannedIssueOpened") {
    const earlier = (await state.get("planned", event.id))?.issue;
    return earlier === undefined ? undefined : `a task of a plan had issue ${earlier} already`;
  }
  if (!("task" in event)) return undefined;
  const task = await state.get("task", event.task);
  if (event.type === "TaskOpened") {
    const mayOpen = !task || (task.phase === "cancelled" && task.repo === undefined);
    return mayOpen ? undefined : `task ${event.task} was already open`;
  }
  if (!task) return `task ${event.task} was never opened`;
  // A run or a delivery may end after its stage or its task has.
  if (event.type === "RunReported") return undefined;
  if (event.type === "Delivered") {
    const wasNamed = task.agents.some((agent) => sameName(agent, event.by.agent));
    return wasNamed ? undefined : `${event.by.agent} had no part in task ${event.task}`;
  }
  if (event.type === "Cancelled") return event.by && lacks(roster, event.by, "cancel", controllerOrMaintainer);
  if (event.type === "FlowChosen") return inChoiceOfFlow(event, task, roster);
  if (event.type === "StaleAccepted") return lacks(roster, event.by, "accept stale work", { roles: ["controller"] });
  if (event.type === "HotFixed") return lacks(roster, event.fix.by, "approve a hot fix", controllerOrMaintainer);
  if (event.type === "AttemptStarted" && task.stages[event.stage].owner === undefined) {
    for (const number of task.stages[event.stage].dispatch?.after ?? []) {
      if (!(await state.get("task", number))?.merge)
        return `task ${task.number} started before task ${number} was merged`;
    }
  }
  if (event.type === "ObjectionEnded") {
    const roles: Role[] = event.how === "withdrawn" ? ["controller"] : [];
    return lacks(roster, event.by, `end the objection of ${event.agent}`, { roles, named: [event.agent] });
  }
  if (event.type === "MergeHeld" || event.type === "MergeConflicted")
    return task.phase === "done" && roster?.merge === "auto"
      ? undefined
      : `task ${event.task} was not the bot's to merge`;
  if (event.type === "Merged")
    return task.phase === "done" ? undefined : `task ${event.task} merged before it was done`;
  return "stage" in event ? inStage(event, task, roster) : undefined;
}
