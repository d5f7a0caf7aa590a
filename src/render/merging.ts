import type { Obstacle } from "../protocol/merge/obstacles.ts";
import { awaitsAutoMerge } from "../protocol/merge/schedule.ts";
import type { Explanation, RenderContext } from "./context.ts";
import type { Formatter } from "./formatter.ts";
import { unmetCheckWords } from "./required-checks.ts";

function unknownWords({ what }: Extract<Obstacle, { code: "unknown" }>, { say }: Formatter): Explanation {
  const cause = {
    mergeability: say("GitHub 一直没说这个 PR 能否合并。", "GitHub does not say whether the pull request can merge."),
    rules: say("读不到目标分支的规则。", "The base branch's rules can't be read."),
    checks: say("读不到这个提交上的检查。", "The checks on the commit can't be read."),
    threads: say("任务或 PR 上还有未处理的操作。", "An act on the task or its pull request has yet to be applied."),
    branch: say(
      "还没核对完默认分支的最新提交，输入可能已经变了。",
      "The default branch's latest commits have yet to be checked, and an input may have changed.",
    ),
  }[what];
  return {
    cause,
    next: say("如果一直这样，请运维者运行 paidan doctor。", "If this lasts, have the operator run paidan doctor."),
  };
}

function obstacleWords(obstacle: Obstacle, format: Formatter): Explanation {
  const { say, code, text } = format;
  switch (obstacle.code) {
    case "gate":
      return {
        cause: say(`${code("paidan")} 检查没有通过。`, `The ${code("paidan")} check does not pass.`),
        next: say("请按检查里的说明处理。", "Do as the check says."),
      };
    case "draft":
      return {
        cause: say("PR 是草稿。", "The pull request is a draft."),
        next: say("请把它标为可审阅。", "Mark it as ready for review."),
      };
    case "check": {
      const words = unmetCheckWords(obstacle, format);
      // A branch's rule may be what names it, and not the roster.
      const next = say(
        "请在这个提交上运行它，或改正要求它的规则。",
        "Run it on this commit, or correct the rule that asks for it.",
      );
      return obstacle.state === "missing" ? { ...words, next } : words;
    }
    case "source-withdrawn":
      return {
        cause: say(
          `本任务的输入来自任务 #${obstacle.task}，它后来被退回、改动、取消，或有了异议。`,
          `An input came from task #${obstacle.task}, which has been reopened, changed, cancelled or put in doubt since.`,
        ),
        next: say(
          "请等那个任务合并；如果本任务不受影响，也可以手动合并。",
          "Wait for that task to merge, or merge by hand if this work still stands.",
        ),
      };
    case "approvals": {
      const { required, given } = obstacle;
      return {
        cause: say(
          `分支规则要求 ${required} 个批准，现有 ${given} 个。`,
          `The pull request has ${given} of the ${required} approvals that the branch's rules ask for.`,
        ),
        next: say("请有写权限的人批准这个 PR。", "Have somebody with write access approve it."),
      };
    }
    case "changes-requested":
      return {
        cause: say(
          `${text(obstacle.by)} 要求修改的审查还在。`,
          `A review by ${text(obstacle.by)} still requests changes.`,
        ),
        next: say("请对方批准，或撤销那次审查。", "Have its author approve, or dismiss the review."),
      };
    case "behind":
      return {
        cause: say(
          "分支规则要求 PR 包含目标分支的最新提交。",
          "The branch's rules want the pull request up to date with its base.",
        ),
        next: say(
          "请更新 PR 的分支；内容不变，签字就仍然有效。",
          "Update its branch. The signatures stand if the content stays the same.",
        ),
      };
    case "method":
      return {
        cause: say(
          `分支规则不允许用 ${code(obstacle.method)} 方式合并。`,
          `The branch's rules do not allow the method ${code(obstacle.method)}.`,
        ),
        next: say(`请修改名册里的 ${code("mergeMethod")}。`, `Change ${code("mergeMethod")} in the roster.`),
      };
    case "unjudged-rule":
      return {
        cause: say(
          `机器人无法判断分支规则 ${code(obstacle.rule)} 是否满足。`,
          `The bot can't judge the branch's rule ${code(obstacle.rule)}.`,
        ),
        next: say("请手动合并，由 GitHub 来判断。", "Merge by hand, so that GitHub judges it."),
      };
    case "blocked":
      return {
        cause: say(
          "GitHub 显示这个 PR 被分支保护拦住了。",
          "GitHub shows the pull request as blocked by the branch's protection.",
        ),
        next: say("PR 页面底部写着还缺什么。", "The foot of its page says what is missing."),
      };
    case "unknown":
      return unknownWords(obstacle, format);
    case "refused":
      return {
        cause: say(
          `GitHub 拒绝了合并：${code(obstacle.message)}。`,
          `GitHub refused the merge: ${code(obstacle.message)}.`,
        ),
        next: say("请排除原因，或手动合并。", "Mend the cause, or merge by hand."),
      };
  }
}

export function obstacleSentences(obstacles: Obstacle[], format: Formatter): string[] {
  const shown = obstacles.slice(0, 10).map((obstacle) => obstacleWords(obstacle, format));
  return shown.map(({ cause, next }) => format.sentences(cause, next));
}

/** Where an automatic merge stands. Empty if the bot is not to merge the task. */
export function mergeSentences({ task, workspace }: RenderContext, format: Formatter): string[] {
  const { say } = format;
  if (!task || !awaitsAutoMerge(task, workspace.roster)) return [];
  if (!task.mergeObstacles) {
    return [
      say("分支规则都满足后，机器人会合并 PR。", "The bot merges the pull request once the branch's rules are met."),
    ];
  }
  return [
    say("机器人没有合并；障碍排除后它会自己合并。", "The bot has not merged it, and will once nothing is in the way."),
    ...obstacleSentences(task.mergeObstacles, format),
  ];
}
