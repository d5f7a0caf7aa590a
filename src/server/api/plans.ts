import { randomUUID } from "node:crypto";
import { type PlanReceipt, planInput } from "../../api/plans.ts";
import { Batch } from "../../engine/decide/batch.ts";
import { factsOf } from "../../engine/decide/facts.ts";
import type { Runtime } from "../../engine/runtime.ts";
import { toIncoming } from "../../github/webhooks/inbox-payloads.ts";
import { Changeset } from "../../protocol/model/changeset.ts";
import type { State } from "../../protocol/model/state.ts";
import { checkMayPlan, givePlan } from "../../protocol/plans/give-plan.ts";
import { tasksOfPlan } from "../../protocol/plans/lookups.ts";
import { type Plan, type PlanOutcome, type PlanProblem, type PlanStep, planLimits } from "../../protocol/plans/plan.ts";
import { textFormatter } from "../../render/formatter.ts";
import { codeOfPlanProblem, describePlanProblem } from "../../render/plans.ts";
import { readPlan } from "../../syntax/plans/read-plan.ts";
import { redactKeepingLines } from "../../syntax/plans/secrets.ts";
import { readOptionsFor } from "../../syntax/results.ts";
import type { Caller } from "./caller.ts";
import { bodyOf, type RouteContext } from "./context.ts";
import { ApiError, parsed, refused } from "./errors.ts";
import type { LongPolls } from "./long-poll.ts";
import { inboxKeyFor, outcomeOf, patienceSeconds, sha256, storeOnce } from "./writes.ts";

// JSON may spend six bytes on one.
const bodyBytes = 6 * planLimits.bytes + 1024;
// Once no issue has been opened for this long, the rest are waiting for the write budget.
const standstillSeconds = 3;
const tooLarge: PlanProblem = { code: "plan-too-large", line: 1 };

function refusedPlan(found: PlanProblem[], { workspace }: Caller): ApiError {
  const { say } = textFormatter(workspace);
  const problems = found.map((problem) => ({
    line: problem.line,
    code: codeOfPlanProblem(problem),
    message: describePlanProblem(problem, workspace),
  }));
  const message = [
    say("计划没有执行，也没有开任何 issue。", "The plan was refused, and nothing was opened."),
    ...problems.map((each) => each.message),
  ];
  const next = say("改正这些地方，再把整份计划交一次。", "Mend these, and give the whole plan again.");
  return new ApiError(422, { code: "plan-refused", message: message.join("\n"), next, problems });
}

async function receiptFor(
  state: State,
  status: PlanReceipt["status"],
  { title }: Plan,
  steps: PlanStep[],
): Promise<PlanReceipt> {
  const issues = new Map((await tasksOfPlan(state, title)).map(({ id, issue }) => [id, issue]));
  const tasks = steps.map(({ id, heading, waitsFor, state, level }) => ({
    title: heading,
    issue: issues.get(id) ?? null,
    waitsFor,
    state,
    step: level + 1,
  }));
  return { status, title, tasks };
}

/** Waits while the issues are being opened, so that the answer can give their numbers. */
async function awaitIssues(waiting: LongPolls, caller: Caller, steps: PlanStep[], signal: AbortSignal): Promise<void> {
  const end = performance.now() + patienceSeconds * 1000;
  for (const { id } of steps) {
    const seconds = Math.max(0, Math.min(standstillSeconds, (end - performance.now()) / 1000));
    const issue = await waiting.until(
      { workspace: caller.workspace.hub.id, seconds, signal },
      async (state) => (await state.get("planned", id))?.issue,
      (found) => found !== undefined,
    );
    if (issue === undefined) return;
  }
}

export interface PlanSubmission {
  text: string;
  dryRun: boolean;
  key?: string;
  signal: AbortSignal;
}

/** A dry run is decided here, on a changeset that is dropped. A real one goes through the inbox. */
export async function submitPlan(
  runtime: Runtime,
  waiting: LongPolls,
  caller: Caller,
  submission: PlanSubmission,
): Promise<PlanReceipt> {
  const { text, dryRun, key: given = randomUUID(), signal } = submission;
  const { store, roster, agent } = caller;
  const [hub, by] = [caller.workspace.hub.id, { agent: agent.id, strength: "token" } as const];
  const trial = (): Changeset => new Changeset(store.state(hub), factsOf(new Batch(runtime, hub)), runtime.now());
  const refusal = await checkMayPlan(trial(), by);
  if (refusal) throw refused(refusal, caller);
  if (Buffer.byteLength(text) > planLimits.bytes) throw refusedPlan([tooLarge], caller);
  const plan = await readPlan(await redactKeepingLines(text), readOptionsFor(roster));
  let outcome: PlanOutcome | null | undefined;
  if (dryRun || plan.problems.length > 0) {
    outcome = await givePlan(trial(), by, plan, { dryRun: true });
  } else {
    const key = inboxKeyFor(caller, given);
    const item = toIncoming(hub, runtime.now(), { kind: "plan", agent: agent.id, plan }, key);
    const wasRestored = await storeOnce(runtime, hub, item, sha256(plan));
    outcome = await outcomeOf<PlanOutcome>(waiting, caller, key, signal);
    if (outcome === undefined) return { status: "pending", title: plan.title, tasks: [] };
    // With no roster the engine drops a call unheard.
    outcome ??= wasRestored ? await givePlan(trial(), by, plan, { dryRun: true }) : { refusal: { code: "no-roster" } };
  }
  if ("refusal" in outcome) throw refused(outcome.refusal, caller);
  if ("problems" in outcome) throw refusedPlan(outcome.problems, caller);
  if (!dryRun) await awaitIssues(waiting, caller, outcome.steps, signal);
  return receiptFor(store.state(hub), dryRun ? "checked" : "accepted", plan, outcome.steps);
}

export async function postPlan(
  c: RouteContext,
  runtime: Runtime,
  waiting: LongPolls,
  caller: Caller,
): Promise<Response> {
  const input = parsed(planInput, await bodyOf(c, bodyBytes, refusedPlan([tooLarge], caller).error));
  const key = c.req.header("idempotency-key");
  const receipt = await submitPlan(runtime, waiting, caller, { ...input, key, signal: c.req.raw.signal });
  return c.json(receipt, receipt.status === "pending" ? 202 : 200);
}
