import { setImmediate } from "node:timers/promises";
import { type Plan, type PlanProblem, planLimits } from "../../protocol/plans/plan.ts";
import { mayHoldRequest } from "../prefilter.ts";
import { isProblem, type ReadOptions } from "../results.ts";
import { type FoundDispatch, mostDispatches } from "./dispatches.ts";
import { type MarkdownDocument, readDocument } from "./document.ts";
import { plainTitle, type Section, sectionsOf } from "./sections.ts";
import { type FoundTask, tasksUnder, writtenTask } from "./tasks.ts";

const sectionsBetweenPauses = 200;

function entriesIn({ reading }: FoundDispatch): number {
  return isProblem(reading) ? 0 : reading.inputs.length + reading.outputs.length + (reading.after?.length ?? 0);
}

/** A file's sections, or the limit at which reading stopped. */
export async function readSections(
  { lines }: MarkdownDocument,
  options: ReadOptions,
): Promise<Section[] | PlanProblem> {
  if (lines.length > planLimits.lines) return { code: "too-many-lines", line: planLimits.lines + 1 };
  const sections: Section[] = [];
  let [count, entries] = [0, 0];
  for (const section of sectionsOf(lines, { ...options, inPlan: true })) {
    for (const dispatch of section.dispatches) {
      entries += entriesIn(dispatch);
      if (++count > mostDispatches) return { code: "too-many-tasks", line: dispatch.line };
      if (entries > planLimits.entries) return { code: "too-many-entries", line: dispatch.line };
    }
    if (sections.push(section) % sectionsBetweenPauses === 0) await setImmediate();
  }
  return sections;
}

/** The section whose heading is the file's title. A heading above one task's dispatches is that task's instead. */
export function titleSection(sections: Section[], matterTitle: string | undefined): Section | undefined {
  const headed = sections.slice(1);
  const firstTask = headed.findIndex(({ dispatches }) => dispatches.length > 0);
  const leading = firstTask < 0 ? headed : headed.slice(0, firstTask + 1);
  const isTitle = (section: Section): boolean => tasksUnder(section, false).length !== 1;
  const top = leading.find((section) => section.level === 1 && isTitle(section));
  const [first, ...rest] = headed;
  const isAboveAll = first && rest.every(({ level }) => level > first.level);
  if (top || !isAboveAll || (matterTitle !== undefined && first.level > 1)) return top;
  return isTitle(first) || rest.some(({ dispatches }) => dispatches.length > 0) ? first : undefined;
}

/** A task's prose runs on through the lesser headings below it that hold no dispatch. */
export function tasksIn(sections: Section[], ownsHeading: (section: Section) => boolean): FoundTask[] {
  let open: { task: FoundTask; level: number } | undefined;
  return sections.flatMap((section) => {
    const { heading, level, prose, line } = section;
    const tasks = tasksUnder(section, ownsHeading(section));
    const [task] = tasks;
    if (open && !task && level > open.level) {
      for (const text of [`${"#".repeat(level)} ${heading}`, ...prose]) open.task.prose.push(text);
    } else open = task?.line === line && heading !== undefined ? { task, level } : undefined;
    return tasks;
  });
}

function refused(problem: PlanProblem): Plan {
  return { title: "", tasks: [], problems: [problem] };
}

/** A task that is left out unseen would be worse than a refusal. */
function hiddenDispatches({ lines, unclosedAt }: MarkdownDocument, sections: Section[]): PlanProblem[] {
  const quoted = sections.flatMap(({ quotedLine: line, dispatches, heading }): PlanProblem[] =>
    line === undefined || dispatches.length > 0 ? [] : [{ code: "hidden-dispatch", by: "quote", line, heading }],
  );
  if (unclosedAt === undefined) return quoted;
  const below = lines.slice(unclosedAt).map(({ typed }) => typed);
  return mayHoldRequest(below.join("\n"))
    ? [...quoted, { code: "hidden-dispatch", by: "comment", line: unclosedAt + 1 }]
    : quoted;
}

/** Reads a plan's tasks, and all in it that can't be read. Never throws. */
export async function readPlan(text: string, options: ReadOptions = {}): Promise<Plan> {
  if (Buffer.byteLength(text) > planLimits.bytes) return refused({ code: "plan-too-large", line: 1 });
  const document = readDocument(text);
  const sections = await readSections(document, options);
  if ("code" in sections) return refused(sections);
  const titled = titleSection(sections, document.title);
  const title = titled?.heading ?? plainTitle(document.title ?? "");
  const found = tasksIn(sections, (section) => section !== titled);
  const surplus = found[planLimits.tasks];
  if (surplus) return refused({ code: "too-many-tasks", line: surplus.line });
  const read = found.map((task) => writtenTask(title, task));
  const problems = [...hiddenDispatches(document, sections), ...read.flatMap((each) => each.problems)];
  if ([...title].length > planLimits.title) problems.push({ code: "title-too-long", line: titled?.line ?? 1 });
  if (found.length + problems.length === 0) problems.push({ code: "no-tasks", line: 1 });
  return { title, tasks: read.map(({ task }) => task), problems };
}
