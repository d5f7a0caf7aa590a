import { takenByLaterStages } from "../holds/holds.ts";
import type { Facts, Tree } from "../model/facts.ts";
import { differingPaths, exactMatcher, foldPath, matcher, sortedFiles } from "../model/paths.ts";
import type { Pull } from "../model/pull.ts";
import { type StageName, stageIndex, stageNames, stageTable } from "../model/stages.ts";
import type { Task } from "../model/task.ts";
import type { Files } from "../model/values.ts";

export function filesUnder(tree: Tree, patterns: string[]): Files {
  const covers = matcher(patterns);
  const files: Files = [];
  for (const file of tree) if (covers(file[0])) files.push(file);
  return sortedFiles(files);
}

function lockedBefore(task: Task, stage: StageName): string[] {
  return stageNames.slice(0, stageIndex(stage)).flatMap((each) => task.stages[each].attempt?.lock?.patterns ?? []);
}

export async function changedAt(facts: Facts, pull: Pull, commit: string): Promise<Files | undefined> {
  const change = commit === pull.head ? pull.change : await facts.change(pull.repo, { base: pull.base, head: commit });
  return change.whole ? change.files : undefined;
}

/** The files that a stage answers for, as they are at a commit. Undefined if they can't be read whole. */
export async function contentOf(facts: Facts, task: Task, pull: Pull, commit = pull.head): Promise<Files | undefined> {
  const stage = task.current;
  const { dispatch } = task.stages[stage];
  if (!dispatch) return changedAt(facts, pull, commit);
  const tree = await facts.tree(pull.repo, commit);
  if (!tree) return undefined;
  const earlier = lockedBefore(task, stage);
  if (!dispatch.anyPath) return filesUnder(tree, dispatch.outputs.length > 0 ? dispatch.outputs : earlier);
  const changed = await changedAt(facts, pull, commit);
  const isEarlier = matcher(earlier);
  const own = changed?.filter(([path]) => !isEarlier(path));
  return own && sortedFiles(new Map([...own, ...filesUnder(tree, dispatch.outputs)]));
}

/** The files that a stage locked and has not handed over to a later one. */
export function stillLocked(task: Task, stage: StageName): Files {
  const { files = [], patterns = [] } = task.stages[stage].attempt?.lock ?? {};
  const [covers, handedOver] = [matcher(patterns), matcher(takenByLaterStages(task, stage))];
  return files.filter(([path, blob]) => blob !== null && covers(path) && !handedOver(path));
}

/** The changed paths that no stage was given. An output may be spelt another way, but not both ways at once. */
export function outsideScope(task: Task, pull: Pull, tree: Tree): string[] {
  if (task.unbounded.length > 0) return [];
  const [isNamed, isMeant] = [exactMatcher(task.scope), matcher(task.scope)];
  const others = pull.change.files.filter(([path]) => !isNamed(path));
  const spellings = new Map<string, number>();
  for (const path of others.length > 0 ? tree.keys() : []) {
    const folded = foldPath(path);
    spellings.set(folded, (spellings.get(folded) ?? 0) + 1);
  }
  const isTwin = ([path, blob]: Files[number]): boolean => blob !== null && spellings.get(foldPath(path)) !== 1;
  return others.filter((file) => !isMeant(file[0]) || isTwin(file)).map(([path]) => path);
}

/** The paths that are no longer as the stage locked them. */
export function brokenLock(task: Task, stage: StageName, pull: Pull, tree: Tree): string[] {
  const lock = task.stages[stage].attempt?.lock;
  if (!lock) return [];
  if (stageTable[stage].covers === "change") return differingPaths(lock.files, pull.change.files);
  const handedOver = matcher(takenByLaterStages(task, stage));
  const differing = differingPaths(stillLocked(task, stage), filesUnder(tree, lock.patterns));
  if (differing.length === 0) return [];
  // Another spelling that the base branch holds, and the lock does not, is none of this pull request's doing.
  const isNamed = exactMatcher(lock.patterns);
  const known = new Set([...lock.files, ...pull.change.files].map(([path]) => path));
  return differing.filter((path) => !handedOver(path) && (isNamed(path) || known.has(path)));
}
