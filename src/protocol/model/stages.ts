export const stageNames = ["A-draft", "B-refine", "C-audit", "D-sign"] as const;
export type StageName = (typeof stageNames)[number];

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
