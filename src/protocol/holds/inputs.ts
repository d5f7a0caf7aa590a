import { filesUnder, stillLocked } from "../gate/content.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Facts } from "../model/facts.ts";
import { terms } from "../model/keys.ts";
import { pullOfTask, tasksNear } from "../model/lookups.ts";
import {
  cleanPattern,
  contains,
  fixedPrefix,
  isGlob,
  matcher,
  nested,
  sameFiles,
  splitRepository,
} from "../model/paths.ts";
import { recordFiles } from "../model/record-files.ts";
import { type StageName, stageNames } from "../model/stages.ts";
import type { State } from "../model/state.ts";
import { finalSignature, isInDoubt, isOver, isOwnWork, missingInputsOf, type Task } from "../model/task.ts";
import type { Dispatch, InputPath, Source, Wait } from "../model/values.ts";
import { repoNamed, type Workspace } from "../model/workspace.ts";
import { outputsHandedBy, withoutDependents } from "./dependencies.ts";
import { claimsOf, type Hold, holdFinder, holdsOf } from "./holds.ts";

// A file's name with something joined to its end, as in `a.md#intro`, `a.md's` and `根据a.md写`.
const ending = String.raw`\.[a-z][a-z\d]{0,9}(?=[\p{sc=Han}'’)]|#(?!L\d))`;
const joinedFiles = [String.raw`(?<![\w./*:-])\w[\w./*-]*`, "^.+?"].map((name) => new RegExp(name + ending, "iu"));

function fileIn(word: string): string[] {
  return joinedFiles.flatMap((form) => form.exec(word)?.[0] ?? []).slice(0, 1);
}

/** The paths that an input may mean: all of it, and any path-like word if it is free text. */
function pathsIn(workspace: Workspace, home: number, input: string): InputPath[] {
  const words = input.split(/[\s，。；（）「」《》“”]+/).filter((word) => /[/.]/.test(word));
  return [...new Set([input, ...words, ...words.flatMap(fileIn)])].flatMap((typed) => {
    const { repository, path } = splitRepository(typed);
    const repo = repository === undefined ? home : repoNamed(workspace, repository)?.id;
    const pattern = cleanPattern(path.replace(/^\/(?!\/)|(#L\d.*|:\d+(-\d+)?)$/gi, ""));
    return repo === undefined || pattern === undefined ? [] : [{ repo, pattern }];
  });
}

/** Tells whether these holds may cover anything of an input. */
function toucher(holds: Hold[]): (pattern: string) => boolean {
  const holdOn = holdFinder(holds);
  const prefixed = holds.map(({ pattern, except }) => ({ prefix: fixedPrefix(pattern), except }));
  return (pattern) => {
    const isLiteral = !isGlob(pattern);
    if (isLiteral && holdOn(pattern.replace(/\/$/, ""))) return true;
    const asked = fixedPrefix(pattern);
    const near = prefixed.filter(({ prefix }) => (isLiteral ? prefix.startsWith(asked) : nested(prefix, asked)));
    // The holds of one stage share their exceptions.
    return [...new Set(near.map(({ except }) => except))].some(
      (except) => !except.some((gone) => contains(gone, pattern)),
    );
  };
}

/** Each input with the tasks that claim some of it. The tasks are looked up once for all the inputs. */
async function producersOf(
  state: State,
  inputs: InputPath[],
  claims: (task: Task) => Hold[],
): Promise<[InputPath, Task[]][]> {
  const near: { task: Task; touches: (pattern: string) => boolean }[] = [];
  for (const repo of new Set(inputs.map((input) => input.repo))) {
    const patterns = inputs.flatMap((input) => (input.repo === repo ? [input.pattern] : []));
    for (const task of await tasksNear(state, repo, patterns)) near.push({ task, touches: toucher(claims(task)) });
  }
  return inputs.map((input) => [
    input,
    near.flatMap(({ task, touches }) => (task.repo === input.repo && touches(input.pattern) ? [task] : [])),
  ]);
}

/** Whether a finished task's files under a pattern are still as they were signed. */
async function isAsSigned(
  state: State,
  facts: Pick<Facts, "tip" | "tree">,
  task: Task,
  input: InputPath,
): Promise<boolean> {
  const signature = finalSignature(task);
  const pull = await pullOfTask(state, task);
  const open = pull?.state === "open" ? pull.head : undefined;
  const commit = task.merge ? await facts.tip(input.repo, task.merge.base) : open;
  const tree = commit === undefined ? undefined : await facts.tree(input.repo, commit);
  if (!signature || !tree) return false;
  const [asked, held] = [matcher([input.pattern]), holdFinder(claimsOf(task))];
  // The bot adds its own line to the hub's README, so that file's blob says nothing once it has merged.
  const recordsReadme = task.merge && (await state.get("workspace", ""))?.hub.id === input.repo;
  const concerned = ([path]: [string, unknown]): boolean =>
    asked(path) && held(path) !== undefined && !(recordsReadme && path === recordFiles.README.path);
  const locked = stageNames.flatMap((stage) => stillLocked(task, stage));
  const fixed = new Map([...locked, ...(task.hotFixes ?? []).flatMap(({ files }) => files)]);
  const signed = [...fixed].filter((file) => file[1] !== null && concerned(file));
  return sameFiles(signed, filesUnder(tree, [input.pattern]).filter(concerned));
}

export interface Readiness<Why = Wait["why"]> {
  waits: (Wait & { why: Why })[];
  sources: Source[];
}
type PathReadiness = Readiness<"unfinished" | "changed">;

function confirmedCommit(task: Task, { pattern }: InputPath): string | undefined {
  const asked = matcher([pattern]);
  return (task.hotFixes?.findLast(({ files }) => files.some(([path]) => asked(path))) ?? finalSignature(task))?.commit;
}

async function readinessOf(
  state: State,
  facts: Pick<Facts, "tip" | "tree">,
  input: InputPath,
  producers: Task[],
): Promise<PathReadiness> {
  const readiness: PathReadiness = { waits: [], sources: [] };
  for (const producer of producers.toSorted((a, b) => a.number - b.number)) {
    const origin = { path: input.pattern, task: producer.number };
    const commit = confirmedCommit(producer, input);
    if (commit === undefined || isInDoubt(producer)) readiness.waits.push({ ...origin, why: "unfinished" });
    else if (await isAsSigned(state, facts, producer, input)) readiness.sources.push({ ...origin, commit });
    else readiness.waits.push({ ...origin, why: "changed" });
  }
  return readiness;
}

/** A path is confirmed when it has sources and no waits. With neither, no task has produced it. */
export async function confirmationOf(
  state: State,
  facts: Pick<Facts, "tip" | "tree">,
  input: InputPath,
): Promise<PathReadiness> {
  const producers = (await producersOf(state, [input], claimsOf)).flatMap(([, tasks]) => tasks);
  return readinessOf(state, facts, input, producers);
}

/** The paths that a dispatch's inputs may mean. */
export async function inputPaths(
  changeset: Changeset,
  repo: number | undefined,
  inputs: string[],
  after: number[] = [],
): Promise<InputPath[]> {
  const workspace = await changeset.workspace();
  const paths: InputPath[][] = [];
  for (const input of inputs) {
    const handed = await outputsHandedBy(changeset, input, after);
    paths.push(handed.length > 0 ? handed : pathsIn(workspace, repo ?? 0, input));
  }
  return paths.flat();
}

/** The same, less what the task's earlier stages write: whoever else has those files comes before or after the task. */
export async function inputsOfStage(
  changeset: Changeset,
  task: Task,
  stage: StageName,
  { inputs, after }: Pick<Dispatch, "inputs" | "after">,
): Promise<InputPath[]> {
  return (await inputPaths(changeset, task.repo, inputs, after)).filter((path) => !isOwnWork(task, stage, path));
}

/** A task that depends on this one changes the input only afterwards, so it is not waited for. */
async function heldInputs(changeset: Changeset, task: number, paths: InputPath[]): Promise<[InputPath, Task[]][]> {
  const held = await producersOf(changeset, paths, (other) => (other.number === task ? [] : holdsOf(other)));
  const earlier = new Set(await withoutDependents(changeset, task, [...new Set(held.flatMap(([, tasks]) => tasks))]));
  return held.map(([path, tasks]) => [path, tasks.filter((each) => earlier.has(each))]);
}

/** What a task must wait for before it may use these paths, and where to read those that are confirmed. */
export async function checkInputs(changeset: Changeset, task: Task, paths: InputPath[]): Promise<Readiness> {
  const all: Readiness = { waits: [], sources: [] };
  for (const [path, producers] of await heldInputs(changeset, task.number, paths)) {
    const { waits, sources } = await readinessOf(changeset, changeset.facts, path, producers);
    all.waits.push(...waits);
    all.sources.push(...sources);
  }
  // No dispatch may close a cycle, but a lock on `commit` or a hand-back can.
  const cycle = all.waits.length > 0 ? await cycleThrough(changeset, task.number) : undefined;
  return { ...all, waits: all.waits.map((wait) => (wait.task === cycle?.[1] ? { ...wait, cycle: true } : wait)) };
}

/** The unmerged tasks that handed any of these inputs over to an earlier dispatch of the task, and so claim them no more. */
async function formerHolders(changeset: Changeset, task: Task, paths: InputPath[]): Promise<Source[]> {
  const holders = paths.length > 0 ? await changeset.find("task", { equal: [terms.task.cededTo(task.number)] }) : [];
  return holders.flatMap((holder) => {
    const signature = holder.merge ? undefined : finalSignature(holder);
    const touches = toucher(claimsOf({ ...holder, ceded: holder.ceded.filter(({ to }) => to !== task.number) }));
    const isStillHeld = toucher(claimsOf(holder));
    return paths.flatMap(({ repo, pattern }) =>
      signature && repo === holder.repo && touches(pattern) && !isStillHeld(pattern)
        ? { path: pattern, task: holder.number, commit: signature.commit }
        : [],
    );
  });
}

/** What a dispatch must wait for before it starts, and where to read its confirmed inputs. */
export async function checkDispatch(changeset: Changeset, task: Task, dispatch: Dispatch): Promise<Readiness> {
  const { outputs, after } = dispatch;
  const unmerged = async (numbers: number[]): Promise<Wait[]> => {
    const tasks = await Promise.all(numbers.map((number) => changeset.task(number)));
    return tasks.flatMap(({ number, merge }) => (merge ? [] : { path: `#${number}`, task: number, why: "unmerged" }));
  };
  const waits = await unmerged(after ?? []);
  if (waits.length > 0) return { waits, sources: [] };
  // It may have shared an output with a task that it depended on through another, which has since been dispatched anew.
  const shared = after?.length ? outputs.map((pattern) => ({ repo: task.repo ?? 0, pattern })) : [];
  const holders = (await heldInputs(changeset, task.number, shared)).flatMap(([, tasks]) => tasks);
  const begun = holders.filter((holder) => holder.phase === "open" && holder.attempts > 0);
  if (begun.length > 0) return { waits: await unmerged([...new Set(begun.map(({ number }) => number))]), sources: [] };
  const paths = await inputsOfStage(changeset, task, task.current, dispatch);
  const ready = await checkInputs(changeset, task, paths);
  return { ...ready, sources: [...ready.sources, ...(await formerHolders(changeset, task, paths))] };
}

/** The unmerged tasks that hold any of these inputs, or are among `after`. */
export async function awaitedTasks(
  changeset: Changeset,
  task: number,
  paths: InputPath[],
  after: number[] = [],
): Promise<number[]> {
  const producers = (await heldInputs(changeset, task, paths)).flatMap(([, tasks]) => tasks);
  for (const number of after) producers.push(await changeset.task(number));
  return [...new Set(producers.filter((each) => !isOver(each)).map(({ number }) => number))];
}

/** A stage that started from the outputs of these tasks, or was to, and they are now cancelled. */
interface LostSource {
  stage: StageName;
  tasks: number[];
}

/** The first stage that has lost a source. */
export async function cancelledSourceOf(state: State, task: Task): Promise<LostSource | undefined> {
  for (const stage of stageNames) {
    const { dispatch, owner, waits, sources } = task.stages[stage];
    const origins = (owner === undefined ? waits : sources).map((input) => input.task);
    const tasks: number[] = [];
    for (const origin of new Set([...((owner === undefined && dispatch?.awaits) || []), ...origins])) {
      if ((await state.get("task", origin))?.phase === "cancelled") tasks.push(origin);
    }
    if (tasks.length > 0) return { stage, tasks };
  }
  return undefined;
}

/** A chain of waits that leads from the task back to itself. */
export async function cycleThrough(changeset: Changeset, start: number): Promise<number[] | undefined> {
  const seen = new Set<number>();
  const follow = async (chain: number[], number: number): Promise<number[] | undefined> => {
    if (seen.has(number)) return number === start ? chain : undefined;
    seen.add(number);
    const task = await changeset.task(number);
    const [paths, after] = [missingInputsOf(task), [] as number[]];
    for (const stage of isOver(task) ? [] : stageNames) {
      const { dispatch, owner } = task.stages[stage];
      if (!dispatch || owner !== undefined) continue;
      paths.push(...(await inputsOfStage(changeset, task, stage, dispatch)));
      after.push(...(dispatch.after ?? []));
    }
    for (const source of await awaitedTasks(changeset, number, paths, after)) {
      const cycle = await follow([...chain, number], source);
      if (cycle) return cycle;
    }
    return undefined;
  };
  return follow([], start);
}
