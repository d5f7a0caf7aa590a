import { acts, type Standing } from "./acts.ts";
import type { Draft } from "./draft.ts";
import { taskOfThread } from "./lookups.ts";
import type { Problem } from "./problems.ts";
import type { Request, RequestKind } from "./requests.ts";
import { type Act, candidatesFor, checkRight, entriesOf } from "./speaker.ts";
import { isOver } from "./task.ts";

/** Whether anyone who may be behind the sender has the right to this command, here and now. */
async function couldGive(draft: Draft, act: Act, kind: RequestKind | undefined): Promise<boolean> {
  if (kind === undefined || kind === "stage-block" || kind === "summary" || !("account" in act.from)) return true;
  const [workspace, task] = [await draft.workspace(), await taskOfThread(draft, act.thread)];
  const needsNoTask = ["dispatch", "status", "help", "bifrost"].includes(kind);
  // With no task, a pull request can still be approved or unlocked.
  const isForPull = !task && act.isPull && (kind === "sign" || kind === "unlock");
  if (!needsNoTask && !isForPull && (!task || isOver(task))) return false;
  const { account } = act.from;
  const agents = await candidatesFor(draft, act, account, { act: kind, likely: [] });
  if (agents.some((agent) => !checkRight(kind, { agent, strength: "account" }, workspace.roster, task))) return true;
  const who: readonly Standing[] = acts[kind].who;
  const mayBeMaintainers = isForPull || (who.includes("maintainer") && entriesOf(workspace, account).length === 0);
  return mayBeMaintainers && draft.facts.isMaintainer(workspace.hub.id, account);
}

/** Drops the near misses that are only prose: those that tell somebody else what to type, or repeat a clean command. */
export async function withoutProse(
  draft: Draft,
  act: Act,
  requests: Request[],
  problems: Problem[],
): Promise<{ requests: Request[]; problems: Problem[] }> {
  const isNearAck = (request: Request): boolean => request.kind === "ack" && request.nearMiss === true;
  const dispatches = [...requests, ...problems].some(({ kind }) => kind === "dispatch");
  const acknowledges = requests.some(isNearAck) && !dispatches && (await couldGive(draft, act, "ack"));
  const kept: Problem[] = [];
  for (const problem of problems) {
    const isSaidCleanly = requests.some(({ kind }) => kind === problem.kind);
    const isProse =
      dispatches || isSaidCleanly || (problem.code === "near-miss" && !(await couldGive(draft, act, problem.kind)));
    if (problem.code !== "near-miss" || !isProse) kept.push(problem);
  }
  const meant = requests.filter((request) => acknowledges || !isNearAck(request));
  return { requests: meant, problems: kept };
}
