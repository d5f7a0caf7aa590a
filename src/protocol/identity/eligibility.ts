import { soleSignerOf } from "../flows/sole-signer.ts";
import { cleanPattern, contains } from "../model/paths.ts";
import type { Ruling } from "../model/refusals.ts";
import { auditStage, type StageName, stagesFrom, stageTable, writingStages } from "../model/stages.ts";
import { ownerOf, type Task } from "../model/task.ts";
import { type Agent, agentNamed, type Roster, sameName } from "./roster.ts";

/** A verifier writes only in the review area. */
export function mayWrite(roster: Roster, agent: Agent, output: string): boolean {
  const areas = roster.reviewArea.flatMap((area) => cleanPattern(area.replace(/^\//, "")) ?? []);
  return agent.role !== "verifier" || areas.some((area) => contains(area, output));
}

/** Whether an agent may own a stage under the stage's present dispatch. */
export function checkOwner(roster: Roster, task: Task, stage: StageName, agent: Agent): Ruling {
  const { dispatch } = task.stages[stage];
  if (!dispatch) return undefined;
  if (!roster.selfSign && sameName(dispatch.signer, agent.id)) return { code: "self-sign", agent: agent.id };
  if (agent.role === "verifier") {
    const outside = dispatch.outputs.find((output) => !mayWrite(roster, agent, output));
    const path = dispatch.anyPath ? "commit" : outside;
    if (path !== undefined) return { code: "outside-review-area", agent: agent.id, path, area: roster.reviewArea };
  }
  const rivals =
    stageTable[stage].owner === "auditor"
      ? [...task.writers, ...writingStages.map((each) => ownerOf(task, each))]
      : [ownerOf(task, auditStage) ?? lastAuditor(roster, task)];
  if (rivals.some((id) => sameName(id, agent.id))) return { code: "auditor-wrote", agent: agent.id };
  const sole = soleSignerOf(task, { stage, owner: agent.id });
  return sameName(sole, agent.id) ? { code: "sole-signer", agent: agent.id } : undefined;
}

/** Those of an `auto` dispatch's candidates who may own the stage now. Its signer never may. */
export function candidatesFor(roster: Roster, task: Task, stage: StageName): Agent[] {
  const { candidates = [], signer } = task.stages[stage].dispatch ?? {};
  return candidates
    .flatMap((id) => agentNamed(roster, id) ?? [])
    .filter((agent) => !sameName(agent.id, signer) && !checkOwner(roster, task, stage, agent));
}

function lastAuditor(roster: Roster, task: Task): string | undefined {
  const [only, another] = candidatesFor(roster, task, auditStage);
  return another ? undefined : only?.id;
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
    const id = ownerOf(task, stage);
    const owner = id === undefined ? candidatesFor(roster, task, stage)[0] : agentNamed(roster, id);
    if (!owner || checkOwner(roster, task, stage, owner))
      return { stage, agent: id ?? dispatch.candidates?.join(", ") ?? "", as: "owner" };
    if (!agentNamed(roster, dispatch.signer)) return { stage, agent: dispatch.signer, as: "signer" };
  }
  return undefined;
}
