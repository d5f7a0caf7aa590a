import { contains, foldPath, matcher, overlap } from "../model/paths.ts";
import { type StageName, stageNames, stagesFrom } from "../model/stages.ts";
import type { Task } from "../model/task.ts";

/** A task's claim on the paths that a pattern matches, less those that now answer to somebody else. */
export interface Hold {
  task: number;
  stage: StageName;
  kind: "reserved" | "locked";
  pattern: string;
  except: string[];
}

/** The outputs of the later stages that have started since this one was locked, and so answer for those files. */
export function takenByLaterStages(task: Task, stage: StageName): string[] {
  const lockedIn = task.stages[stage].attempt?.number ?? 0;
  return stagesFrom(stage)
    .slice(1)
    .map((later) => task.stages[later])
    .filter(({ latestAttempt = 0 }) => latestAttempt > lockedIn)
    .flatMap(({ dispatch, attempt }) => attempt?.lock?.patterns ?? dispatch?.outputs ?? []);
}

/** Whether the hold may cover something that the pattern matches. */
export function clashes(hold: Hold, pattern: string): boolean {
  return overlap(hold.pattern, pattern) && !hold.except.some((gone) => contains(gone, pattern));
}

/** What the task reserved or signed and has not handed over, whether or not its locks were released at the merge. */
export function claimsOf(task: Task): Hold[] {
  if (task.phase === "cancelled") return [];
  return stageNames.flatMap((stage) => {
    const ceded = task.ceded.filter(({ stages }) => stages.includes(stage)).map(({ pattern }) => pattern);
    const { dispatch, attempt } = task.stages[stage];
    const lock = attempt?.lock;
    const except = lock ? [...ceded, ...takenByLaterStages(task, stage)] : ceded;
    const gone = new Set(except.map(foldPath));
    const broad = except.filter((pattern) => /(\/|\*\*)$/.test(pattern));
    return (lock?.patterns ?? dispatch?.outputs ?? [])
      .filter((pattern) => !gone.has(foldPath(pattern)) && !broad.some((outer) => contains(outer, pattern)))
      .map((pattern): Hold => ({ task: task.number, stage, kind: lock ? "locked" : "reserved", pattern, except }));
  });
}

export function holdsOf(task: Task): Hold[] {
  return task.merge?.released ? [] : claimsOf(task);
}

/** Finds the hold on a path, preferring a lock to a reservation. */
export function holdFinder(holds: Hold[]): (path: string) => Omit<Hold, "pattern" | "except"> | undefined {
  const groups = new Map<string, Hold[]>();
  for (const hold of holds) {
    const key = `${hold.task} ${hold.stage}`;
    if (!groups.get(key)?.push(hold)) groups.set(key, [hold]);
  }
  const tests = [...groups.values()]
    .map((group) => {
      const { task, stage, kind, except } = group[0] as Hold;
      return {
        hold: { task, stage, kind },
        covers: matcher(group.map((each) => each.pattern)),
        spares: matcher(except),
      };
    })
    .sort((a, b) => Number(b.hold.kind === "locked") - Number(a.hold.kind === "locked"));
  return (path) => tests.find(({ covers, spares }) => covers(path) && !spares(path))?.hold;
}
