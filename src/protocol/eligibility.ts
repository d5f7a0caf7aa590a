import { cleanPattern, contains } from "./paths.ts";
import type { Ruling } from "./refusals.ts";
import { type Agent, type Roster, sameName } from "./roster.ts";
import type { StageName } from "./stages.ts";
import { ownerOf, type Task } from "./task.ts";

/** Whether an agent may own a stage under the stage's present dispatch. */
export function checkOwner(roster: Roster, task: Task, stage: StageName, agent: Agent): Ruling {
  const { dispatch } = task.stages[stage];
  if (!dispatch) return undefined;
  if (!roster.selfSign && sameName(dispatch.signer, agent.id)) return { code: "self-sign", agent: agent.id };
  if (agent.role === "verifier") {
    const areas = roster.reviewArea.flatMap((area) => cleanPattern(area.replace(/^\//, "")) ?? []);
    const outside = dispatch.outputs.find((output) => !areas.some((area) => contains(area, output)));
    const path = dispatch.anyPath ? "commit" : outside;
    if (path !== undefined) return { code: "outside-review-area", agent: agent.id, path, area: roster.reviewArea };
  }
  const rivals =
    stage === "C-audit"
      ? [...task.writers, ownerOf(task, "A-draft"), ownerOf(task, "B-refine")]
      : [ownerOf(task, "C-audit")];
  return rivals.some((id) => sameName(id, agent.id)) ? { code: "auditor-wrote", agent: agent.id } : undefined;
}
