import { filesUnder, stillLocked } from "./content.ts";
import type { Draft } from "./draft.ts";
import type { Facts } from "./facts.ts";
import { claimsOf, type Hold, holdFinder, holdsOf } from "./holds.ts";
import { pullOfTask, tasksNear } from "./lookups.ts";
import { anchorOf, cleanPattern, contains, matcher, overlap, sameFiles, splitRepository } from "./paths.ts";
import { type StageName, stageNames } from "./stages.ts";
import type { State } from "./state.ts";
import { finalSignature, isOver, type Task } from "./task.ts";
import type { Source, Wait } from "./values.ts";
import { repoNamed, type Workspace } from "./workspace.ts";

export interface InputPath {
  repo: number;
  pattern: string;
}

/** The paths that an input may mean: all of it, and any path-like word if it is free text. */
function pathsIn(workspace: Workspace, home: number, input: string): InputPath[] {
  const words = input.split(/[\s，。；（）「」《》“”]+/).filter((word) => /[/.]/.test(word));
  return [...new Set([input, ...words])].flatMap((typed) => {
    const { repository, path } = splitRepository(typed);
    const repo = repository === undefined ? home : repoNamed(workspace, repository)?.id;
    const pattern = cleanPattern(path.replace(/(#L\d.*|:\d+(-\d+)?)$/i, ""));
    return repo === undefined || pattern === undefined ? [] : [{ repo, pattern }];
  });
}

function touches(holds: Hold[], pattern: string): boolean {
  const isLiteral = anchorOf(pattern) === `${pattern.replace(/\/$/, "")}/`;
  if (isLiteral && holdFinder(holds)(pattern.replace(/\/$/, ""))) return true;
  return holds.some((hold) => {
    if (hold.except.some((gone) => contains(gone, pattern))) return false;
    return isLiteral ? contains(pattern, hold.pattern) : overlap(hold.pattern, pattern);
  });
}

async function producersOf(
  state: State,
  { repo, pattern }: InputPath,
  claims: (task: Task) => Hold[],
): Promise<Task[]> {
  return (await tasksNear(state, repo, [pattern])).filter((task) => touches(claims(task), pattern));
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
    asked(path) && held(path) !== undefined && !(recordsReadme && path === "README.md");
  const signed = stageNames.flatMap((stage) => stillLocked(task, stage)).filter(concerned);
  return sameFiles(signed, filesUnder(tree, [input.pattern]).filter(concerned));
}

export interface Readiness {
  waits: Wait[];
  sources: Source[];
}

async function readinessOf(
  state: State,
  facts: Pick<Facts, "tip" | "tree">,
  input: InputPath,
  producers: Task[],
): Promise<Readiness> {
  const readiness: Readiness = { waits: [], sources: [] };
  for (const producer of producers.toSorted((a, b) => a.number - b.number)) {
    const origin = { path: input.pattern, task: producer.number };
    const commit = finalSignature(producer)?.commit;
    if (commit === undefined) readiness.waits.push({ ...origin, why: "unfinished" });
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
): Promise<Readiness> {
  return readinessOf(state, facts, input, await producersOf(state, input, claimsOf));
}

async function heldInputs(draft: Draft, task: number, repo: number, inputs: string[]): Promise<[InputPath, Task[]][]> {
  const workspace = await draft.workspace();
  const held: [InputPath, Task[]][] = [];
  for (const path of inputs.flatMap((input) => pathsIn(workspace, repo, input))) {
    held.push([path, (await producersOf(draft, path, holdsOf)).filter(({ number }) => number !== task)]);
  }
  return held;
}

export async function checkInputs(draft: Draft, task: Task, inputs: string[]): Promise<Readiness> {
  const all: Readiness = { waits: [], sources: [] };
  for (const [path, producers] of await heldInputs(draft, task.number, task.repo ?? 0, inputs)) {
    const { waits, sources } = await readinessOf(draft, draft.facts, path, producers);
    all.waits.push(...waits);
    all.sources.push(...sources);
  }
  return all;
}

/** The unmerged tasks that hold any of these inputs. */
export async function awaitedTasks(draft: Draft, task: number, repo: number, inputs: string[]): Promise<number[]> {
  const producers = (await heldInputs(draft, task, repo, inputs)).flatMap(([, tasks]) => tasks);
  return [...new Set(producers.filter((each) => !isOver(each)).map(({ number }) => number))];
}

/** The first stage that has yet to start and was to get an input from a task that is now cancelled. */
export async function cancelledSourceOf(draft: Draft, task: Task): Promise<StageName | undefined> {
  for (const stage of stageNames) {
    const { dispatch, owner, waits } = task.stages[stage];
    const sources = owner === undefined ? [...(dispatch?.awaits ?? []), ...waits.map((wait) => wait.task)] : [];
    for (const source of sources) if ((await draft.task(source)).phase === "cancelled") return stage;
  }
  return undefined;
}

/** A chain of waits that leads from the task back to itself. */
export async function cycleThrough(draft: Draft, start: number): Promise<number[] | undefined> {
  const seen = new Set<number>();
  const follow = async (chain: number[], number: number): Promise<number[] | undefined> => {
    if (seen.has(number)) return number === start ? chain : undefined;
    seen.add(number);
    const task = await draft.task(number);
    const unstarted = isOver(task) ? [] : Object.values(task.stages).filter(({ owner }) => owner === undefined);
    const inputs = unstarted.flatMap(({ dispatch }) => dispatch?.inputs ?? []);
    for (const source of await awaitedTasks(draft, number, task.repo ?? 0, inputs)) {
      const cycle = await follow([...chain, number], source);
      if (cycle) return cycle;
    }
    return undefined;
  };
  return follow([], start);
}
