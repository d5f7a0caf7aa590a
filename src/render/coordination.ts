import { controllerOf } from "../protocol/identity/roster.ts";
import type { Workspace } from "../protocol/model/workspace.ts";
import type { PreviewedVerdict } from "../protocol/plans/coordination-file.ts";
import type { PlanProblem } from "../protocol/plans/plan.ts";
import { bullets, comment, paragraphs, shortCommit } from "../text/markdown.ts";
import { type Formatter, markdownFormatter } from "./formatter.ts";
import { describePlanProblem } from "./plans.ts";
import { wakeWords } from "./wake-words.ts";

const mostListed = 50;

function controllerMention({ roster }: Workspace): string {
  return wakeWords(roster && controllerOf(roster));
}

function problemList(workspace: Workspace, problems: PlanProblem[], format: Formatter): string {
  const listed = problems.slice(0, mostListed).map((problem) => describePlanProblem(problem, workspace, format));
  return bullets([...listed, format.more(problems.length - listed.length)]);
}

/** The issue that tells the controller which dispatches in COORDINATION.md were not carried out. */
export function renderCoordinationReport(
  workspace: Workspace,
  commit: string,
  problems: PlanProblem[],
): { title: string; body: string } {
  const format = markdownFormatter(workspace);
  const { say } = format;
  const at = shortCommit(commit);
  const isMendable = problems.some(({ code }) => code !== "not-the-controllers");
  return {
    title: say(
      `COORDINATION.md 里有派单没有执行（${at}）`,
      `Dispatches in COORDINATION.md were not carried out (${at})`,
    ),
    body: comment(
      controllerMention(workspace) +
        say(`提交 ${at} 里的这些派单没有开任务：`, `No task was opened for these, as of commit ${at}:`),
      problemList(workspace, problems, format),
      isMendable &&
        say(
          "**下一步**：改正或删掉它们，再推送。一起推送的派单要么全部执行，要么全部等待。然后关闭这个 issue。",
          "**Next:** Mend or remove them and push again. Dispatches that were pushed with them wait until then. Then close this issue.",
        ),
    ),
  };
}

export function renderEditedDispatch(workspace: Workspace, line: number): string {
  const { say } = markdownFormatter(workspace);
  return (
    controllerMention(workspace) +
    say(
      `这个任务在 COORDINATION.md 里的派单（第 ${line} 行）被改过了。每份派单只算一次，所以任务没有变。要修改任务，请在这里重新派单；要开新任务，请另写一份，任务的说法要不同。`,
      `This task's dispatch in COORDINATION.md (line ${line}) was edited. A dispatch counts once, so the task is as it was. To change it, dispatch again here. For a new task, add another dispatch in other words.`,
    )
  );
}

/** For a pull request's check. */
export function renderMergePreview(workspace: Workspace, { preview }: PreviewedVerdict): string | undefined {
  if (!preview) return undefined;
  const { starts, problems } = preview;
  const format = markdownFormatter(workspace);
  const { say, text, more } = format;
  const listed = starts.slice(0, mostListed).map((title) => text(title));
  return paragraphs(
    starts.length > 0 && say("**合并后会派出这些任务**：", "**Merging this would start these tasks:**"),
    bullets([...listed, more(starts.length - listed.length)]),
    problems.length > 0 &&
      say(
        "**COORDINATION.md 里的这些派单合并后不会执行**：",
        "**These dispatches in COORDINATION.md would not be carried out:**",
      ),
    problemList(workspace, problems, format),
  );
}
