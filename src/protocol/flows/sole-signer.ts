import { sameName } from "../identity/roster.ts";
import { type StageName, stageNames, stageTable } from "../model/stages.ts";
import { ownerOf, type Task } from "../model/task.ts";

export interface Parties {
  stage: StageName;
  owner?: string;
  signer?: string;
}

/** The first writing stage whose work nobody but its owner signs, at that stage or a later one before D. */
export function soleSignerAmong(stages: Parties[]): Parties | undefined {
  return stages.find(
    ({ stage, owner }, index) =>
      stageTable[stage].owner === "writer" && stages.slice(index).every(({ signer }) => sameName(signer, owner)),
  );
}

/** The writer whose work would reach D with no other signature, were one stage's owner or signer as given. */
export function soleSignerOf(task: Task, change?: Parties): string | undefined {
  if (!task.flow || task.flow.selfSign) return undefined;
  const stages = stageNames.flatMap((stage): Parties[] => {
    const { dispatch, attempt } = task.stages[stage];
    const parties = { stage, owner: ownerOf(task, stage), signer: attempt?.signature?.by.agent ?? dispatch?.signer };
    return dispatch ? [{ ...parties, ...(change?.stage === stage && change) }] : [];
  });
  return soleSignerAmong(stages)?.owner;
}
