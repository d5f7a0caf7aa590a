import { codeOf } from "../protocol/model/refusals.ts";
import type { Workspace } from "../protocol/model/workspace.ts";
import type { PlannedTask } from "../protocol/plans/documents.ts";
import { type PlanFault, type PlanProblem, planLimits } from "../protocol/plans/plan.ts";
import { paragraphs } from "../text/markdown.ts";
import { type Formatter, markdownFormatter, textFormatter } from "./formatter.ts";
import { describeProblem } from "./problems.ts";
import { describeRefusal } from "./refusals.ts";

type Wordings = {
  [Each in PlanFault as Each["code"]]: (fault: Each, format: Formatter, workspace: Workspace) => string;
};

const wordings: Wordings = {
  // The rest of these sentences tells how to post a comment again.
  unreadable: ({ problem }, { text, language }) =>
    text(describeProblem(problem, language).cause.replace(/ Post the whole form again.*|[^。]*整条重发。$/, "")),
  refused: ({ refusal, requests }, { text }, workspace) =>
    text(describeRefusal(refusal, { workspace, refused: requests }).cause, 1000),
  "no-tasks": (_, { say, code }) =>
    say(
      `计划里没有派单。在每个任务的标题下写 ${code("派单:")}、${code("任务:")} 和 ${code("输出:")}。`,
      `The plan holds no dispatch. Write ${code("dispatch:")}, ${code("task:")} and ${code("output:")} under each task's heading.`,
    ),
  "plan-too-large": (_, { say }) =>
    say("计划超过 1 MiB。请拆成几份。", "The plan is over 1 MiB. Split it into several."),
  "too-many-lines": (_, { say }) =>
    say(
      `计划超过 ${planLimits.lines} 行。请拆成几份。`,
      `The plan has over ${planLimits.lines} lines. Split it into several.`,
    ),
  "too-many-entries": (_, { say }) =>
    say(
      `输入、输出和依赖到这里已超过 ${planLimits.entries} 项。请改写文件夹，或把计划拆成几份。`,
      `By here the inputs, outputs and dependencies number over ${planLimits.entries}. Name folders instead, or split the plan.`,
    ),
  "not-text": (_, { say }) =>
    say("这个文件不能按文本读取。请存为 UTF-8。", "The file can't be read as text. Save it as UTF-8."),
  "too-many-tasks": (_, { say }) =>
    say(
      `计划超过 ${planLimits.tasks} 个任务。请拆成几份。`,
      `The plan has over ${planLimits.tasks} tasks. Split it into several.`,
    ),
  "title-too-long": (_, { say }) =>
    say(
      `标题超过 ${planLimits.title} 个字符。请缩短。`,
      `The heading is over ${planLimits.title} characters. Shorten it.`,
    ),
  "body-too-long": (_, { say }) =>
    say(
      `正文超过 ${planLimits.body} 个字符。请把它放进文件，写在输入里。`,
      `Its text is over ${planLimits.body} characters. Put it in a file, and name that as an input.`,
    ),
  "hidden-dispatch": ({ by }, { say, code }) =>
    by === "quote"
      ? say(
          `这份派单在引用里，不会执行。请去掉 ${code(">")}，或删掉它。`,
          `This dispatch is in a quote, so it would not count. Take off the ${code(">")}, or delete it.`,
        )
      : say(
          "这里开始的注释没有结束，遮住了下面的派单。请把它闭合。",
          "A comment opens here and is never closed, which hides the dispatches below. Close it.",
        ),
  "repeated-heading": ({ firstLine }, { say }) =>
    say(
      `第 ${firstLine} 行已有这个标题。每个任务要有自己的标题。`,
      `Line ${firstLine} has the same heading. Give each task its own.`,
    ),
  "shared-heading": (_, { say }) =>
    say(
      "这份派单与上一份在同一个标题下，而用流程的任务只有一份派单。请给它自己的标题，并检查上面的代码块是否闭合。",
      "This dispatch is under the same heading as the one above, and a task with a flow has only one. Give it a heading of its own, and close any fence above it.",
    ),
  "unknown-dependency": ({ name }, { say, code }) =>
    say(
      `依赖里的 ${code(name)} 对不上计划里的某一个任务。请写完整的标题，或 ${code("#2")} 这样的 issue。`,
      `${code(name)} does not name one task of the plan. Write a whole heading, or an issue such as ${code("#2")}.`,
    ),
  "plan-cycle": ({ headings }, { say, list }) =>
    headings.length === 1
      ? say("这个任务依赖它自己。请去掉这项依赖。", "The task depends on itself. Take that dependency out.")
      : say(
          `这些任务循环等待：${list(headings)}。请去掉其中一项依赖或输入。`,
          `These tasks would wait on each other in a cycle: ${list(headings)}. Take one dependency or input out.`,
        ),
  "clashing-outputs": ({ path, other, otherLine }, { say, code }) =>
    say(
      `${code(path)} 与 ${code(other)}${otherLine ? `（第 ${otherLine} 行）` : " "}的输出重叠。请换一个输出，或让其中一个依赖另一个。`,
      `${code(path)} overlaps an output of ${code(other)}${otherLine ? ` (line ${otherLine})` : ""}. Change one output, or make one task depend on the other.`,
    ),
  "not-the-controllers": ({ login }, { say, code, sentences }) =>
    sentences(
      login === undefined
        ? say("GitHub 不能证明这份派单是主控推送的。", "GitHub does not show that the controller pushed this dispatch.")
        : say(
            `这份派单经过 ${code(login)} 推送，不只是主控。`,
            `${code(login)} had a hand in pushing this dispatch, and is not the controller.`,
          ),
      say(
        `要执行它，请主控删掉它、推送，再写回去、推送；或者用 ${code("paidan plan")}。`,
        `To order it, the controller removes it in one push and writes it again in the next, or uses ${code("paidan plan")}.`,
      ),
    ),
};

/** The code that people and programs see. What a comment could get too has the code that it would get. */
export function codeOfPlanProblem(problem: PlanProblem): string {
  if (problem.code === "unreadable") return problem.problem.code;
  return problem.code === "refused" ? codeOf(problem.refusal) : problem.code;
}

/** One line: where the problem is, its cause, and what to do. */
export function describePlanProblem(
  problem: PlanProblem,
  workspace: Workspace,
  format = textFormatter(workspace),
): string {
  const { line, heading } = problem;
  const word = wordings[problem.code] as (fault: PlanFault, format: Formatter, workspace: Workspace) => string;
  const title = heading ? format.text(heading, 60) : "";
  const place = format.say(`第 ${line} 行${title && `（${title}）`}：`, `Line ${line}${title && ` (${title})`}: `);
  return place + word(problem, format, workspace);
}

/** The prose keeps its Markdown, but calls nobody and can't pass for one of the bot's markers. */
function asProse(text: string): string {
  return text.replace(/<(?=!--)|(?<![\w`])@(?=[a-z\d])/gi, "$&\u2060");
}

/** `awaited` are the issues that it waits for. The prose comes last, where nothing in it can hide the rest. */
export function renderPlannedIssue(workspace: Workspace, planned: PlannedTask, awaited: number[]): string {
  const { say, text, list, task, sentences } = markdownFormatter(workspace);
  const plan = text(planned.plan);
  const issues = list(awaited.map(task), (reference) => reference);
  return paragraphs(
    sentences(
      plan === "" ? say("来自一份计划。", "From a plan.") : say(`来自计划《${plan}》。`, `From the plan “${plan}”.`),
      awaited.length > 0 && say(`${issues} 合并后开始。`, `It starts after the merge of ${issues}.`),
    ),
    asProse(planned.body),
  );
}
