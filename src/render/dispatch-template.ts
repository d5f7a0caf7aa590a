import type { Language } from "../protocol/identity/roster.ts";
import type { DispatchRequest } from "../protocol/model/requests.ts";
import { type StageName, stageBefore, stageTable } from "../protocol/model/stages.ts";
import type { Dispatch } from "../protocol/model/values.ts";
import { languageOf, repoWithId } from "../protocol/model/workspace.ts";
import { sayIn } from "../text/markdown.ts";
import { commandFor } from "./commands.ts";
import { controllerIn, type RenderContext } from "./context.ts";

/** A longer value is left for the controller to fill in, because a clipped one would be posted as if whole. */
export const maxFilledLength = 3000;

export function outputsOf({ workspace, task }: RenderContext, dispatch: Dispatch): string[] {
  const repo = workspace.content.find(({ id }) => id === task?.repo);
  const outputs = dispatch.anyPath ? ["commit"] : dispatch.outputs;
  return outputs.map((path) => (repo ? `${repo.name}:${path}` : path));
}

export function asRequest(context: RenderContext, stage: StageName, dispatch: Dispatch): DispatchRequest {
  const { owner, task, inputs, expect, signer, backup } = dispatch;
  const outputs = outputsOf(context, dispatch);
  const after = dispatch.after?.length ? { after: dispatch.after.map((number) => `#${number}`) } : {};
  return { kind: "dispatch", agent: owner, stage, task, inputs, outputs, expect, signer, backup, ...after };
}

/** What the stage's own dispatch says, or else what follows from the stage before. */
export function knownOf(context: RenderContext, stage: StageName): Partial<DispatchRequest> {
  const { task, workspace } = context;
  const own = task?.stages[stage].dispatch;
  // A dispatch that names a cancelled task is refused.
  const after = own?.after?.filter((number) => !context.lostTasks?.includes(number));
  if (own) return asRequest(context, stage, { ...own, after });
  const before = stageBefore(stage);
  const earlier = before && task?.stages[before].dispatch;
  if (!task || !earlier) return { task: task?.title };
  const say = sayIn(languageOf(workspace));
  const outputs = outputsOf(context, earlier);
  const inputs = earlier.anyPath ? [] : outputs;
  const { signer, expect } = earlier;
  return stageTable[stage].owner === "auditor"
    ? { task: say("审核：", "Audit: ") + task.title, inputs, outputs: [], expect: "", signer }
    : { task: say("润色：", "Refine: ") + task.title, inputs, outputs, expect, signer };
}

export function blankDispatch(language: Language): DispatchRequest {
  const say = sayIn(language);
  return {
    kind: "dispatch",
    agent: "<agent>",
    task: say("<要做什么>", "<what to do>"),
    inputs: [say("<路径或无>", "<paths or none>")],
    outputs: [say("<路径>", "<paths>")],
    expect: say("<字数等要求或无>", "<requirements or none>"),
    signer: "<agent>",
  };
}

/** A dispatch for the controller to post, with `<…>` for what is not known or is listed in `blank`. */
export function dispatchTemplate(
  context: RenderContext,
  stage?: StageName,
  blank: (keyof DispatchRequest)[] = [],
): string {
  const known = stage ? knownOf(context, stage) : {};
  const filled = Object.entries(known).filter(
    ([name, value]) =>
      value !== undefined && `${value}`.length <= maxFilledLength && !blank.some((one) => one === name),
  );
  const request = { ...blankDispatch(languageOf(context.workspace)), stage, ...Object.fromEntries(filled) };
  return commandFor(context, controllerIn(context)?.id, request);
}

export function repositoryName({ workspace }: RenderContext, id: number | undefined): string {
  return id === undefined ? workspace.hub.name : (repoWithId(workspace, id)?.name ?? "<owner/repo>");
}
