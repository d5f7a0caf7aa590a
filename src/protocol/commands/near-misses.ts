import { entriesOf } from "../identity/accounts.ts";
import { checkRight } from "../identity/rights.ts";
import { controllerOf, sameName } from "../identity/roster.ts";
import { type Act, candidatesFor } from "../identity/speaker.ts";
import type { Changeset } from "../model/changeset.ts";
import { taskOfThread } from "../model/lookups.ts";
import type { Problem } from "../model/problems.ts";
import type { Request, RequestKind } from "../model/requests.ts";
import { isOver } from "../model/task.ts";
import { hasFlag, specOf } from "./table.ts";

/** Whether anyone who may be behind the sender has the right to this command, here and now. */
async function couldGive(changeset: Changeset, act: Act, kind: RequestKind | undefined): Promise<boolean> {
  if (kind === undefined || kind === "stage-block" || kind === "summary" || !("account" in act.from)) return true;
  const [workspace, task] = [await changeset.workspace(), await taskOfThread(changeset, act.thread)];
  const needsNoTask = hasFlag(kind, "taskOptional") && !hasFlag(kind, "undoes");
  // With no task, a pull request can still be approved or unlocked, and its approval taken back.
  const isForPull = !task && act.isPull && (kind === "sign" || kind === "unlock" || kind === "reject");
  if (!needsNoTask && !isForPull && (!task || isOver(task))) return false;
  const { account } = act.from;
  const agents = await candidatesFor(changeset, act, account, { likely: [] });
  // Only whoever can approve has an approval to take back.
  const mayGive = (agent: string): boolean =>
    isForPull && kind === "reject"
      ? sameName(agent, workspace.roster && controllerOf(workspace.roster).id)
      : !checkRight(kind, { agent, strength: "account" }, workspace.roster, task);
  if (agents.some(mayGive)) return true;
  const { who } = specOf(kind);
  const mayBeMaintainers = isForPull || (who.includes("maintainer") && entriesOf(workspace, account).length === 0);
  return mayBeMaintainers && changeset.facts.isMaintainer(workspace.hub.id, account);
}

/** Drops the near misses that are only prose: those that tell somebody else what to type, or repeat a clean command. */
export async function withoutProse(
  changeset: Changeset,
  act: Act,
  requests: Request[],
  problems: Problem[],
): Promise<{ requests: Request[]; problems: Problem[] }> {
  const isNearAck = (request: Request): boolean => request.kind === "ack" && request.nearMiss === true;
  const dispatches = [...requests, ...problems].some(({ kind }) => kind === "dispatch");
  const acknowledges = requests.some(isNearAck) && !dispatches && (await couldGive(changeset, act, "ack"));
  const kept: Problem[] = [];
  for (const problem of problems) {
    const isSaidCleanly = requests.some(({ kind }) => kind === problem.kind);
    const isProse =
      (dispatches && problem.kind !== "dispatch") ||
      isSaidCleanly ||
      (problem.code === "near-miss" && !(await couldGive(changeset, act, problem.kind)));
    if (problem.code !== "near-miss" || !isProse) kept.push(problem);
  }
  const meant = requests.filter((request) => acknowledges || !isNearAck(request));
  return { requests: meant, problems: kept };
}
