import { cleanPattern, contains } from "../model/paths.ts";
import type { Ruling } from "../model/refusals.ts";
import { auditStage, type StageName, stagesFrom, stageTable, writingStages } from "../model/stages.ts";
import { ownerOf, type Task } from "../model/task.ts";
import { type Agent, agentNamed, type Roster, sameName } from "./roster.ts";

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
    stageTable[stage].owner === "auditor"
      ? [...task.writers, ...writingStages.map((each) => ownerOf(task, each))]
      : [ownerOf(task, auditStage)];
  return rivals.some((id) => sameName(id, agent.id)) ? { code: "auditor-wrote", agent: agent.id } : undefined;
}

export interface Vacancy {
  stage: StageName;
  agent: string;
  as: "owner" | "signer";
}

/** The first unfinished stage whose owner or signer the roster no longer has, or no longer allows. */
export function vacancyIn(task: Task, roster: Roster): Vacancy | undefined {
  for (const stage of task.phase === "open" ? stagesFrom(task.current) : []) {
    const { dispatch } = task.stages[stage];
    if (!dispatch) continue;
    const id = ownerOf(task, stage) ?? dispatch.owner;
    const owner = agentNamed(roster, id);
    if (!owner || checkOwner(roster, task, stage, owner)) return { stage, agent: id, as: "owner" };
    if (!agentNamed(roster, dispatch.signer)) return { stage, agent: dispatch.signer, as: "signer" };
  }
  return undefined;
}
