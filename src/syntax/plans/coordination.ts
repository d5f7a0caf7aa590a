import type { CoordinationReading, StandingDispatch } from "../../protocol/plans/coordination-file.ts";
import { foldTitle } from "../../protocol/plans/documents.ts";
import { type PlanProblem, planLimits } from "../../protocol/plans/plan.ts";
import { splitLines } from "../../text/normalize.ts";
import { isProblem, type ReadOptions } from "../results.ts";
import type { FoundDispatch } from "./dispatches.ts";
import { readDocument } from "./document.ts";
import { readSections, tasksIn } from "./read-plan.ts";
import type { Section } from "./sections.ts";
import { digestOf, type FoundTask, untitledTasks, writtenTask } from "./tasks.ts";

// Every key is read whatever the roster holds, so that a change of roster makes no old dispatch look new.
const options: ReadOptions = { hasFlows: true, hasChecks: true };

/** The indexes of the first pair of the bot's markers with no other between them. */
function markersIn(lines: string[]): [begin: number, end: number] {
  let begin: number | undefined;
  for (const [index, line] of lines.entries()) {
    const kind = /^\uFEFF? {0,3}<!-- ?paidan:(begin v\d+|end) ?-->[ \t]*$/.exec(line)?.[1];
    if (kind === "end" && begin !== undefined && index > begin + 1) return [begin, index];
    if (kind !== undefined) begin = kind === "end" ? undefined : index;
  }
  return [lines.length, lines.length];
}

/** In a sentence, `<div>` may be a word. In a name or a path it can only be a blank to fill in. */
function isTemplate({ values }: FoundDispatch): boolean {
  return Object.entries(values).some(([name, value = ""]) => {
    const typed = value.slice(0, 1000).replace(/[`*\\]|<br ?\/?>|<https?:[^<>]*>/gi, "");
    const blank = ["任务", "期望", "输入"].includes(name) ? /^\s*[<＜][^<>]*[>＞]\s*$/ : /[<＜][^<>]*[>＞]/;
    return blank.test(typed.replaceAll("&lt;", "<").replaceAll("&gt;", ">"));
  });
}

function wordsOf(text: string): string {
  return foldTitle(text.replace(/[*`]/g, ""));
}

/** `above` tells apart the audits of two tasks, which are often worded alike. */
function identityOf({ reading, values }: FoundDispatch, above: string | undefined): { id: string; traits: string[] } {
  if (isProblem(reading)) {
    const fields = Object.entries(values).map(([name, value = ""]) => `${name} ${wordsOf(value)}`);
    return {
      id: digestOf(fields.sort()),
      traits: [values.任务, values.输出].flatMap((value) => (value ? digestOf(wordsOf(value)) : [])),
    };
  }
  const { agent, task, inputs, outputs, expect, signer, stage, backup, after = [], flow, as } = reading;
  const lists = [inputs, outputs, after].map((entries) => entries.map(wordsOf).sort());
  const id = digestOf(
    [agent, task, expect, signer, backup ?? ""].map(wordsOf),
    lists,
    stage,
    flow,
    as,
    outputs.length === 0 && above,
  );
  return { id, traits: [task, lists[1]?.join(",") ?? ""].flatMap((value) => (value ? digestOf(wordsOf(value)) : [])) };
}

function standingIn(task: FoundTask, recorded: Set<FoundDispatch>): StandingDispatch[] {
  const standing: StandingDispatch[] = [];
  for (const found of task.dispatches) {
    const follows = standing[0]?.id;
    // A later stage is titled only if it comes to open a task of its own.
    const own = follows === undefined ? { ...task, dispatches: [found] } : (untitledTasks([found])[0] as FoundTask);
    const {
      task: { heading, body, dispatches },
      problems,
    } = writtenTask("", own);
    standing.push({
      ...identityOf(found, follows),
      wording: digestOf(foldTitle(heading), foldTitle(body)),
      ...{ line: found.line, written: dispatches[0], problems, heading, body, follows },
      ...(recorded.has(found) && { looksRecorded: true }),
    });
  }
  return standing;
}

async function dispatchesOf(lines: string[]): Promise<StandingDispatch[] | PlanProblem> {
  const read = await readSections(readDocument(lines.join("\n"), { mayBeWrapped: false }), options);
  if ("code" in read) return read;
  const sections = read.map(
    (section): Section => ({
      ...section,
      dispatches: section.dispatches.filter((each) => !each.isFragment && !isTemplate(each)),
    }),
  );
  const recorded = new Set(
    sections.flatMap(({ heading = "", dispatches: [first] }) =>
      /(?:^|\d )[A-D]-[a-z]+ · /.test(heading) && first?.values.工序 ? [first] : [],
    ),
  );
  const title = sections[1]?.level === 1 ? sections[1] : undefined;
  const ownsHeading = (section: Section): boolean =>
    section !== title && untitledTasks(section.dispatches).length === 1;
  const all = tasksIn(sections, ownsHeading).flatMap((task) => standingIn(task, recorded));
  // The same dispatch, written twice, counts once.
  return [...new Map(all.toReversed().map((each) => [each.id, each])).values()].reverse();
}

/** Finds the dispatches in COORDINATION.md. All else in it is its writers' own business. */
export async function readCoordination(text: string): Promise<CoordinationReading> {
  const lines = splitLines(text);
  const [begin, end] = markersIn(lines);
  const outside = lines.map((line, index) => (index < begin || index > end ? line : ""));
  // What follows the block does not belong to the heading above it.
  if (begin < lines.length) outside[begin] = "# paidan";
  if (Buffer.byteLength(outside.join("\n")) > planLimits.bytes) return { problem: { code: "plan-too-large", line: 1 } };
  const dispatches = await dispatchesOf(outside);
  if ("code" in dispatches) return { problem: dispatches };
  const inside = await dispatchesOf(lines.slice(begin + 1, end));
  return { dispatches, idsInMarkers: "code" in inside ? [] : inside.map(({ id }) => id) };
}
