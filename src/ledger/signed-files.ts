import { matcher } from "../protocol/model/paths.ts";
import { auditStage, finalStage, type StageName, stageNames } from "../protocol/model/stages.ts";
import { finalSignature, isSkipped, type Task } from "../protocol/model/task.ts";
import type { Actor, Instant } from "../protocol/model/values.ts";
import type { Verified } from "./verify.ts";

/** One content of a file that D signed, and who answers for it. */
export interface SignedVersion {
  /** Null if it was signed as deleted. */
  blob: string | null;
  task: number;
  title: string;
  base?: string;
  merged: boolean;
  /** The owners of the stages that changed it. */
  writers: string[];
  /** Absent if the flow skipped the audit. */
  auditor?: string;
  signatures: (Actor & { stage: StageName; commit: string; at: Instant })[];
  skipped: StageName[];
  /** Set if this content is not the task's own, but that of an approved change to it. */
  hotFix?: { by: Actor; pull: number; commit: string };
}

export interface SignedFile {
  repo: number;
  path: string;
  /** Oldest first. */
  versions: SignedVersion[];
}

function writersIn(task: Task): (path: string) => string[] {
  const stages = stageNames.flatMap((stage) => {
    const { dispatch, attempt } = task.stages[stage];
    if (!dispatch || !attempt?.lock || !(dispatch.anyPath || dispatch.outputs.length > 0)) return [];
    const { files, patterns } = attempt.lock;
    return [{ owner: attempt.owner, blobs: new Map(files), covers: matcher(patterns) }];
  });
  return (path) => {
    const holders = stages.filter(({ blobs, covers }) => blobs.has(path) || covers(path));
    const blobAt = (index: number): string | null => holders[index]?.blobs.get(path) ?? null;
    const changers = holders.filter((_, index) => index === 0 || blobAt(index) !== blobAt(index - 1));
    // A stage that held a folder before the file was in it did not write it.
    const writers = changers.length > 1 && blobAt(0) === null ? changers.slice(1) : changers;
    return [...new Set(writers.map(({ owner }) => owner))];
  };
}

function versionsIn(task: Task): [string, SignedVersion][] {
  const signatures = stageNames.flatMap((stage) => {
    const signature = task.stages[stage].attempt?.signature;
    return signature ? [{ ...signature.by, stage, commit: signature.commit, at: signature.at }] : [];
  });
  const common = {
    task: task.number,
    title: task.title,
    base: task.stages[finalStage].attempt?.signature?.base,
    merged: task.phase === "merged",
    auditor: task.stages[auditStage].attempt?.owner,
    signatures,
    skipped: stageNames.filter((stage) => isSkipped(task, stage)),
  };
  const writersOf = writersIn(task);
  return (finalSignature(task)?.files ?? []).map(([path, blob]) => [
    path,
    { blob, writers: writersOf(path), ...common },
  ]);
}

/** Every file that a finished task changed, with each content that was signed for it. */
export async function signedFilesIn({ entries, state }: Pick<Verified, "entries" | "state">): Promise<SignedFile[]> {
  const files = new Map<string, SignedFile>();
  const fileAt = (repo: number, path: string): SignedFile => {
    const file = files.get(`${repo} ${path}`) ?? { repo, path, versions: [] };
    files.set(`${repo} ${path}`, file);
    return file;
  };
  const add = (task: Task): void => {
    for (const [path, version] of versionsIn(task)) fileAt(task.repo ?? 0, path).versions.push(version);
  };
  for (const { event } of entries) {
    const task = event.type === "Merged" || event.type === "HotFixed" ? await state.get("task", event.task) : undefined;
    if (!task) continue;
    if (event.type !== "HotFixed") {
      add(task);
      continue;
    }
    const { files: fixed, ...hotFix } = event.fix;
    // The task's own writers and signers never saw this content.
    const version = { task: task.number, title: task.title, base: task.merge?.base, merged: true, hotFix };
    for (const [path, blob] of fixed)
      fileAt(task.repo ?? 0, path).versions.push({ blob, ...version, writers: [], signatures: [], skipped: [] });
  }
  for (const { kind, document } of state.entries()) if (kind === "task" && document.phase === "done") add(document);
  return [...files.values()].sort((a, b) => a.repo - b.repo || (a.path < b.path ? -1 : 1));
}

/** The contents that may stand: the latest merged one, and those that wait for their merge. */
export function currentVersions({ versions }: SignedFile): SignedVersion[] {
  const latest = versions.findLast(({ merged }) => merged);
  return versions.filter((version) => !version.merged || version === latest);
}
