import { filesUnder } from "../gate/content.ts";
import { controllerOf, type Roster, sameName } from "../identity/roster.ts";
import { type Act, identify, isRefusal } from "../identity/speaker.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Tree } from "../model/facts.ts";
import { terms } from "../model/keys.ts";
import { anchorsOver, homeThread } from "../model/lookups.ts";
import { matcher, sameFiles, sortedFiles } from "../model/paths.ts";
import type { Ruling } from "../model/refusals.ts";
import { finalStage } from "../model/stages.ts";
import { finalSignature, missingInputsOf, sourcesOf, type Task } from "../model/task.ts";
import { type Dispatch, type Files, type GivenInput, type InputChange, secondOf } from "../model/values.ts";
import { cedeOnReopening } from "./handovers.ts";
import { inputsOfStage } from "./inputs.ts";

// A task is stale when an input is no longer, on the default branch, what the task was given.

/** A workspace that uses no flow, plan, dependency or automatic merge has not asked for signatures to lapse in this way. */
function tracksInputs({ flows, plans, merge }: Roster, dispatch: Dispatch | undefined): boolean {
  return Boolean(dispatch?.after || flows || plans || merge === "auto");
}

/** Records the commits from which a stage that has just started takes its inputs. */
export async function noteGivenInputs(changeset: Changeset, task: Task): Promise<void> {
  const { dispatch, sources } = task.stages[task.current];
  if (!dispatch || !tracksInputs(await changeset.roster(), dispatch)) return;
  const known = new Set((task.inputs ?? []).map(({ repo, pattern }) => `${repo} ${pattern}`));
  const missing = missingInputsOf(task).map(({ repo, pattern }) => `${repo} ${pattern}`);
  const inputs: GivenInput[] = [];
  for (const { repo, pattern } of await inputsOfStage(changeset, task, task.current, dispatch)) {
    const key = `${repo} ${pattern}`;
    if (known.has(key)) continue;
    known.add(key);
    const commits = sources.filter(({ path }) => path === pattern).map(({ commit }) => commit);
    const tip = commits.length > 0 ? undefined : await changeset.facts.tip(repo);
    const tree = tip === undefined ? undefined : await changeset.facts.tree(repo, tip);
    const isProse = tree && !tree.has(pattern) && filesUnder(tree, [pattern]).length === 0 && !missing.includes(key);
    if (tip !== undefined && !isProse) commits.push(tip);
    if (commits.length > 0) inputs.push({ repo, pattern, commits: [...new Set(commits)] });
  }
  if (inputs.length > 0) await changeset.emit({ type: "InputsGiven", task: task.number, inputs });
}

/** The pushed files, less what the task itself wrote. */
function writtenByOthers(task: Task, repo: number, files: Files): Files {
  if (task.repo !== repo) return files;
  const signed = new Map(finalSignature(task)?.files);
  // Its own merge may be on the branch before the pull request shows it.
  return files.filter(([path, blob]) => (task.merge ? !signed.has(path) : signed.get(path) !== blob));
}

async function differsFromGiven(changeset: Changeset, { repo, commits }: GivenInput, files: Files): Promise<boolean> {
  if (files.length === 0) return false;
  const trees = await Promise.all(commits.map((commit) => changeset.facts.tree(repo, commit)));
  const wasGiven = ([path, blob]: Files[number]): boolean =>
    blob === null ? trees.every((tree) => tree && !tree.has(path)) : trees.some((tree) => tree?.get(path) === blob);
  return !files.every(wasGiven);
}

async function markStale(changeset: Changeset, task: Task, changes: InputChange[]): Promise<void> {
  const told = new Set(task.stale?.changes.map(({ repo, pattern }) => `${repo} ${pattern}`));
  await changeset.emit({ type: "InputsChanged", task: task.number, changes });
  const thread = await homeThread(changeset, task);
  // A signature that lapses brings a call, which says as much.
  const lapses = !task.merge && task.stages[finalStage].attempt?.signature;
  const isNews = changes.some(({ repo, pattern }) => !told.has(`${repo} ${pattern}`));
  if (thread && isNews && !lapses) changeset.notices.push({ kind: "stale", thread });
}

async function compareInputs(
  changeset: Changeset,
  task: Task,
  { repo, tip }: { repo: number; tip: string },
  pushed: (input: GivenInput) => Promise<Files>,
): Promise<void> {
  const changes: InputChange[] = [];
  for (const input of task.inputs?.filter((each) => each.repo === repo) ?? []) {
    if (await differsFromGiven(changeset, input, writtenByOthers(task, repo, await pushed(input)))) {
      changes.push({ repo, pattern: input.pattern, from: input.commits[0] ?? tip, to: tip });
    }
  }
  if (changes.length > 0) await markStale(changeset, task, changes);
}

/** The tasks that were given any of these files. */
export function readersOf(changeset: Changeset, repo: number, paths: string[]): Promise<Task[]> {
  return changeset.find("task", { equal: anchorsOver(paths).map((anchor) => terms.task.input(repo, anchor)) });
}

/** Marks the tasks whose inputs a push to the default branch has changed. */
export async function markStaleTasks(
  changeset: Changeset,
  readers: Task[],
  push: { repo: number; tip: string; files: Files },
): Promise<void> {
  for (const { number } of readers) {
    await compareInputs(changeset, await changeset.task(number), push, async ({ pattern }) => {
      const covers = matcher([pattern]);
      return push.files.filter(([path]) => covers(path));
    });
  }
}

/**
 * Marks the tasks that started from what a task had signed, if it has merged something else. The push need not show
 * that: the file may be back to what the branch held all along.
 */
export async function markReadersOfEarlierWork(changeset: Changeset, source: Task): Promise<void> {
  const [{ repo, merge }, signed] = [source, finalSignature(source)?.commit];
  if (repo === undefined || !merge || signed === undefined) return;
  const isWritten = matcher(source.scope);
  const filesAt = async (commit: string, pattern: string): Promise<Files | undefined> => {
    const tree = await changeset.facts.tree(repo, commit);
    return tree && filesUnder(tree, [pattern]).filter(([path]) => isWritten(path));
  };
  for (const reader of await changeset.find("task", { equal: [terms.task.awaits(source.number)] })) {
    const changes: InputChange[] = [];
    for (const { dispatch, sources } of Object.values(reader.stages)) {
      for (const { task, path, commit } of tracksInputs(await changeset.roster(), dispatch) ? sources : []) {
        if (task !== source.number || commit === signed || commit === merge.commit) continue;
        const [given, merged] = [await filesAt(commit, path), await filesAt(signed, path)];
        if (!given || !merged || !sameFiles(given, merged))
          changes.push({ repo, pattern: path, from: commit, to: merge.commit });
      }
    }
    if (changes.length > 0) await markStale(changeset, reader, changes);
  }
}

async function filesSince(changeset: Changeset, task: Task, input: GivenInput, tree: Tree): Promise<Files> {
  for (const source of sourcesOf(task).filter(({ path }) => path === input.pattern)) {
    // What has yet to be merged is not expected on the branch.
    if (!(await changeset.task(source.task)).merge) return [];
  }
  const trees = await Promise.all(input.commits.map((commit) => changeset.facts.tree(input.repo, commit)));
  const given = trees.flatMap((each) => (each ? filesUnder(each, [input.pattern]) : []));
  const files = new Map<string, string | null>(given.map(([path]) => [path, null]));
  return sortedFiles(new Map([...files, ...filesUnder(tree, [input.pattern])]));
}

/** A restored database does not know where the branch was, so the open tasks' inputs are compared whole. */
export async function markStaleSinceRestore(
  changeset: Changeset,
  branch: { repo: number; tip: string },
): Promise<void> {
  const readers = await changeset.find("task", { prefix: [terms.task.input(branch.repo, "")] });
  for (const task of readers.filter(({ merge }) => !merge)) {
    const tree = await changeset.facts.tree(branch.repo, branch.tip);
    if (tree) await compareInputs(changeset, task, branch, (input) => filesSince(changeset, task, input, tree));
  }
}

/** Voids a D that was signed before an input changed, even if it was heard of afterwards. */
export async function lapseStaleSignature(changeset: Changeset, task: Task): Promise<void> {
  const signature = task.stages[finalStage].attempt?.signature;
  if (!signature || !task.stale || task.merge || task.phase === "cancelled") return;
  if (signature.at > task.stale.at && !changeset.events.some((event) => isChangeTo(task, event))) return;
  await changeset.emit({ type: "SignatureVoided", task: task.number, stage: finalStage, why: "input-changed" });
  await cedeOnReopening(changeset, task);
}

function isChangeTo(task: Task, event: Changeset["events"][number]): boolean {
  return event.type === "InputsChanged" && event.task === task.number;
}

/** The controller's `/sign` on a merged task that is stale accepts it as it is. */
export async function acceptStale(changeset: Changeset, act: Act, task: Task, as?: string): Promise<Ruling> {
  if (act.edit) return { code: "edited-comment", command: "/sign" };
  const roster = await changeset.roster();
  const controller = controllerOf(roster).id;
  const by = await identify(changeset, act, { command: "sign", as, likely: [] });
  if (isRefusal(by)) return by;
  if (!sameName(by.agent, controller))
    return { code: "not-allowed", act: "sign", agent: by.agent, allowed: [controller] };
  if (by.strength === "asserted" && roster.sharedAccounts === "refuse")
    return { code: "asserted-refused", agent: by.agent };
  if (secondOf(changeset.at) < secondOf(task.stale?.at ?? 0)) return { code: "task-over", phase: "merged" };
  await changeset.emit({ type: "StaleAccepted", task: task.number, by });
  return undefined;
}
