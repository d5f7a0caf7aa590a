import type { Shortfall } from "../protocol/gate/expectations.ts";
import type { Language } from "../protocol/identity/roster.ts";
import type { Failure, FailureCause, Remedy } from "../protocol/model/values.ts";
import { isoTime, plain, shortCommit } from "../text/markdown.ts";
import { type Formatter, markdownFormatter } from "./formatter.ts";
import { redChecksText } from "./waits.ts";

function shortfallText(shortfall: Shortfall, { say, text }: Formatter): string {
  if (shortfall.kind === "heading") {
    const heading = text(shortfall.heading, 100);
    return say(`缺少标题“${heading}”`, `the heading "${heading}" is missing`);
  }
  if (shortfall.kind === "forbidden") {
    const word = text(shortfall.word, 100);
    return say(`含有禁用词“${word}”`, `the forbidden word "${word}" is used`);
  }
  const { unit, min, max, actual } = shortfall;
  const wanted = max === undefined ? `≥ ${min}` : min === undefined ? `≤ ${max}` : `${min}-${max}`;
  return say(`实际 ${actual} ${unit}，要求 ${wanted}`, `${actual} ${unit} where ${wanted} are expected`);
}

export function shortfallsText(shortfalls: Shortfall[], format: Formatter): string {
  return format.list(
    shortfalls.map((shortfall) => shortfallText(shortfall, format)),
    (written) => written,
  );
}

export function causeText(cause: FailureCause, format: Formatter): string {
  const { say, text } = format;
  const paths = "paths" in cause ? format.list(cause.paths) : "";
  const holder = "holder" in cause ? format.task(cause.holder) : "";
  const unstated =
    cause.code === "rejected"
      ? say("原因见审查的评论", "see the review's comments")
      : say("未说明原因", "no reason given");
  const reason = "reason" in cause ? text(cause.reason, 1000) || unstated : "";
  const commit = "commit" in cause ? shortCommit(cause.commit) : "";
  switch (cause.code) {
    case "no-ack":
      return say(`${cause.limit} 内没有接单`, `not acknowledged within ${cause.limit}`);
    case "silence":
      return say(`${cause.limit} 内没有动静`, `no sign of life within ${cause.limit}`);
    case "no-signature":
      return say(`${cause.limit} 内没有签字并锁定`, `not signed and locked within ${cause.limit}`);
    case "rejected":
      return say(`被 ${text(cause.by)} 打回：${reason}`, `rejected by ${text(cause.by)}: ${reason}`);
    case "shortfall":
      return say("未达期望：", "expectations not met: ") + shortfallsText(cause.shortfalls, format);
    case "checks-failed":
      return say("检查未通过：", "checks failed: ") + redChecksText(cause.checks, format);
    case "reported":
      return reason;
    case "secret-in-commit":
      return say(`提交 ${commit} 的说明里有密钥`, `the message of commit ${commit} holds a secret`);
    case "overlap":
      return say(`输出 ${paths} 已被任务 ${holder} 占用`, `outputs held by task ${holder}: ${paths}`);
    case "locked-change":
      return say(`改动了任务 ${holder} 锁定的 ${paths}`, `changed what task ${holder} locked: ${paths}`);
    case "force-unlock":
      return say(
        `ForceUnlock 强制解锁${paths && ` ${paths}`}：${reason}`,
        `ForceUnlock${paths && ` of ${paths}`}: ${reason}`,
      );
    case "unpassed-merge":
      return say("检查未通过就合并了", "merged before the check had passed");
    case "direct-push":
      return say(
        `直接推送 ${commit} 改动了任务 ${holder} 占用的 ${paths}`,
        `the direct push ${commit} changed what task ${holder} holds: ${paths}`,
      );
  }
}

function remedyText(remedy: Remedy, { say, text, stage }: Formatter): string {
  switch (remedy.code) {
    case "dispatched-again":
      return say("向同一执行人重新派单", "dispatched to the same agent again");
    case "switched-to-backup":
      return say(`改派备用 ${text(remedy.backup)}`, `switched to the backup, ${text(remedy.backup)}`);
    case "stalled":
      return say("任务停滞，已通知主控", "stalled the task and called the controller");
    case "called-signer":
      return say("已提醒签字人", "called the signer");
    case "called-controller":
      return say("已通知主控", "called the controller");
    case "sent-back":
      return say(`退回 ${stage(remedy.to)}`, `sent back to ${stage(remedy.to)}`);
    case "stays-with-owner":
      return say("留给执行人修改", "left with its owner to mend");
    case "controller-credential":
      return say("改用主控的凭证继续", "work goes on under the controller's credential");
    case "dispatch-refused":
      return say("拒绝派单，已通知主控", "refused the dispatch and called the controller");
    case "gate-failed":
      return say("检查不通过，已通知主控", "failed the check and called the controller");
    case "released":
      return say("已解锁", "released the lock");
  }
}

export function failureWords(failure: Failure, format: Formatter): { reason: string; remedy: string } {
  const { kind, task, stage, pull, cause, remedy } = failure;
  const subject = task === undefined ? pull && format.pull(pull) : `${format.say("任务", "task")} ${format.task(task)}`;
  const place = [subject, stage].filter(Boolean).join(" ");
  return {
    reason: `${kind}${place && ` (${place})`}: ${causeText(cause, format)}`,
    remedy: remedyText(remedy, format),
  };
}

/** The line in OVERVIEW.md. Its frame is the same in every language. */
export function failureLine(failure: Failure, language: Language): string {
  const { reason, remedy } = failureWords(failure, markdownFormatter(language));
  // Programs split the line at its frame, so a reason must not bring a frame of its own.
  const unframed = reason.replace(/→(?= ?处置)/g, "->").replaceAll("] FAIL:", "] FAIL\\:");
  return `[${isoTime(failure.at)}] [${plain(failure.agent, 100)}] FAIL: ${unframed} → 处置: ${remedy}`;
}
