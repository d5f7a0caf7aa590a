import { vacancyIn } from "../protocol/identity/eligibility.ts";
import { isFinal } from "../protocol/model/stages.ts";
import { currentAttempt } from "../protocol/model/task.ts";
import type { StallCause } from "../protocol/model/values.ts";
import { commandFor } from "./commands.ts";
import { controllerIn, type RenderContext } from "./context.ts";
import { dispatchTemplate, repositoryName } from "./dispatch-template.ts";
import type { Formatter } from "./formatter.ts";

/** The line that joins a pull request to the task. */
export function joiningLine(task: number | undefined, format: Formatter): string {
  return `${format.say("任务", "Task")}: ${task === undefined ? format.say("#<任务号>", "#<task>") : format.task(task)}`;
}

export function cancelCommand(context: RenderContext, { why: reason }: Formatter): string {
  return commandFor(context, controllerIn(context)?.id, { kind: "cancel", task: context.task?.number, reason });
}

interface StallAdvice {
  cause: string;
  step: string;
  command: string;
  /** A second command. The turn stays the controller's after the first, so no new call would give it. */
  afterwards?: string;
}

export function stallAdvice(stall: StallCause, context: RenderContext, format: Formatter): StallAdvice {
  const { say } = format;
  const { task, workspace } = context;
  const line = format.code(joiningLine(task?.number, format));
  const cancel = cancelCommand(context, format);
  switch (stall) {
    case "silent":
      return {
        cause: say("执行人一直没有回应，也没有备用可换。", "The owner stayed silent and no backup is left."),
        step: say("重新派单，可以换人。", "Dispatch the stage again, to another agent if need be."),
        command: dispatchTemplate(context, task?.current),
      };
    case "gave-up": {
      const why = format.text(task?.gaveUpBecause ?? "").replace(/[.。]$/, "");
      const cause = say(
        `agent 的程序做不下去了${why && `：${why}`}。`,
        `An agent's runner could not go on${why && `: ${why}`}.`,
      );
      if (task && (currentAttempt(task)?.handIn || isFinal(task.current))) {
        const command = commandFor(context, controllerIn(context)?.id, {
          kind: "sign",
          stage: task.current,
          commit: context.pull?.head,
        });
        return {
          cause,
          step: say("请自己审阅，然后签字或打回。", "Review the work yourself, then sign or reject it."),
          command,
        };
      }
      return {
        cause,
        step: say(
          "排除原因后重新派单，可以换人。",
          "Mend the cause, then dispatch the stage again, to another agent if need be.",
        ),
        command: dispatchTemplate(context, task?.current),
      };
    }
    case "checks-unfinished": {
      const checks = format.list(task?.stages[task.current].dispatch?.checks ?? []);
      const limit = workspace.roster?.timeouts.silence;
      return {
        cause: say(
          `检查 ${checks} 在 ${limit} 内没有全部结束。`,
          `The checks ${checks} have not all finished within ${limit}.`,
        ),
        step: say(
          "让它们在 PR 的最新提交上运行，任务会自己继续；或者改掉期望，重新派单。",
          "Have them run on the pull request's head, and the task goes on by itself; or dispatch again with other expectations.",
        ),
        command: dispatchTemplate(context, task?.current, ["expect"]),
      };
    }
    case "pull-closed": {
      const number = task?.pull ?? task?.formerPulls.at(-1) ?? "<number>";
      return {
        cause: say("PR 没有合并就被关闭了。", "The pull request was closed without merging."),
        step: say(`重开它，或另开一个正文含 ${line} 的 PR。`, `Reopen it, or open another with ${line} in its body.`),
        command: `gh pr reopen ${number} --repo ${repositoryName(context, task?.repo)}`,
      };
    }
    case "merged-early":
      return {
        cause: say("PR 在最终签字并锁定之前就合并了。", "The pull request was merged before D was signed and locked."),
        step: say(
          `另开一个正文含 ${line} 的 PR 继续，或取消任务。`,
          `Go on in a new pull request with ${line} in its body, or cancel the task.`,
        ),
        command: cancel,
      };
    case "issue-closed":
      return {
        cause: say("任务还没完成，issue 就被关闭了。", "The issue was closed before the task was done."),
        step: say("重开 issue 即可继续。", "Reopen the issue to go on."),
        command: `gh issue reopen ${task?.number ?? "<number>"} --repo ${workspace.hub.name}`,
      };
    case "issue-deleted":
      return {
        cause: say("任务的 issue 被删除了。", "The task's issue was deleted."),
        step: say(
          "取消任务以释放文件，再到新 issue 里派单。",
          "Cancel the task to free its files, then dispatch on a new issue.",
        ),
        command: cancel,
      };
    case "agent-left": {
      const vacancy = task && workspace.roster && vacancyIn(task, workspace.roster);
      const [who, stage] = [format.code(vacancy?.agent ?? ""), vacancy?.stage];
      const post = vacancy?.as === "signer" ? say("签字人", "signer") : say("执行人", "owner");
      return {
        cause: vacancy
          ? say(
              `${stage} 的${post} ${who} 已不在名册里，或不再能担任。`,
              `The roster no longer has, or no longer allows, ${who} as the ${post} of ${stage}.`,
            )
          : say(
              "名册改动后，某道工序没有了执行人或签字人。",
              "A change to the roster took away a stage's owner or signer.",
            ),
        step: say(
          "换一位重新派单，或把它加回名册。",
          "Dispatch the stage with another agent, or put that one back on the roster.",
        ),
        command: dispatchTemplate(context, stage ?? task?.current, [vacancy?.as === "signer" ? "signer" : "agent"]),
      };
    }
    case "source-cancelled": {
      const { lostSource: waiting = task?.current, lostTasks = [] } = context;
      const lost = format.list(lostTasks.map(format.task), (reference) => reference);
      const cause = say(
        `它所依赖的任务被取消了${lost && `：${lost}`}。`,
        `A task that it depends on was cancelled${lost && `: ${lost}`}.`,
      );
      if (waiting && task?.stages[waiting].attempt?.lock) {
        const reason = say("提供输入的任务已取消", "the task that supplied its input was cancelled");
        return {
          cause,
          step: say(
            `${waiting} 用过那个输入，且已锁定：先解锁，再换一个输入重新派单。`,
            `${waiting} used that input and is locked: unlock it, then dispatch it again with other inputs.`,
          ),
          command: commandFor(context, controllerIn(context)?.id, { kind: "unlock", stage: waiting, reason }),
          afterwards: dispatchTemplate(context, waiting, ["inputs"]),
        };
      }
      return {
        cause,
        step: say(
          "去掉那项依赖或输入，重新派单；或者把本任务也取消。",
          "Dispatch the stage again without that dependency or input, or cancel this task too.",
        ),
        command: dispatchTemplate(context, waiting, ["inputs"]),
      };
    }
  }
}

export function stallSentences(context: RenderContext, format: Formatter): string[] {
  const advice = (context.task?.stalls ?? []).map((stall) => stallAdvice(stall, context, format));
  return advice.map(({ cause, step }) => format.sentences(cause, step));
}
