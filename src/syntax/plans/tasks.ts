import { createHash } from "node:crypto";
import { firstStage } from "../../protocol/model/stages.ts";
import { foldTitle } from "../../protocol/plans/documents.ts";
import { type PlanProblem, planLimits, type WrittenTask } from "../../protocol/plans/plan.ts";
import { oneLine } from "../../text/markdown.ts";
import { isRule } from "../../text/normalize.ts";
import { isProblem } from "../results.ts";
import type { FoundDispatch } from "./dispatches.ts";
import { plainTitle, type Section } from "./sections.ts";

/** The dispatches of one task, with what stands around them. */
export interface FoundTask {
  heading: string;
  line: number;
  prose: string[];
  dispatches: FoundDispatch[];
}

export function digestOf(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);
}

/** Where no heading says so, a dispatch is a later stage of the one above if it names one, or works on its files. */
function isLaterStage(above: FoundDispatch[], { reading, values, row }: FoundDispatch): boolean {
  if (row?.title !== undefined || isProblem(reading) || above.length > 3) return false;
  if (reading.stage) return reading.stage !== firstStage;
  // A short dispatch has a flow, which orders every stage.
  if (values.签字人 === undefined || values.流程 !== undefined || values.依赖 !== undefined) return false;
  const written = above.flatMap((each) => (isProblem(each.reading) ? [] : each.reading.outputs));
  const touched = above.length < 2 ? reading.outputs : [...reading.inputs, ...reading.outputs];
  return above.length < 3 && (reading.outputs.length === 0 || touched.some((path) => written.includes(path)));
}

/** Dispatches with no heading of their own are titled by their 任务. */
export function untitledTasks(dispatches: FoundDispatch[]): FoundTask[] {
  const tasks: FoundTask[] = [];
  for (const dispatch of dispatches) {
    const { reading, values, row, line } = dispatch;
    const last = tasks.at(-1);
    if (last && isLaterStage(last.dispatches, dispatch)) {
      last.dispatches.push(dispatch);
      continue;
    }
    const words = row?.title ?? (isProblem(reading) ? (values.任务 ?? "") : reading.task);
    const heading = oneLine(plainTitle(words), planLimits.title);
    tasks.push({ heading, line, prose: row ? [row.body] : [], dispatches: [dispatch] });
  }
  return tasks;
}

/** The rows of a table are tasks of their own, unless they are all the stages of one. */
export function tasksUnder({ heading, line, prose, dispatches }: Section, ownsHeading: boolean): FoundTask[] {
  const apart = untitledTasks(dispatches);
  const isTable = dispatches.some(({ row }) => row && (row.title !== undefined || apart.length > 1));
  if (heading === undefined || !ownsHeading || isTable || dispatches.length === 0) return apart;
  return [{ heading, line, prose: [...prose], dispatches }];
}

/** Wrapping lines anew is no change to a task. */
function unspaced(text: string): string {
  return text.replace(/\s+|\\n/g, "");
}

function bodyOf(prose: string[]): string {
  const isWords = (line: string): boolean => line.trim() !== "" && !isRule(line);
  const lines = prose.slice(Math.max(prose.findIndex(isWords), 0), prose.findLastIndex(isWords) + 1);
  const isBlank = (index: number): boolean => lines[index]?.trim() === "";
  return lines
    .flatMap((line, index) => (!isBlank(index) ? [line] : isBlank(index - 1) ? [] : [""]))
    .join("\n")
    .trimEnd();
}

function lineOfProblem({ reading, line, fieldLines }: FoundDispatch): number {
  const detail = (isProblem(reading) && reading.detail) || "";
  return Object.entries(fieldLines).find(([name]) => detail.startsWith(name))?.[1] ?? line;
}

export function writtenTask(title: string, found: FoundTask): { task: WrittenTask; problems: PlanProblem[] } {
  const { line } = found;
  const [heading, body] = [oneLine(found.heading, planLimits.title), bodyOf(found.prose)];
  const problems = found.dispatches.flatMap((each): PlanProblem[] =>
    isProblem(each.reading) ? [{ code: "unreadable", problem: each.reading, line: lineOfProblem(each), heading }] : [],
  );
  const dispatches = found.dispatches.flatMap(({ reading, line, fieldLines }) =>
    isProblem(reading) || problems.length > 0 ? [] : [{ request: reading, line, fieldLines }],
  );
  if (heading !== found.heading) problems.push({ code: "title-too-long", line, heading });
  if (body.length > planLimits.body) problems.push({ code: "body-too-long", line, heading });
  const digest = digestOf(...[body, JSON.stringify(dispatches.map(({ request }) => request))].map(unspaced));
  return {
    task: { id: digestOf(foldTitle(title), foldTitle(heading)), heading, line, body, dispatches, digest },
    problems,
  };
}
