import { giveAll } from "../commands/dispatch.ts";
import { checkRight } from "../identity/rights.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Refusal, Ruling } from "../model/refusals.ts";
import type { DispatchRequest } from "../model/requests.ts";
import { firstStage } from "../model/stages.ts";
import type { Actor } from "../model/values.ts";
import type { OrderedDispatch } from "./events.ts";
import { awaitedIssues } from "./lookups.ts";

/** Which of a task's dispatches starts it. They may name their stages in any order. */
export function startingIndex(dispatches: Pick<OrderedDispatch, "stage">[]): number {
  return Math.max(
    dispatches.findIndex(({ stage }) => stage === firstStage),
    0,
  );
}

/** The dispatches as requests, of which the one that starts the task waits for these issues too. */
export function requestsFor(dispatches: OrderedDispatch[], issues: number[]): DispatchRequest[] {
  return dispatches.map((dispatch, index) => {
    const after = [...new Set([...(dispatch.after ?? []), ...issues.map((issue) => `#${issue}`)])];
    return { kind: "dispatch", ...dispatch, ...(index === startingIndex(dispatches) && { after }) };
  });
}

/** Dispatches on an issue, under the rules for any dispatch. The caller undoes what a refusal leaves. */
export async function dispatchOn(
  changeset: Changeset,
  { issue, heading, by }: { issue: number; heading: string; by: Actor },
  requests: DispatchRequest[],
): Promise<Ruling> {
  const thread = { repo: (await changeset.workspace()).hub.id, number: issue };
  return giveAll(
    changeset,
    { from: { agent: by.agent }, thread, isPull: false, title: heading, late: false },
    by,
    requests,
  );
}

/**
 * A planned task has got its issue, and is dispatched there. The roster or other tasks may have changed since the plan
 * was checked. Then the task stays pending, and the refusal is returned for the controller to be told.
 */
export async function openPlannedTask(
  changeset: Changeset,
  id: string,
  issue: number,
): Promise<{ refusal: Refusal; requests: DispatchRequest[] } | undefined> {
  const planned = await changeset.get("planned", id);
  if (!planned || planned.issue !== undefined) return undefined;
  await changeset.emit({ type: "PlannedIssueOpened", id, issue });
  const known = await changeset.get("task", issue);
  if (!known) await changeset.emit({ type: "TaskOpened", task: issue, title: planned.heading });
  // The controller has been quicker, and has dispatched or cancelled it by hand.
  else if (known.phase !== "pending") return undefined;
  const requests = requestsFor(planned.dispatches, await awaitedIssues(changeset, planned));
  const undo = changeset.savepoint();
  const refusal =
    checkRight("dispatch", planned.by, await changeset.roster()) ??
    (await dispatchOn(changeset, { ...planned, issue }, requests));
  if (refusal) undo();
  return refusal && { refusal, requests };
}
