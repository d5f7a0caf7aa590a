import type { Job } from "../../api/work.ts";
import { Batch } from "../../engine/decide/batch.ts";
import { factsOf } from "../../engine/decide/facts.ts";
import { clientFor, type Runtime } from "../../engine/runtime.ts";
import { claimsOf, holdFinder } from "../../protocol/holds/holds.ts";
import { inputPaths } from "../../protocol/holds/inputs.ts";
import { Changeset } from "../../protocol/model/changeset.ts";
import { matcher } from "../../protocol/model/paths.ts";
import type { StageName } from "../../protocol/model/stages.ts";
import type { Task } from "../../protocol/model/task.ts";
import type { InputPath, Source } from "../../protocol/model/values.ts";
import type { Caller } from "../api/caller.ts";
import type { FileReader } from "./file-reader.ts";
import type { Head } from "./head.ts";

type JobInput = Job["inputs"][number];

interface Reading {
  runtime: Runtime;
  caller: Caller;
  task: Task;
  head: Head;
  reader: FileReader;
}

/** The files of one input that differ from the checkout: those that other tasks signed, and another repository's. */
async function suppliesOf(
  reading: Reading,
  { repo: id, pattern }: InputPath,
  sources: Source[],
): Promise<Omit<JobInput, "entry">[]> {
  const { runtime, caller, task, head, reader } = reading;
  const repo = await clientFor(runtime, id);
  const [where, isHome, isAsked] = [{ repository: repo.address.name, pattern }, id === task.repo, matcher([pattern])];
  const own = sources.filter(({ path }) => path === pattern);
  if (isHome && own.length === 0) return [where];
  const checkedOut = isHome ? await runtime.git.tree(repo, head.commit) : undefined;
  const isOutput = matcher(task.scope);
  const worked = new Set(isHome ? head.pull?.change.files.map(([path]) => path) : []);
  const [supplies, taken] = [[] as Omit<JobInput, "entry">[], new Set<string>()];
  for (const { task: number, commit } of own) {
    const source = await caller.state.get("task", number);
    if (source?.repo !== id) continue;
    // What it has handed over to this task is still this task's input.
    const wrote = holdFinder(claimsOf({ ...source, ceded: source.ceded.filter(({ to }) => to !== task.number) }));
    const files = await reader.read(repo, commit, (path, entry) => {
      if (!isAsked(path) || !wrote(path)) return false;
      taken.add(path);
      // Laying these in would undo the task's own work, or what has been merged since.
      const isNewer = worked.has(path) || (source.merge && isOutput(path) && checkedOut?.has(path));
      return !isNewer && checkedOut?.get(path) !== entry;
    });
    supplies.push({ ...where, commit, task: number, files });
  }
  if (isHome) return supplies.length > 0 ? supplies : [where];
  const commit = await runtime.git.tip(repo, repo.address.defaultBranch);
  const files = commit ? await reader.read(repo, commit, (path) => isAsked(path) && !taken.has(path)) : [];
  if (files.length + supplies.length === 0) reader.omit(`${where.repository}:${pattern}`, "missing");
  return files.length > 0 || supplies.length === 0 ? [{ ...where, commit, files }, ...supplies] : supplies;
}

export async function inputsOf(reading: Reading, stages: StageName[]): Promise<JobInput[]> {
  const { runtime, caller, task } = reading;
  const changeset = new Changeset(caller.state, factsOf(new Batch(runtime, caller.state.workspace)), runtime.now());
  const [inputs, seen] = [[] as JobInput[], new Set<string>()];
  // Of two stages that name the same input, the later one has the newer commit.
  for (const { dispatch, sources } of stages.toReversed().map((stage) => task.stages[stage])) {
    for (const entry of dispatch?.inputs ?? []) {
      if (seen.has(entry)) continue;
      seen.add(entry);
      const paths = await inputPaths(changeset, task.repo, [entry], dispatch?.after);
      const before = inputs.length;
      for (const path of paths) {
        const supplies = await suppliesOf(reading, path, sources);
        const isAbsent = async (): Promise<boolean> => {
          const tree = await runtime.git.tree(await clientFor(runtime, path.repo), reading.head.commit);
          return !tree?.has(path.pattern) && ![...(tree?.keys() ?? [])].some(matcher([path.pattern]));
        };
        // Free text reads as a path that nothing has.
        if (supplies.some(({ commit }) => commit) || !(await isAbsent()))
          inputs.push(...supplies.map((supply) => ({ entry, ...supply })));
      }
      if (inputs.length === before) inputs.push({ entry });
    }
  }
  return inputs;
}
