import { checkRight } from "../identity/rights.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Ruling } from "../model/refusals.ts";
import type { Actor } from "../model/values.ts";
import { checkPlan } from "./check.ts";
import type { Plan, PlanOutcome } from "./plan.ts";

/** Only the controller gives plans, and only under a whole roster. */
export async function checkMayPlan(changeset: Changeset, by: Actor): Promise<Ruling> {
  const { roster, fault, removed } = await changeset.workspace();
  if (removed) return { code: "no-roster" };
  return fault ? { code: "roster-broken", fault } : checkRight("dispatch", by, roster);
}

/** Takes the plan or refuses it, as one. Taking it reserves the outputs of its new tasks. Their issues come later. */
export async function givePlan(
  changeset: Changeset,
  by: Actor,
  plan: Plan,
  { dryRun = false } = {},
): Promise<PlanOutcome> {
  const refusal = await checkMayPlan(changeset, by);
  if (refusal) return { refusal };
  const checked = await checkPlan(changeset, by, plan);
  if ("problems" in checked) return checked;
  for (const order of dryRun ? [] : checked.orders) await changeset.emit({ type: "TaskPlanned", by, order });
  return { steps: checked.steps };
}
