import type { Changeset } from "../model/changeset.ts";
import type { Tree } from "../model/facts.ts";
import { pullOfTask } from "../model/lookups.ts";
import { matcher, overlap } from "../model/paths.ts";
import { finalStage } from "../model/stages.ts";
import { missingInputsOf, sourcesOf, type Task } from "../model/task.ts";
import type { InputPath } from "../model/values.ts";
import { checkInputs, inputPaths } from "./inputs.ts";

const fileOrFolder = /^[^\s#]+(?:\.[a-z][a-z\d]{0,9}|\/\**)$/i;
// In a sentence, `Node.js` is no file.
const fileInSentence = /^[^\s#]+(?:\/[^\s#]*\.[a-z][a-z\d]{0,9}|\.(?:md|txt|ya?ml|json|csv))$/i;

/** The trees in which an input may be found. Undefined if they can't be read, when nothing is known to be missing. */
async function treesFor(changeset: Changeset, task: Task, repo: number): Promise<Tree[] | undefined> {
  const pull = repo === task.repo ? await pullOfTask(changeset, task) : undefined;
  const commits = [(await changeset.facts.tip(repo)) ?? [], pull?.head ?? []].flat();
  const trees = await Promise.all(commits.map((commit) => changeset.facts.tree(repo, commit)));
  return trees.every((tree) => tree !== undefined) ? trees : undefined;
}

/** Records the inputs of a stage that has just started which name a file that nobody has written or is to write. */
export async function noteMissingInputs(changeset: Changeset, task: Task): Promise<void> {
  const { dispatch, sources } = task.stages[task.current];
  const outputs = Object.values(task.stages).flatMap((stage) => stage.dispatch?.outputs ?? []);
  const trees = new Map<number, Tree[] | undefined>();
  const exists = async ({ repo, pattern }: InputPath): Promise<boolean> => {
    if (sources.some(({ path }) => path === pattern)) return true;
    if (repo === task.repo && outputs.some((output) => overlap(output, pattern))) return true;
    if (!trees.has(repo)) trees.set(repo, await treesFor(changeset, task, repo));
    const covers = matcher([pattern]);
    return trees.get(repo)?.some((tree) => tree.has(pattern) || [...tree.keys()].some(covers)) ?? true;
  };
  const missing = new Map<string, InputPath>();
  for (const input of dispatch?.inputs ?? []) {
    const paths = await inputPaths(changeset, task.repo, [input]);
    const isSentence = /\s/.test(input) || paths.length > 1;
    const named = paths.filter(({ pattern }) => (isSentence ? fileInSentence : fileOrFolder).test(pattern));
    // A file's name may hold spaces.
    if (named.length === 0 || (isSentence && paths[0] && (await exists(paths[0])))) continue;
    for (const path of named) if (!(await exists(path))) missing.set(`${path.repo} ${path.pattern}`, path);
  }
  if (missing.size === 0) return;
  await changeset.emit({
    type: "InputsMissing",
    task: task.number,
    stage: task.current,
    inputs: [...missing.values()],
  });
}

/** D waits for any task that has claimed a missing input since. */
export async function awaitMissingInputs(changeset: Changeset, task: Task): Promise<void> {
  const stage = finalStage;
  const { attempt, waits: before } = task.stages[stage];
  if (!attempt) return;
  const { waits, sources } = await checkInputs(changeset, task, missingInputsOf(task));
  // D goes on because of these, so it must be heard of if one is taken back.
  const known = sourcesOf(task);
  const found = sources.filter(
    (source) => !known.some(({ path, task }) => path === source.path && task === source.task),
  );
  if (found.length > 0) await changeset.emit({ type: "InputsFound", task: task.number, sources: found });
  if (JSON.stringify(waits) === JSON.stringify(before)) return;
  await changeset.emit({ type: "InputsAwaited", task: task.number, stage, waits });
}
