import type { InboxPayload } from "../../github/webhooks/inbox-payloads.ts";
import { controllerOf } from "../../protocol/identity/roster.ts";
import { givePlan } from "../../protocol/plans/give-plan.ts";
import { openPlannedTask } from "../../protocol/plans/open-task.ts";
import { loadContext } from "../../render/load-context.ts";
import { renderRefusal } from "../../render/refusals.ts";
import type { Decision } from "./decision.ts";

export async function handlePlan(
  decision: Decision,
  { agent, plan }: Extract<InboxPayload, { kind: "plan" }>,
): Promise<void> {
  decision.outcome = await givePlan(decision.changeset, { agent, strength: "token" }, plan);
}

/** The publisher has opened a planned task's issue. A dispatch that no longer holds is handed to the controller there. */
export async function handlePlannedIssue(
  { changeset, intents }: Decision,
  { id, issue }: Extract<InboxPayload, { kind: "planned-issue" }>,
): Promise<void> {
  const refused = await openPlannedTask(changeset, id, issue);
  if (!refused) return;
  const thread = { repo: (await changeset.workspace()).hub.id, number: issue };
  const context = await loadContext(changeset, changeset.facts.hasToken, await changeset.task(issue), thread);
  const { id: speaker, login: to } = controllerOf(await changeset.roster());
  const body = renderRefusal(refused.refusal, context, {
    to,
    speaker,
    accepted: [],
    skipped: [],
    requests: refused.requests,
  });
  intents.push({ key: `planned-refusal:${id}`, write: { kind: "comment", thread, body } });
}
