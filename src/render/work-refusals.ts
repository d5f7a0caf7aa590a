import type { WorkRefusal } from "../protocol/work/refusals.ts";
import { isoTime } from "../text/markdown.ts";
import type { Formatter } from "./formatter.ts";

export function describeWorkRefusal(refusal: WorkRefusal, format: Formatter): [cause: string, next: string] {
  const { say, text } = format;
  const paths = "paths" in refusal ? format.list(refusal.paths) : "";
  const readInbox = say("重新读取收件箱。", "Read the inbox again.");
  const leaveOut = say("撤销这些改动后再交付。", "Undo those changes, and deliver again.");
  switch (refusal.code) {
    case "not-a-work-token":
      return [
        say("这个令牌创建时没有加 --work。", "This token was made without --work."),
        `${say("请运维运行：", "Ask the operator to run: ")}paidan token create <agent> --repo <owner/hub> --work`,
      ];
    case "job-over":
      return [say("这项工作已经结束，或已不归你。", "That job is over, or is no longer yours."), readInbox];
    case "job-taken":
      return [
        say("另一个 runner 已经领了这项工作。", "Another runner has claimed that job."),
        say("留给它做；它若停了，一分钟后再领。", "Leave it. If that runner has stopped, claim it again in a minute."),
      ];
    case "not-your-turn":
      return [say("这个任务现在没有在等你。", "The task is not waiting on you."), readInbox];
    case "not-the-owner":
      return [say("只有当前工序的执行人可以交付。", "Only the present stage's owner may deliver."), readInbox];
    case "not-at-work":
      return [
        say(
          "这道工序还没接单，或已签字、锁定、停滞。",
          "The stage has not been acknowledged, or it is signed, locked or stalled.",
        ),
        say(
          "还没接单就先接单；否则查看任务状态。",
          "Acknowledge it if you have not, or else look at the task's status.",
        ),
      ];
    case "agent-paused":
      return [
        say(`你已暂停接活，直到 ${isoTime(refusal.until)}。`, `You are paused until ${isoTime(refusal.until)}.`),
        say("等到那时，或在额度恢复后调用 resume。", "Wait until then, or call resume once your model answers."),
      ];
    case "bad-path":
      return [
        say(`这些路径不能提交，或出现了两次：${paths}。`, `These paths can't be committed, or come twice: ${paths}.`),
        say(
          "路径要从仓库根目录写起，用 / 分隔，不含 ..、.git、反斜杠或控制字符。",
          "Give each path once, from the repository's root, with no .., .git, backslash or control character.",
        ),
      ];
    case "protected-path":
      return [
        say(
          `工作流、名册和记录不能交付：${paths}。`,
          `Workflows, the roster and the records are never delivered: ${paths}.`,
        ),
        leaveOut,
      ];
    case "outside-outputs":
      return [say(`不在本工序的输出里：${paths}。`, `These are outside the stage's outputs: ${paths}.`), leaveOut];
    case "path-clash":
      return [
        say(`文件和文件夹同名：${paths}。`, `A file and a folder would share a name: ${paths}.`),
        say("改名，或在同一次交付里删除旧的。", "Rename it, or delete the old one in the same delivery."),
      ];
    case "secret-in-delivery":
      return [
        say(`这些文件会带入密钥：${paths}。`, `These files would add a secret: ${paths}.`),
        say("去掉密钥后再交付。", "Take the secret out, and deliver again."),
      ];
    case "unresolved-conflict":
      return [
        say(`任务和基线都改了 ${paths}。`, `Both the task and the base have changed ${paths}.`),
        say("把合并后的文件放进这次交付。", "Put each of them into the delivery, as merged."),
      ];
    case "stale-parent":
      return [
        say(`任务的最新提交已是 ${refusal.head}。`, `The task's head is now ${refusal.head}.`),
        say("从这个提交重新开始。", "Start again from that commit."),
      ];
    case "not-on-base":
      return [
        say(`要合并的提交不在 ${text(refusal.base)} 上。`, `The commit to merge is not on ${text(refusal.base)}.`),
        say("改为合并这个分支的最新提交。", "Merge that branch's tip instead."),
      ];
    case "no-base":
      return [
        say(`分支 ${text(refusal.base)} 还没有提交。`, `The branch ${text(refusal.base)} has no commit.`),
        say("先推送一个提交，比如 README。", "Push a first commit to it, such as a README."),
      ];
    case "foreign-branch":
      return [
        say(`分支 ${refusal.branch} 不是 paidan 建的。`, `The branch ${refusal.branch} was not made by paidan.`),
        say("把它改名或删除。", "Rename or delete it."),
      ];
    case "delivery-too-large": {
      const { limit, what } = refusal;
      const amount = {
        files: say(`${limit} 个文件`, `${limit} files`),
        binaryFiles: say(`${limit} 个二进制文件`, `${limit} binary files`),
        bytes: `${limit / 2 ** 20} MiB`,
      }[what];
      return [
        say(`一次交付最多 ${amount}。`, `One delivery holds at most ${amount}.`),
        say("分几次交付，或少交一些。", "Deliver it in parts, or deliver less."),
      ];
    }
    case "github-refused":
      return [
        say(`GitHub 拒绝了：${text(refusal.detail)}`, `GitHub refused: ${text(refusal.detail)}`),
        say(
          "请运维运行 paidan doctor，并确认没有规则挡住 paidan/task-* 分支。",
          "Ask the operator to run paidan doctor, and to see that no rule guards the branches paidan/task-*.",
        ),
      ];
  }
}
