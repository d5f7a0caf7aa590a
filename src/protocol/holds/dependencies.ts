import { sameName } from "../identity/roster.ts";
import type { Changeset } from "../model/changeset.ts";
import { taskOfThread } from "../model/lookups.ts";
import type { Refusal } from "../model/refusals.ts";
import { firstStage } from "../model/stages.ts";
import type { State } from "../model/state.ts";
import { isOver, type Task } from "../model/task.ts";
import { type InputPath, threadKey } from "../model/values.ts";

/** An issue with its repository, as `acme/collab#2` or as a link. */
export const qualifiedIssue = /^(?:https?:\/\/[^/\s]+\/)?([\w.-]+\/[\w.-]+)(?:#|\/issues\/)(\d{1,9})\/?$/;

/** The number in `#2`, however its sign and digits were typed. Given the hub's name, that may stand in front. */
function issueNumberIn(typed: string, hub?: string): number | undefined {
  const text = typed.normalize("NFKC").trim();
  const [, repository, number] = qualifiedIssue.exec(text) ?? [];
  const digits = hub !== undefined && sameName(repository, hub) ? number : /^#\s*(\d{1,9})$/.exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

async function taskNumbered(changeset: Changeset, number: number): Promise<Task | undefined> {
  const thread = { repo: (await changeset.workspace()).hub.id, number };
  const task = await taskOfThread(changeset, thread);
  if (task) return task;
  // Its dispatch may have yet to be heard.
  changeset.reread.threads.add(threadKey(thread));
  return undefined;
}

/** The tasks that a dispatch names in 依赖 and 输入. Undefined if it names none and has no 依赖. */
export async function dependenciesOf(
  changeset: Changeset,
  task: number,
  request: { after?: string[]; inputs: string[] },
): Promise<{ after?: number[] } | Refusal> {
  const { hub, roster } = await changeset.workspace();
  const named: Task[] = [];
  for (const typed of request.after ?? []) {
    const number = issueNumberIn(typed, hub.name) ?? issueNumberIn(`#${typed}`);
    if (number === task) return { code: "wait-cycle", tasks: [task] };
    const other = number === undefined ? undefined : await taskNumbered(changeset, number);
    if (!other) return { code: "unknown-dependency", dependency: typed };
    if (other.phase === "cancelled") return { code: "unknown-dependency", dependency: typed, cancelled: true };
    named.push(other);
  }
  // Where nothing depends on anything, a link to a task is there to be read.
  const linkedHub = request.after || roster?.flows ? hub.name : undefined;
  for (const typed of request.inputs) {
    const number = issueNumberIn(typed, linkedHub);
    // An issue that is no other task is only something to read.
    const other = number === undefined || number === task ? undefined : await taskNumbered(changeset, number);
    if (other?.phase === "cancelled") return { code: "unknown-dependency", dependency: typed, cancelled: true };
    if (other && other.number !== task) named.push(other);
  }
  return request.after || named.length > 0 ? { after: [...new Set(named.map(({ number }) => number))] } : {};
}

/** The outputs of the task that an input such as `#2` names, if the dispatch depends on it. */
export async function outputsHandedBy(changeset: Changeset, input: string, after: number[]): Promise<InputPath[]> {
  const { hub } = await changeset.workspace();
  const number = issueNumberIn(input, hub.name);
  if (number === undefined || after.length === 0) return [];
  const source = await taskOfThread(changeset, { repo: hub.id, number });
  if (source?.repo === undefined || !after.includes(source.number)) return [];
  const { repo, stages } = source;
  const patterns = Object.values(stages).flatMap(({ dispatch, attempt }) =>
    dispatch ? (attempt?.lock?.patterns ?? dispatch.outputs) : [],
  );
  return [...new Set(patterns)].map((pattern) => ({ repo, pattern }));
}

/** Leaves out the tasks that will never be merged. */
export async function withoutCancelled(state: State, numbers: number[]): Promise<number[]> {
  const tasks = await Promise.all(numbers.map((number) => state.get("task", number)));
  return numbers.filter((_, index) => tasks[index]?.phase !== "cancelled");
}

/** The tasks that must be merged before this one begins. None once it has begun. */
export function prerequisitesOf(task: Task): number[] {
  const { dispatch, owner } = task.stages[firstStage];
  return isOver(task) || owner !== undefined ? [] : (dispatch?.after ?? []);
}

/** These tasks, and all that must be merged before they begin. */
export async function withPrerequisites(state: State, numbers: number[]): Promise<Set<number>> {
  const all = new Set(numbers);
  for (const number of all) {
    const task = await state.get("task", number);
    for (const earlier of task ? prerequisitesOf(task) : []) all.add(earlier);
  }
  return all;
}

/** Leaves out the tasks that can't begin until `number` is merged. */
export async function withoutDependents(state: State, number: number, tasks: Task[]): Promise<Task[]> {
  const known = new Map([[number, true]]);
  const leadsThere = async (numbers: number[]): Promise<boolean> => {
    for (const each of numbers) {
      if (!known.has(each)) {
        known.set(each, false);
        const task = await state.get("task", each);
        known.set(each, task !== undefined && (await leadsThere(prerequisitesOf(task))));
      }
      if (known.get(each)) return true;
    }
    return false;
  };
  const others: Task[] = [];
  for (const task of tasks) if (!(await leadsThere(prerequisitesOf(task)))) others.push(task);
  return others;
}
