import { sameName } from "../../protocol/identity/roster.ts";
import { homeThread } from "../../protocol/model/lookups.ts";
import { currentAttempt } from "../../protocol/model/task.ts";
import type { Thread } from "../../protocol/model/values.ts";
import { languageOf } from "../../protocol/model/workspace.ts";
import type { RunnerAct } from "../../protocol/work/acts.ts";
import { decideRunnerAct } from "../../protocol/work/decide.ts";
import { ownersJob } from "../../protocol/work/jobs.ts";
import type { WorkRefusal } from "../../protocol/work/refusals.ts";
import { renderFindings } from "../../render/deliveries.ts";
import type { Decision } from "./decision.ts";

export interface RunnerOutcome {
  refusal?: WorkRefusal;
}

/** Rules on what a runner says. Only an audit's findings become a comment. */
export async function handleRunnerAct(decision: Decision, issue: Thread, agent: string, act: RunnerAct): Promise<void> {
  const { changeset } = decision;
  decision.outcome = { refusal: await decideRunnerAct(changeset, agent, issue.number, act) } satisfies RunnerOutcome;
  if (act.kind !== "run" && act.kind !== "deliver") return;
  const task = await changeset.task(issue.number);
  if (!sameName(currentAttempt(task)?.owner, agent)) return;
  if (act.kind === "deliver") return void decision.presence.push({ agent, task: task.number });
  const thread = await homeThread(changeset, task);
  if (!thread || !act.run.message || ownersJob(task)?.kind !== "review") return;
  decision.presence.push({ agent, task: task.number });
  const body = renderFindings(agent, act.run.message, languageOf(await changeset.workspace()));
  decision.intents.push({ key: `findings:${decision.cause}`, write: { kind: "comment", thread, body } });
}
