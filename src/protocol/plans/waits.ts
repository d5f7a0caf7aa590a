import type { InputPath } from "../model/values.ts";
import { foldTitle, type PlannedTask } from "./documents.ts";
import { WaitGraph } from "./graph.ts";
import { dependencyResolver, remarksOnOrder } from "./headings.ts";
import { OutputIndex } from "./output-index.ts";
import type { PlanProblem, WrittenTask } from "./plan.ts";

/** A task of the plan while it is being checked: new in the text, or ordered before. */
export interface Candidate {
  id: string;
  heading: string;
  position: number;
  repo: number;
  outputs: string[];
  inputs: InputPath[];
  /** Issues from outside the plan that its 依赖 names. */
  issues: string[];
  written?: WrittenTask;
  ordered?: PlannedTask;
  /** Its task has been merged or cancelled. */
  isOver?: boolean;
}

// Past this many writers of one input, a wait that follows from the others is not also listed.
const mostListed = 20;

export function lineOfField({ written }: Candidate, field: string): number {
  const lines = written?.dispatches.flatMap(({ fieldLines }) => fieldLines[field] ?? []);
  return lines?.[0] ?? written?.dispatches[0]?.line ?? written?.line ?? 1;
}

function cycleProblem(cycle: Candidate[], field: string): PlanProblem {
  const task = cycle[0] as Candidate;
  const headings = cycle.map(({ heading }) => heading);
  return { code: "plan-cycle", headings, line: lineOfField(task, field), heading: task.heading };
}

function addNamedWaits(graph: WaitGraph<Candidate>, tasks: Candidate[]): PlanProblem[] {
  const resolve = dependencyResolver(tasks);
  const byId = new Map(tasks.map((task) => [task.id, task]));
  return tasks.flatMap((task) => {
    const { ordered, written, heading, isOver } = task;
    if (ordered) {
      for (const awaited of isOver ? [] : ordered.waitsFor) graph.add(task, byId.get(awaited) as Candidate);
      return [];
    }
    const named = resolve(written?.dispatches.flatMap(({ request }) => request.after ?? []) ?? []);
    const line = lineOfField(task, "依赖");
    task.issues = [...new Set(named.issues)];
    const cycles = named.tasks.map((awaited) => graph.add(task, awaited)).filter((cycle) => cycle !== undefined);
    return [
      ...named.unknown.map((name): PlanProblem => ({ code: "unknown-dependency", name, line, heading })),
      ...cycles.slice(0, 1).map((cycle) => cycleProblem(cycle, "依赖")),
    ];
  });
}

/** A task also waits for one whose heading is its input, or is named by a line such as `Blocked by:`, where it can. */
function addWaitsOnHeadings(graph: WaitGraph<Candidate>, tasks: Candidate[]): void {
  const live = tasks.filter(({ isOver }) => !isOver);
  const [byHeading, resolve] = [new Map(live.map((task) => [foldTitle(task.heading), task])), dependencyResolver(live)];
  for (const task of tasks.filter(({ ordered }) => !ordered)) {
    const requests = task.written?.dispatches.map(({ request }) => request) ?? [];
    const prose = [task.written?.body, ...requests.map((request) => request.task)].join("\n");
    const awaited = [
      ...requests.flatMap(({ inputs }) => inputs).flatMap((input) => byHeading.get(foldTitle(input)) ?? []),
      ...remarksOnOrder(prose).flatMap((entries) => resolve(entries).tasks),
    ];
    for (const each of new Set(awaited)) graph.add(task, each);
  }
}

/** Whether the order of the two is settled, so that a wait between them would add nothing or be dropped. */
function isSettled(graph: WaitGraph<Candidate>, reader: Candidate, writer: Candidate, writers: number): boolean {
  return (
    (writers > mostListed && graph.before(reader).has(writer)) || (writers > 1 && graph.before(writer).has(reader))
  );
}

/** The writers of a task's inputs, nearest first, each with the least number of writers that such an input has. */
function writersFor(
  reader: Candidate,
  index: OutputIndex<Candidate>,
  graph: WaitGraph<Candidate>,
): [writer: Candidate, writers: number][] {
  const counts = new Map<Candidate, number>();
  const lists = [...new Set(reader.inputs.map((input) => index.writersOf(input)))].sort((a, b) => b.length - a.length);
  for (const writers of lists) {
    for (const writer of writers) {
      if (writer !== reader && !isSettled(graph, reader, writer, writers.length)) counts.set(writer, writers.length);
    }
  }
  const distance = (writer: Candidate): number => Math.abs(reader.position - writer.position);
  return [...counts].sort((one, other) => distance(one[0]) - distance(other[0]));
}

/**
 * Where two waits rule each other out, the first one in this order stands: for a file that has no other writer, then
 * for a task that is written above, then for the nearest.
 */
function* inputWaits(
  tasks: Candidate[],
  graph: WaitGraph<Candidate>,
): Generator<{ reader: Candidate; writer: Candidate; writers: number }> {
  const index = new OutputIndex(tasks.filter(({ isOver }) => !isOver));
  const readers = tasks.map((reader) => ({ reader, found: writersFor(reader, index, graph) }));
  for (const isShared of [false, true]) {
    for (const isAbove of [true, false]) {
      for (const { reader, found } of readers) {
        for (const [writer, writers] of found) {
          if (writers > 1 === isShared && writer.position < reader.position === isAbove)
            yield { reader, writer, writers };
        }
      }
    }
  }
}

/** A task waits for those that its 依赖 names, and for the writers of its inputs unless they depend on it. */
export function waitsOf(tasks: Candidate[]): { graph: WaitGraph<Candidate>; problems: PlanProblem[] } {
  const graph = new WaitGraph<Candidate>();
  const problems = addNamedWaits(graph, tasks);
  const named = new Map(tasks.map((task) => [task, new Set(graph.waitsFor(task))]));
  const hasNamedWait = (cycle: Candidate[]): boolean =>
    cycle.some((task, index) => named.get(task)?.has(cycle[(index + 1) % cycle.length] as Candidate));
  const inCycle = new Set<Candidate>();
  for (const { reader, writer, writers } of inputWaits(tasks, graph)) {
    if (isSettled(graph, reader, writer, writers) || (inCycle.has(reader) && graph.before(writer).has(reader)))
      continue;
    const cycle = graph.add(reader, writer);
    // Where only inputs say who goes first, and each has one writer, nobody can.
    if (!cycle || hasNamedWait(cycle)) continue;
    inCycle.add(reader);
    problems.push(cycleProblem(cycle, "输入"));
  }
  addWaitsOnHeadings(graph, tasks);
  return { graph, problems };
}

/** Tasks may share an output only if one waits for the other. Those that have an issue answer to the usual rule. */
export function clashesAmong(tasks: Candidate[], graph: WaitGraph<Candidate>): PlanProblem[] {
  const index = new OutputIndex(tasks.filter(({ ordered }) => ordered?.issue === undefined));
  return tasks.flatMap((task): PlanProblem[] => {
    const isRival = (other: Candidate): boolean =>
      other.position < task.position && !graph.before(task).has(other) && !graph.before(other).has(task);
    for (const path of task.ordered ? [] : task.outputs) {
      const rival = index.rivalFor({ repo: task.repo, pattern: path }, isRival);
      if (!rival) continue;
      const [line, otherLine] = [lineOfField(task, "输出"), rival.written && lineOfField(rival, "输出")];
      return [{ code: "clashing-outputs", path, other: rival.heading, otherLine, line, heading: task.heading }];
    }
    return [];
  });
}
