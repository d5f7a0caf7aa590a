import { isProtected } from "../gate/judge.ts";
import { rosterPath } from "../identity/roster.ts";
import type { Changeset } from "../model/changeset.ts";
import { tasksNear } from "../model/lookups.ts";
import { cleanPattern, fixedPrefix, matcher, nested, splitRepository } from "../model/paths.ts";
import { ledgerFolder, protectedRecordPaths } from "../model/record-files.ts";
import type { Refusal, Ruling } from "../model/refusals.ts";
import type { DispatchRequest } from "../model/requests.ts";
import { type StageName, stageNames } from "../model/stages.ts";
import { ownerOf, type Task } from "../model/task.ts";
import { repoNamed, repoWithId, type Workspace } from "../model/workspace.ts";
import { prerequisitesOf, withoutDependents, withPrerequisites } from "./dependencies.ts";
import { clashes, holdsOf } from "./holds.ts";

const hubFiles = [...protectedRecordPaths, `${ledgerFolder}/000001.jsonl`];

/** A task that held one of these would keep the controller from the roster, or have its lock broken by the bot. */
function coversProtected(workspace: Workspace, repo: number, pattern: string): boolean {
  const guarded = repo === workspace.hub.id ? [rosterPath, ...hubFiles] : [rosterPath];
  return isProtected(workspace, repo, pattern) || guarded.some(matcher([pattern]));
}

export function isCommit(output: string): boolean {
  return splitRepository(output).path.toLowerCase() === "commit";
}

/** The one repository that the task writes to. */
export function homeOf(
  workspace: Workspace,
  task: Task,
  stages: StageName[],
  requests: DispatchRequest[],
): number | Refusal {
  const kept = stageNames.some((stage) => task.stages[stage].dispatch && !stages.includes(stage));
  const hadPull = task.pull !== undefined || task.formerPulls.length > 0;
  const homes = new Set(task.repo !== undefined && (kept || hadPull) ? [task.repo] : []);
  for (const output of requests.flatMap(({ outputs }) => outputs)) {
    const { repository } = splitRepository(output);
    if (repository === undefined) continue;
    const repo = repoNamed(workspace, repository);
    if (!repo) return { code: "unknown-repository", repository };
    homes.add(repo.id);
  }
  if (homes.size <= 1) return [...homes][0] ?? task.repo ?? workspace.hub.id;
  return { code: "one-repository", repositories: [...homes].map((id) => repoWithId(workspace, id)?.name ?? `${id}`) };
}

export function outputsOf(workspace: Workspace, repo: number, request: DispatchRequest): string[] | Refusal {
  const outputs: string[] = [];
  for (const typed of request.outputs.filter((output) => !isCommit(output))) {
    const pattern = cleanPattern(splitRepository(typed).path);
    if (pattern === undefined) return { code: "bad-path", path: typed };
    if (coversProtected(workspace, repo, pattern)) return { code: "protected-path", path: typed };
    outputs.push(pattern);
  }
  const leaving = request.inputs.find((input) => /^(\S*\/)?\.\.\/\S*$/.test(splitRepository(input).path));
  return leaving === undefined ? [...new Set(outputs)] : { code: "bad-path", path: leaving };
}

/** The first of the outputs that another open task holds, unless one of the two begins only after the other. */
export async function findOverlap(
  changeset: Changeset,
  task: number,
  repo: number,
  outputs: string[],
  after: number[] = [],
): Promise<Ruling> {
  const prefixes = outputs.map(fixedPrefix);
  const near = (await tasksNear(changeset, repo, outputs)).filter(
    ({ number, phase }) => number !== task && phase === "open",
  );
  if (near.length === 0) return undefined;
  const known = await changeset.get("task", task);
  const earlier = await withPrerequisites(changeset, [...after, ...(known ? prerequisitesOf(known) : [])]);
  for (const other of await withoutDependents(changeset, task, near)) {
    if (earlier.has(other.number)) continue;
    for (const hold of holdsOf(other)) {
      const held = fixedPrefix(hold.pattern);
      const path = outputs.find((output, index) => nested(held, prefixes[index] ?? "") && clashes(hold, output));
      if (path === undefined) continue;
      return { code: "overlap", path, holder: other.number, holderAgent: ownerOf(other, hold.stage) };
    }
  }
  return undefined;
}
