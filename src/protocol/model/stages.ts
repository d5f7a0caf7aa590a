export const stageNames = ["A-draft", "B-refine", "C-audit", "D-sign"] as const;
export type StageName = (typeof stageNames)[number];

interface StageRules {
  needsDispatch: boolean;
  needsAck: boolean;
  /** Whether its dispatch must name an output. */
  needsOutputs: boolean;
  /** Who may own it. Nobody is both a writer and the auditor of one task. */
  owner: "writer" | "auditor" | "controller";
  /** `named` is the dispatch's signer, or a deputy or the controller in its place. */
  signer: "named" | "controller";
  /** What its signature covers: the stage's own files, or the whole change and the branch that it goes into. */
  covers: "outputs" | "change";
}

const dispatched = { needsDispatch: true, needsAck: true, signer: "named", covers: "outputs" } as const;

/** All that sets one stage apart from another. The rules ask this table, and never compare a stage's name. */
export const stageTable: Record<StageName, StageRules> = {
  "A-draft": { ...dispatched, owner: "writer", needsOutputs: true },
  "B-refine": { ...dispatched, owner: "writer", needsOutputs: true },
  "C-audit": { ...dispatched, owner: "auditor", needsOutputs: false },
  "D-sign": {
    needsDispatch: false,
    needsAck: false,
    needsOutputs: false,
    owner: "controller",
    signer: "controller",
    covers: "change",
  },
};

export const [firstStage, lastWritingStage, auditStage, finalStage] = stageNames;
export const writingStages = stageNames.filter((stage) => stageTable[stage].owner === "writer");

/** Whether completing the stage makes the task done. */
export function isFinal(stage: StageName | undefined): boolean {
  return stage === finalStage;
}

/** Reads `A`, `a-draft` and the like. */
export function stageNamed(text: string): StageName | undefined {
  const typed = text.trim().toLowerCase();
  return stageNames.find((name) => name.toLowerCase() === typed || name.charAt(0).toLowerCase() === typed);
}

export function stageIndex(stage: StageName): number {
  return stageNames.indexOf(stage);
}

export function stageBefore(stage: StageName): StageName | undefined {
  return stageNames[stageIndex(stage) - 1];
}

export function stageAfter(stage: StageName): StageName | undefined {
  return stageNames[stageIndex(stage) + 1];
}

export function stagesFrom(stage: StageName): StageName[] {
  return stageNames.slice(stageIndex(stage));
}
