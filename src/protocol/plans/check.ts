import { inputPaths } from "../holds/inputs.ts";
import { isCommit } from "../holds/outputs.ts";
import type { Changeset } from "../model/changeset.ts";
import { cleanPattern, splitRepository } from "../model/paths.ts";
import type { Refusal } from "../model/refusals.ts";
import { isOver } from "../model/task.ts";
import type { Actor } from "../model/values.ts";
import { repoNamed } from "../model/workspace.ts";
import { foldTitle, type PlannedTask } from "./documents.ts";
import type { Order, OrderedDispatch } from "./events.ts";
import { chainLengths, type WaitGraph } from "./graph.ts";
import { tasksOfPlan } from "./lookups.ts";
import { dispatchOn, requestsFor, startingIndex } from "./open-task.ts";
import type { Plan, PlanProblem, PlanStep, WrittenTask } from "./plan.ts";
import { type Candidate, clashesAmong, waitsOf } from "./waits.ts";

// A dispatch is tried on an issue that no repository has, and then undone.
const trialIssue = 999_999_999;

async function orderedCandidate(changeset: Changeset, ordered: PlannedTask): Promise<Candidate> {
  const { id, heading, position, repo, outputs, issue } = ordered;
  const task = issue === undefined ? undefined : await changeset.get("task", issue);
  return { id, heading, position, repo, outputs, inputs: [], issues: [], ordered, isOver: task && isOver(task) };
}

async function newCandidate(changeset: Changeset, written: WrittenTask, position: number): Promise<Candidate> {
  const workspace = await changeset.workspace();
  const requests = written.dispatches.map(({ request }) => request);
  const typed = requests.flatMap(({ outputs }) => outputs);
  const home = typed.map((output) => splitRepository(output).repository).find((name) => name !== undefined);
  const repo = (home === undefined ? undefined : repoNamed(workspace, home)?.id) ?? workspace.hub.id;
  const outputs = typed.flatMap((output) =>
    isCommit(output) ? [] : (cleanPattern(splitRepository(output).path) ?? []),
  );
  const inputs = await inputPaths(changeset, repo, [...new Set(requests.flatMap((request) => request.inputs))]);
  return { id: written.id, heading: written.heading, position, repo, outputs, inputs, issues: [], written };
}

/** The tasks that were ordered under this title before, and then the new ones. */
async function candidatesOf(
  changeset: Changeset,
  plan: Plan,
): Promise<{ tasks: Candidate[]; problems: PlanProblem[] }> {
  const tasks = new Map<string, Candidate>();
  for (const ordered of await tasksOfPlan(changeset, plan.title))
    tasks.set(ordered.id, await orderedCandidate(changeset, ordered));
  const [problems, firstLines] = [[] as PlanProblem[], new Map<string, number>()];
  for (const written of plan.tasks) {
    const { id, heading, line } = written;
    const [known, firstLine] = [tasks.get(id), firstLines.get(foldTitle(heading))];
    // One with no heading and no 任务 has a problem of its own.
    if (firstLine !== undefined && heading !== "")
      problems.push({ code: "repeated-heading", firstLine, line, heading });
    if (firstLine !== undefined) continue;
    firstLines.set(foldTitle(heading), line);
    tasks.set(id, known ? { ...known, written } : await newCandidate(changeset, written, tasks.size));
  }
  return { tasks: [...tasks.values()], problems };
}

function dispatchesOf({ written, issues }: Candidate): OrderedDispatch[] {
  const requests = (written?.dispatches ?? []).map(({ request }) => request);
  return requests.map(({ kind: _, as: _as, after: _after, ...dispatch }, index) =>
    index === startingIndex(requests) && issues.length > 0 ? { ...dispatch, after: issues } : dispatch,
  );
}

/** The line of the field that holds what a refusal names. */
function lineOfRefusal({ dispatches, line }: WrittenTask, refusal: Refusal): number {
  const named = Object.entries(refusal).flatMap(([key, value]) =>
    key !== "code" && ["string", "number"].includes(typeof value) ? [`${value}`.toLowerCase()] : [],
  );
  for (const { request, fieldLines } of dispatches) {
    const { agent, signer, backup, outputs, inputs, after, flow } = request;
    const fields = { 派单: agent, 签字人: signer, 备用: backup, 输出: outputs, 输入: inputs, 依赖: after, 流程: flow };
    for (const [field, values] of Object.entries(fields)) {
      const typed = [values ?? []]
        .flat()
        .flatMap((value) => [value, splitRepository(value).path, value.replace(/^#|[:：].*/, "")]);
      if (typed.some((value) => named.includes(value.toLowerCase())))
        return fieldLines[field] ?? dispatches[0]?.line ?? line;
    }
  }
  return dispatches[0]?.line ?? line;
}

/** Puts a new task through the rules for dispatches, and learns all the outputs that its flow gives it. */
async function tryDispatch(
  changeset: Changeset,
  planned: PlannedTask,
  task: Candidate,
  awaited: number[],
): Promise<PlanProblem[]> {
  const { written, heading } = task;
  if (!written?.dispatches.length) return [];
  const requests = requestsFor(planned.dispatches, awaited);
  const undo = changeset.savepoint();
  changeset.put({ kind: "planned", key: planned.id, document: { ...planned, issue: trialIssue } });
  const refusal = await dispatchOn(changeset, { ...planned, issue: trialIssue }, requests);
  const tried = refusal ? undefined : await changeset.task(trialIssue);
  const stages = Object.values(tried?.stages ?? {});
  undo();
  task.repo = tried?.repo ?? task.repo;
  task.outputs = [...new Set([...task.outputs, ...stages.flatMap(({ dispatch }) => dispatch?.outputs ?? [])])];
  if (!refusal) return [];
  const [first, second] = written.dispatches;
  if (refusal.code === "unreadable" && second && first?.request.omitted?.includes("signer"))
    return [{ code: "shared-heading", line: second.line, heading }];
  const line = lineOfRefusal(written, refusal);
  if (refusal.code !== "wait-cycle") return [{ code: "refused", refusal, requests, line, heading }];
  const headings = refusal.tasks.map((issue) => (issue === trialIssue ? heading : `#${issue}`));
  return [{ code: "plan-cycle", headings, line, heading }];
}

/** The issues from outside the plan that a task waits for, by its 依赖 or its 输入. */
export function outsideIssuesOf(dispatches: OrderedDispatch[]): string[] {
  const named = dispatches.flatMap(({ after = [], inputs }) => [
    ...after,
    ...inputs.filter((input) => /^#\d+$/.test(input)),
  ]);
  return [...new Set(named)];
}

function stepsOf(plan: Plan, tasks: Candidate[], graph: WaitGraph<Candidate>): PlanStep[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const awaitedBy = (task: Candidate): Candidate[] =>
    (task.ordered?.waitsFor.flatMap((id) => byId.get(id) ?? []) ?? graph.waitsFor(task)).sort(
      (a, b) => a.position - b.position,
    );
  const levelOf = chainLengths(awaitedBy);
  const steps = plan.tasks.map(({ id, heading, digest }): PlanStep => {
    const task = byId.get(id) as Candidate;
    const issues = outsideIssuesOf(task.ordered?.dispatches ?? dispatchesOf(task));
    const waitsFor = [...awaitedBy(task).map((each) => each.heading), ...issues];
    const state = !task.ordered ? "new" : task.ordered.digest === digest ? "known" : "changed";
    return { id, heading, waitsFor, state, level: levelOf(task) };
  });
  return steps.sort((one, other) => one.level - other.level);
}

export type CheckedPlan = { steps: PlanStep[]; orders: Order[] } | { problems: PlanProblem[] };

/** Checks the plan as one, and changes nothing. `orders` are its new tasks, each after those that it waits for. */
export async function checkPlan(changeset: Changeset, by: Actor, plan: Plan): Promise<CheckedPlan> {
  const { tasks, problems: repeats } = await candidatesOf(changeset, plan);
  const { graph, problems: faultyWaits } = waitsOf(tasks);
  const problems = [...plan.problems, ...repeats, ...faultyWaits];
  // A task with no issue yet keeps the depth that it was stored with, since that is its place in the order of opening.
  const depthOf = chainLengths<Candidate>(
    (task) => (task.ordered ? [] : graph.waitsFor(task).filter((each) => !each.isOver)),
    (task) =>
      task.ordered
        ? task.ordered.issue === undefined
          ? task.ordered.depth
          : 0
        : Math.sign(outsideIssuesOf(dispatchesOf(task)).length),
  );
  // A task with no issue yet can't be named in a trial, so the issues before it stand in for it.
  const opened = tasks.filter(({ ordered }) => ordered?.issue !== undefined);
  const issuesBefore = (task: Candidate): number[] => {
    const direct = new Set(graph.waitsFor(task));
    // One that is over stands in for nothing, and would be refused if it was cancelled.
    const counted = opened.filter((each) => (each.isOver ? direct : graph.before(task)).has(each));
    return counted.flatMap(({ ordered }) => ordered?.issue ?? []);
  };
  const orders: Order[] = [];
  for (const task of tasks) {
    const { id, heading, position, repo, written, ordered } = task;
    if (ordered || !written) continue;
    const waitsFor = graph.waitsFor(task).sort((a, b) => a.position - b.position);
    const order: Order = {
      ...{ id, plan: plan.title, heading, body: written.body, dispatches: dispatchesOf(task), digest: written.digest },
      ...{ waitsFor: waitsFor.map((each) => each.id), position, depth: depthOf(task), repo, outputs: [] },
    };
    problems.push(
      ...(await tryDispatch(changeset, { ...order, by, plannedAt: changeset.at }, task, issuesBefore(task))),
    );
    orders.push({ ...order, repo: task.repo, outputs: task.outputs });
  }
  problems.push(...clashesAmong(tasks, graph));
  if (problems.length > 0) return { problems: problems.sort((one, other) => one.line - other.line) };
  return { steps: stepsOf(plan, tasks, graph), orders: orders.sort((one, other) => one.depth - other.depth) };
}
