import type { Changeset } from "../model/changeset.ts";
import { firstStage, type StageName, stageNames } from "../model/stages.ts";
import type { Task } from "../model/task.ts";
import type { Actor, Dispatch } from "../model/values.ts";

function isSame(one: unknown, other: unknown): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** A later stage's dispatch, with what it had from A's old dispatch as A's new one says it. */
function following(later: Dispatch, was: Dispatch, is: Dispatch): Dispatch {
  const refines = isSame([later.outputs, later.anyPath], [was.outputs, was.anyPath]);
  const reads = was.outputs.length > 0 && isSame(later.inputs, was.outputs);
  // A check may be the flow's own demand on this stage, so none is taken away.
  const keepsChecks = (later.checks ?? []).every((check) => is.checks?.includes(check));
  const expects = refines && later.expect === was.expect && keepsChecks;
  return {
    ...later,
    ...(reads && { inputs: is.outputs }),
    ...(refines && { outputs: is.outputs, anyPath: is.anyPath }),
    ...(expects && { expect: is.expect, ...(is.checks && { checks: is.checks }) }),
  };
}

/**
 * In a flow, B and C work on what A writes. So when A is dispatched anew with other outputs or another 期望, they follow,
 * unless they are among the stages `given` with it. Gives the stages that did.
 */
export async function carryToLaterStages(
  changeset: Changeset,
  before: Task,
  by: Actor,
  given: StageName[],
): Promise<StageName[]> {
  const { number: task, repo, flow, stages } = await changeset.task(before.number);
  const [was, is] = [before.stages[firstStage].dispatch, stages[firstStage].dispatch];
  if (!flow || !was || !is || repo === undefined) return [];
  const carried: StageName[] = [];
  for (const stage of stageNames.filter((each) => each !== firstStage && !given.includes(each))) {
    const later = stages[stage].dispatch;
    const dispatch = later && following(later, was, is);
    if (!dispatch || isSame(dispatch, later)) continue;
    await changeset.emit({ type: "Dispatched", task, stage, by, repo, dispatch });
    carried.push(stage);
  }
  return carried;
}
