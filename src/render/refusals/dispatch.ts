import { rosterPath, sameName } from "../../protocol/identity/roster.ts";
import { cleanPattern, splitRepository } from "../../protocol/model/paths.ts";
import type { DispatchRequest } from "../../protocol/model/requests.ts";
import { type StageName, stageNames, stageTable } from "../../protocol/model/stages.ts";
import { lastStageWithOutputs } from "../../protocol/model/task.ts";
import type { Say } from "../../text/markdown.ts";
import { commandFor } from "../commands.ts";
import { agentIn, controllerIn, type RenderContext } from "../context.ts";
import { dispatchTemplate } from "../dispatch-template.ts";
import type { Formatter } from "../formatter.ts";
import { sentAgain, type Wordings } from "./wording.ts";

/** The refused dispatches, all of them since none was taken, with `<…>` for what must change. */
function mended(
  context: RenderContext,
  change: (dispatch: DispatchRequest, index: number) => Partial<DispatchRequest>,
): string | undefined {
  return sentAgain(context, (request, index) =>
    request.kind === "dispatch" ? { ...request, ...change(request, index) } : request,
  );
}

function withoutPath(context: RenderContext, say: Say, isAtFault: (typed: string) => boolean): string | undefined {
  const blanked = (entries: string[]): string[] =>
    entries.map((typed) => (isAtFault(typed) ? say("<路径>", "<path>") : typed));
  return mended(context, ({ outputs }) => ({ outputs: blanked(outputs) }));
}

function means(path: string): (typed: string) => boolean {
  return (typed) => typed === path || cleanPattern(splitRepository(typed).path) === path;
}

function isAgent(context: RenderContext, typed: string, id: string): boolean {
  return sameName(agentIn(context, typed)?.id, id);
}

function withStagesBlank(context: RenderContext, { say }: Formatter): string | undefined {
  return mended(context, () => ({ stage: say("<A、B 或 C>", "<A, B or C>") as StageName }));
}

export const dispatchWordings = {
  "dispatch-outside-hub": (_, { say, code }, { workspace: { hub } }) => ({
    cause: say("这里不能派单。", "A dispatch can't be posted here."),
    step: say(`把派单发到 ${code(hub.name)} 的 issue 里。`, `Post it on an issue of ${code(hub.name)}.`),
  }),
  "no-free-stage": (_, format, context) => ({
    cause: format.say("D 之前的工序都已派单，D 不需要派单。", "Every stage before D has a dispatch, and D takes none."),
    step: format.say(
      `要替换某道工序，加一行 ${format.code("工序: <A、B 或 C>")} 后重发。`,
      `To replace one, add the line ${format.code("stage: <A, B or C>")} and post it again.`,
    ),
    command: withStagesBlank(context, format),
  }),
  "stage-locked": ({ stage }, { say, why }, context) => ({
    cause: say(`${stage} 已锁定，不能重新派单。`, `${stage} is locked, so it can't be dispatched again.`),
    step: say("先解锁，再派单。", "Unlock it first."),
    command: commandFor(context, controllerIn(context)?.id, { kind: "unlock", stage, reason: why }),
  }),
  "duplicate-stage": ({ stage }, format, context) => ({
    cause: format.say(`这条评论给 ${stage} 派了两次单。`, `The comment dispatches ${stage} twice.`),
    step: format.say("每道工序只留一份，整条重发。", "Post it again with one dispatch for each stage."),
    command: withStagesBlank(context, format),
  }),
  "outputs-required": ({ stage }, { say }, context) => ({
    cause: say(`${stage} 必须有输出，只有 C-audit 可以没有。`, `${stage} needs an output; only C-audit may have none.`),
    command:
      mended(context, (dispatch, index) => {
        const { needsOutputs } = stageTable[dispatch.stage ?? stageNames[index] ?? stage];
        return dispatch.outputs.length === 0 && needsOutputs ? { outputs: [say("<路径>", "<paths>")] } : {};
      }) ?? dispatchTemplate(context, stage, ["outputs"]),
  }),
  "bad-path": ({ path }, { say, code }, context) => ({
    cause: say(
      `路径 ${code(path)} 不能用：它越出仓库、涵盖整个仓库，花括号有误，或者太长、通配符太多。`,
      `The path ${code(path)} leaves the repository, names all of it, or has faulty braces or too many characters or wildcards.`,
    ),
    step: say(
      `从仓库根目录写起（如 ${code("docs/a.md")}），再派一次单。`,
      `Dispatch again with a path from the repository's root, such as ${code("docs/a.md")}.`,
    ),
    command: mended(context, ({ inputs, outputs }) => {
      const blanked = (typed: string): string => (typed === path ? say("<路径>", "<path>") : typed);
      return { inputs: inputs.map(blanked), outputs: outputs.map(blanked) };
    }),
  }),
  "protected-path": ({ path }, { say, code }, context) => ({
    cause: say(
      `${code(path)} 涵盖名册、账本或记录文件。`,
      `${code(path)} covers the roster, the ledger or a record file.`,
    ),
    step: say("把它从输出里去掉或写得更具体，再派一次单。", "Dispatch again without it, or with a narrower path."),
    command: withoutPath(context, say, means(path)),
  }),
  "unknown-repository": ({ repository }, { say, code }, context) => {
    const { workspace } = context;
    const [file, key, pointer] = [rosterPath, "repositories", `hub: ${workspace.hub.name}`].map((each) => code(each));
    return {
      cause: say(
        `${code(repository)} 不是这里的内容仓库。`,
        `${code(repository)} is not a content repository of this hub.`,
      ),
      step: say(
        `把它列入名册的 ${key}，在它的 ${file} 里写 ${pointer}，给它装上本 App，再派一次单。`,
        `List it under ${key} in the roster, put ${pointer} in its ${file}, install the App on it, then dispatch again.`,
      ),
      command: sentAgain(context),
    };
  },
  "one-repository": ({ repositories }, { say, list }) => ({
    cause: say(
      `一个任务只能写一个仓库，这里有 ${list(repositories)}。`,
      `A task writes to one repository, not ${list(repositories)}.`,
    ),
    step: say("每个仓库各开一个任务。", "Open a task for each repository."),
  }),
  "outside-review-area": ({ agent, path, area }, { say, code, list }, context) => ({
    cause: say(
      `${code(agent)} 是 verifier，不能写 ${code(path)}。`,
      `${code(agent)} is a verifier and may not write ${code(path)}.`,
    ),
    step: say(
      `改派别人，或把输出放到审核区：${list(area)}`,
      `Dispatch to another agent, or keep the outputs in the review area: ${list(area)}`,
    ),
    command: mended(context, (dispatch) =>
      isAgent(context, dispatch.agent, agent) && dispatch.outputs.some(means(path)) ? { agent: "<agent>" } : {},
    ),
  }),
  "auditor-wrote": ({ agent }, { say, code }, context) => ({
    cause: say(
      `${code(agent)} 不能既做 A 或 B，又做 C-audit。`,
      `${code(agent)} may not own C-audit as well as A or B.`,
    ),
    step: say("换一个执行人，再派一次单。", "Dispatch again with another agent."),
    command: mended(context, (dispatch) => (isAgent(context, dispatch.agent, agent) ? { agent: "<agent>" } : {})),
  }),
  "self-sign": ({ agent }, { say, code }, context) => ({
    cause: say(
      `名册不允许 ${code(agent)} 给自己的工序签字。`,
      `The roster does not let ${code(agent)} sign its own stage.`,
    ),
    step: say("请另一位来当签字人。", "Have another agent be the signer."),
    command: mended(context, (dispatch) =>
      isAgent(context, dispatch.agent, agent) && isAgent(context, dispatch.signer, agent) ? { signer: "<agent>" } : {},
    ),
  }),
  "unknown-flow": ({ flow, flows }, { say, code, list }, context) => ({
    cause: say(`名册里没有叫 ${code(flow)} 的流程。`, `The roster has no flow named ${code(flow)}.`),
    step:
      flows.length > 0
        ? say(`可选的流程：${list(flows)}`, `Name one of these: ${list(flows)}`)
        : say(`先在名册的 ${code("flows")} 里定义它。`, `Define it under ${code("flows")} in the roster first.`),
    command: mended(context, () => ({ flow: say("<流程>", "<flow>") })),
  }),
  "flow-misplaced": ({ flow }, { say, code }, context) => ({
    cause: flow
      ? say(`任务一直沿用开始时的流程 ${code(flow)}。`, `The task keeps the flow that it started with, ${code(flow)}.`)
      : say(
          "只有任务的第一份派单能选流程，它要派给 A，并且单独发出。",
          "Only a task's first dispatch can choose a flow, and it must be for A and stand alone.",
        ),
    step: say("去掉流程一行重发，或在新 issue 里派单。", "Post it again without the flow, or dispatch on a new issue."),
    command: mended(context, () => ({ flow: undefined })),
  }),
  "stage-skipped": ({ stage, flow }, format, context) => ({
    cause: format.say(
      `流程 ${format.code(flow)} 没有 ${stage}。`,
      `The flow ${format.code(flow)} leaves out ${stage}.`,
    ),
    step: format.say("改派流程里有的工序。", "Dispatch a stage that the flow has."),
    command: mended(context, () => ({ stage: context.task && lastStageWithOutputs(context.task) })),
  }),
  "no-owner": ({ stage, candidates }, { say, code, list }, context) => ({
    cause:
      candidates.length > 0
        ? say(
            `流程列出的 ${list(candidates)} 都不能再做这个任务的 ${stage}。`,
            `None of those that the flow lists may own ${stage} of this task: ${list(candidates)}`,
          )
        : say(
            `${code("auto")} 从流程里挑执行人，而这份派单没有流程。`,
            `${code("auto")} picks the owner from a flow, and this dispatch has none.`,
          ),
    step: say("写明执行人，再派一次单。", "Dispatch again and name the owner."),
    command: mended(context, () => ({ agent: "<agent>" })),
  }),
  "sole-signer": ({ agent }, { say, code }, context) => ({
    cause: say(
      `这样 ${code(agent)} 的成果到 D 之前就没有别人签过字。`,
      `The work of ${code(agent)} would reach D signed by nobody else.`,
    ),
    step: say("请另一位来签字。", "Have another agent sign."),
    command: mended(context, () => ({ signer: "<agent>", omitted: undefined })),
  }),
  overlap: ({ path, holder, holderAgent }, { say, code, task }, context) => {
    const held = task(holder) + (holderAgent ? ` (${code(holderAgent)})` : "");
    const cancel = code(commandFor(context, controllerIn(context)?.id, { kind: "cancel", task: holder }));
    return {
      cause: say(`${code(path)} 已被任务 ${held} 占用。`, `${code(path)} is held by task ${held}.`),
      step: say(
        `换一个输出，或等那个任务完成，或先 ${cancel}，再派一次单。`,
        `Dispatch again with other outputs, once that task is done, or after ${cancel}.`,
      ),
      command: withoutPath(context, say, means(path)),
    };
  },
  "reserved-by-plan": ({ path, heading }, { say, code }, context) => ({
    cause: say(
      `${code(path)} 已留给计划里的任务 ${code(heading)}，它的 issue 还没有开。`,
      `${code(path)} is reserved for the planned task ${code(heading)}, whose issue has yet to be opened.`,
    ),
    step: say(
      "换一个输出，或等那个任务完成，再派一次单。",
      "Dispatch again with other outputs, or once that task is done.",
    ),
    command: withoutPath(context, say, means(path)),
  }),
  "wait-cycle": ({ tasks }, { say, list, task }, context) => {
    const cycle = list(tasks.map(task), (reference) => reference);
    return {
      cause: say(`这些任务会互相等待：${cycle}。`, `These tasks would wait on each other: ${cycle}.`),
      step: say(
        "去掉造成循环的输入或依赖，再派一次单。",
        "Dispatch again without the input or the dependency that closes the cycle.",
      ),
      command: mended(context, ({ inputs, after }) => ({
        ...(inputs.length > 0 && { inputs: [say("<路径或无>", "<paths or none>")] }),
        ...(after?.length && { after: [say("<#任务号或无>", "<#tasks or none>")] }),
      })),
    };
  },
} satisfies Partial<Wordings>;
