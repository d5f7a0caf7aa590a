import { readExpectations } from "../protocol/gate/expectations.ts";
import { namesOnly } from "../protocol/gate/named-checks.ts";
import { type StageName, stageNames } from "../protocol/model/stages.ts";
import { type Attempt, pullOf, type Task } from "../protocol/model/task.ts";
import type { Actor, Wait } from "../protocol/model/values.ts";
import type { RenderContext } from "./context.ts";
import { repositoryName } from "./dispatch-template.ts";
import type { Formatter } from "./formatter.ts";
import { redChecksText } from "./waits.ts";

// Sentences that the card, the check and the calls share.

export function actorText({ agent, strength, maintainer }: Actor, { text }: Formatter): string {
  return `${text(agent)} (${maintainer ? "maintainer, " : ""}${strength})`;
}

export function sentBackSentence(task: Task, format: Formatter): string | undefined {
  const { setback } = task;
  const { say, text } = format;
  if (task.redChecks) {
    const checks = redChecksText(task.redChecks, format);
    return say(
      `检查未通过，${task.current} 被退回：${checks}`,
      `${task.current} came back because checks failed: ${checks}`,
    );
  }
  if (!setback) return undefined;
  const [{ kind }, stage, to] = [setback, format.stage(setback.stage), format.stage(setback.to)];
  if (setback.conflictWith !== undefined) {
    const base = format.code(setback.conflictWith);
    return say(
      `PR 与 ${base} 冲突，退到 ${to}：请把 ${base} 合进 PR 的分支，解决冲突后再交稿。`,
      `The pull request conflicts with ${base}, so it is back at ${to}: merge ${base} into its branch, resolve the conflict and hand in again.`,
    );
  }
  const by = text(setback.by.agent);
  const pull = pullOf(task);
  const place = pull ? format.pull(pull) : "PR";
  // Only a review that requests changes can reject with no text.
  const unstated =
    kind === "rejected"
      ? say(`原因见 ${place} 上这次审查的评论`, `see the review's comments on ${place}`)
      : say("未说明原因", "no reason given");
  const reason = text(setback.reason, 2000) || unstated;
  const back = to === stage ? "" : say(`，退到 ${to}`, `, back to ${to}`);
  return kind === "rejected"
    ? say(`${by} 在 ${stage} 打回${back}：${reason}`, `${by} rejected ${stage}${back}: ${reason}`)
    : say(`${by} 强制解锁了 ${stage}：${reason}`, `${by} forced ${stage} open: ${reason}`);
}

export function lapseSentence(attempt: Attempt | undefined, { say }: Formatter): string | undefined {
  if (!attempt?.voided) return undefined;
  return {
    "content-changed": say("签字后内容有改动，签字已失效。", "The signature lapsed: the content changed after it."),
    dismissed: say("审查被撤销，签字已失效。", "The signature lapsed: its review was dismissed."),
    "base-changed": say("目标分支换了，签字已失效。", "The signature lapsed: the base branch changed."),
    "input-changed": say("签字后输入有改动，签字已失效。", "The signature lapsed: an input changed after it."),
    restored: say(
      "签字已失效：数据库是从账本恢复的，通过 API 发出的打回可能已丢失。请重新签字并锁定。",
      "The signature lapsed: the database was restored, and a rejection made through the API may have been lost. Sign and lock again.",
    ),
  }[attempt.voided.why];
}

export function waitSentence({ path, task, why, cycle }: Wait, format: Formatter): string {
  const [input, source] = [format.code(path), format.task(task)];
  if (why === "unmerged") return format.say(`要等任务 ${source} 合并。`, `It waits for task ${source} to be merged.`);
  if (cycle) {
    return format.say(
      `输入 ${input} 要等任务 ${source}，而它又在等本任务：换一个输入重新派单。`,
      `The input ${input} waits for task ${source}, which waits for this one: dispatch with other inputs.`,
    );
  }
  return why === "unfinished"
    ? format.say(`输入 ${input} 要等任务 ${source} 完成。`, `The input ${input} waits for task ${source} to be done.`)
    : format.say(
        `输入 ${input} 与任务 ${source} 签字的内容不同：改回去，或换一个输入重新派单。`,
        `The input ${input} differs from what task ${source} signed: put it back, or dispatch with other inputs.`,
      );
}

/** The files of these stages that are not text. */
export function uncheckedFiles(task: Task, stages: readonly StageName[]): string[] {
  const attestations = stages.map(
    (stage) => task.stages[stage].attempt?.signature ?? task.stages[stage].attempt?.handIn,
  );
  return [...new Set(attestations.flatMap((attestation) => attestation?.unchecked ?? []))];
}

export function uncheckedFilesSentence(task: Task, format: Formatter): string | undefined {
  const list = format.list(uncheckedFiles(task, stageNames));
  return list
    ? format.say(
        `不是文本、未自动检查的文件，由签字人判断：${list}`,
        `Unchecked files, which are not text, for the signer to judge: ${list}`,
      )
    : undefined;
}

/** Written as a dispatch would write them. */
export function missingInputs({ workspace }: RenderContext, task: Task, stages: readonly StageName[]): string[] {
  const paths = stages.flatMap((stage) => task.stages[stage].missing ?? []);
  return [
    ...new Set(
      paths.map(({ repo, pattern }) =>
        repo === task.repo ? pattern : `${repositoryName({ workspace }, repo)}:${pattern}`,
      ),
    ),
  ];
}

export function missingSentence(context: RenderContext, task: Task, format: Formatter): string | undefined {
  const list = format.list(missingInputs(context, task, stageNames));
  return list
    ? format.say(
        `缺少输入（工序开始时文件不存在）：${list}`,
        `Missing inputs, which did not exist when their stage started: ${list}`,
      )
    : undefined;
}

export function uncheckedSentence(task: Task, stage: StageName, format: Formatter): string | undefined {
  const { expect = "", checks = [] } = task.stages[stage].dispatch ?? {};
  const unchecked = readExpectations(expect).unchecked.filter((clause) => !namesOnly(checks, clause));
  if (unchecked.length === 0) return undefined;
  const list = format.list(unchecked, (clause) => format.text(clause, 200));
  return format.say(
    `未自动检查的期望，由签字人判断：${list}`,
    `Unchecked expectations, for the signer to judge: ${list}`,
  );
}
