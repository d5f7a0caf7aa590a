import type { Task } from "../protocol/model/task.ts";
import type { Workspace } from "../protocol/model/workspace.ts";
import { gateFails, lockConflictsOf, type Need, type NeedKind } from "../protocol/needs.ts";
import type { Say } from "../text/markdown.ts";
import { turnIn } from "./context.ts";
import { causeText } from "./failures.ts";
import type { Formatter } from "./formatter.ts";
import { obstacleSentences } from "./merging.ts";
import { turnSentence } from "./next-step.ts";
import { objectionSentence } from "./objections.ts";
import { faultSentence, reasonWords } from "./reasons.ts";
import { stallAdvice } from "./stalls.ts";
import { waitSentence } from "./task-sentences.ts";

export function needName(kind: NeedKind, say: Say): string {
  return {
    signature: say("待签字", "To sign"),
    stall: say("停滞", "Stalled"),
    budget: say("预算用完", "Budget spent"),
    stale: say("输入已过期", "Stale"),
    objection: say("有异议", "Objection"),
    "lock-conflict": say("锁冲突", "Lock conflict"),
    blocked: say("受阻", "Blocked"),
    merge: say("待合并", "To merge"),
    dispatch: say("待派单", "To dispatch"),
    input: say("输入有问题", "Input in doubt"),
    overdue: say("签字逾期", "Signer is late"),
    work: say("待完成", "To do"),
    paused: say("成员已暂停", "Agent is paused"),
    roster: say("名册有错", "Broken roster"),
    unreachable: say("无法访问", "Out of reach"),
    parked: say("工作被搁置", "Parked work"),
  }[kind];
}

export function changedInputsSentence(task: Task | undefined, { say, list }: Formatter): string | undefined {
  const changed = list(task?.stale?.changes.map(({ pattern }) => pattern) ?? []);
  return changed
    ? say(
        `任务拿到输入之后，这些又有改动：${changed}`,
        `These inputs changed after the task was given them: ${changed}`,
      )
    : undefined;
}

export function unreachableSentence(names: string[], { say, list }: Formatter): string {
  return say(
    `机器人无法访问 ${list(names)}：应用已被卸载或暂停，或仓库已归档。那里的任务都不会推进。请重新安装或恢复。`,
    `The bot can't reach ${list(names)}: the App was uninstalled or suspended, or the repository is archived. No task moves there. Install the App again, or undo the change.`,
  );
}

/** The cause comes last, so that a long one is cut and the command is not. */
function parkedSentence({ count, cause }: NonNullable<Need["parked"]>, hub: string, { say, text }: Formatter): string {
  const command = `paidan parked --retry --repo ${hub}`;
  const work = count === 1 ? "1 piece of work keeps" : `${count} pieces of work keep`;
  return say(
    `${count} 项工作一再失败，现在只会偶尔重试。排除原因后，请在服务器上执行 ${command}。原始报错：${text(cause)}`,
    `${work} failing, and will be tried only now and then. Mend the cause, then run ${command} on the server. Cause: ${text(cause)}`,
  );
}

/** Why it waits, in a sentence or two. */
export function needSentence(
  { kind, task, pull, failure, pause, repo, parked }: Need,
  workspace: Workspace,
  format: Formatter,
): string {
  const context = { workspace, task, pull };
  if (kind === "roster" && workspace.removed)
    return format.say(
      "名册已被删除，未完成的任务都不会推进。请把它放回默认分支。",
      "The roster was removed, so no open task moves. Put it back on the default branch.",
    );
  if (kind === "roster" && workspace.fault)
    return format.sentences(
      format.say("改好之前，任务都不会推进。", "No task moves until it is mended."),
      faultSentence(workspace.fault, format),
    );
  if (parked) return parkedSentence(parked, workspace.hub.name, format);
  if (kind === "unreachable" && repo) return unreachableSentence([repo.name], format);
  if (pause) {
    const [agent, reason] = [format.text(pause.agent, 100), format.text(pause.reason)];
    return format.say(
      `${agent} 额度用尽或密钥被拒，无人接替。可以等待、更换密钥或改派他人。原因：${reason}`,
      `${agent} is out of quota or its key was refused, and nobody has taken over. Wait, mend the key, or dispatch to another agent. Cause: ${reason}`,
    );
  }
  if (kind === "stale") return changedInputsSentence(task, format) ?? "";
  if (failure) return `${format.text(failure.agent, 100)}${format.say("：", ": ")}${causeText(failure.cause, format)}`;
  if (kind === "blocked" && !task)
    return format.say(
      "它改动了名册或账本，须经主控或维护者批准。请到 GitHub 上审阅，然后批准或关闭。",
      "It changes the roster or the ledger, which the controller or a maintainer must allow. Read it on GitHub, then approve or close it.",
    );
  if (kind === "blocked" && task?.mergeObstacles && !gateFails(pull))
    return format.sentences(...obstacleSentences(task.mergeObstacles, format));
  if (kind === "lock-conflict" || kind === "blocked") {
    const [first, ...others] = kind === "blocked" ? (pull?.verdict?.reasons ?? []) : lockConflictsOf(pull);
    return format.sentences(first && reasonWords(first, context, format).cause, format.more(others.length));
  }
  const turn = turnIn(context);
  if (!task || !turn) return "";
  switch (kind) {
    case "stall":
      return format.sentences(...task.stalls.map((stall) => stallAdvice(stall, context, format).cause));
    case "objection":
      return format.sentences(...(task.objections ?? []).slice(0, 1).map((each) => objectionSentence(each, format)));
    case "input": {
      const stuck = task.stages[task.current].waits.find(({ why, cycle }) => why === "changed" || cycle);
      return stuck ? waitSentence(stuck, format) : "";
    }
    default:
      return format.sentences(turnSentence(turn, format), changedInputsSentence(task, format));
  }
}
