import { unmetAmong } from "../gate/required-checks.ts";
import { cedeOnReopening } from "../holds/handovers.ts";
import { milliseconds, type Roster } from "../identity/roster.ts";
import type { Changeset } from "../model/changeset.ts";
import { matcher } from "../model/paths.ts";
import type { Pull } from "../model/pull.ts";
import { checksOfTask, finalSignature, isInDoubt, lastStageWithOutputs, sourcesOf, type Task } from "../model/task.ts";
import type { Source } from "../model/values.ts";
import type { Obstacle } from "./obstacles.ts";

// GitHub works out whether a pull request can merge anew after each push to its base.
const settlingMs = 60_000;

/** What the bot's own rules have against merging the pull request as it now is. */
export function obstaclesInVerdict({ verdict, head, draft }: Pull): Obstacle[] {
  if (draft) return [{ code: "draft" }];
  if (verdict?.conclusion === "success" && verdict.head === head) return [];
  const checks = (verdict?.reasons ?? []).flatMap((reason): Obstacle[] =>
    reason.code === "check-not-green" ? [{ code: "check", check: reason.check, state: reason.state }] : [],
  );
  return checks.length > 0 && checks.length === verdict?.reasons.length ? checks : [{ code: "gate" }];
}

/** The checks that the stages' 期望 named must still be green, on the commit that is to be merged. */
export async function obstaclesInEvidence(changeset: Changeset, task: Task, pull: Pull): Promise<Obstacle[]> {
  return (await unmetAmong(changeset, pull, checksOfTask(task))).map(({ check, state }) => ({
    code: "check",
    check,
    state,
  }));
}

async function isWithdrawn(changeset: Changeset, source: Task, { path, commit }: Source): Promise<boolean> {
  const signature = finalSignature(source);
  if (!signature || source.repo === undefined || isInDoubt(source) || source.stalls.length > 0) return true;
  if (signature.commit === commit) return false;
  const [given, covers] = [await changeset.facts.tree(source.repo, commit), matcher([path])];
  return !given || signature.files.some(([file, blob]) => covers(file) && (given.get(file) ?? null) !== blob);
}

/** An input that came from an unmerged task changes no branch when it is taken back, so it makes nothing stale. */
export async function obstaclesInSources(changeset: Changeset, task: Task): Promise<Obstacle[]> {
  const withdrawn = new Set<number>();
  // The sources' own sources count too.
  const readers = new Set([task.number]);
  for (const reader of readers) {
    for (const input of sourcesOf(await changeset.task(reader))) {
      const source = await changeset.task(input.task);
      // What has merged is followed on the default branch.
      if (source.merge) continue;
      if (await isWithdrawn(changeset, source, input)) withdrawn.add(source.number);
      else readers.add(source.number);
    }
  }
  return [...withdrawn].map((number) => ({ code: "source-withdrawn", task: number }));
}

function patienceWith(obstacle: Obstacle, roster: Roster): number {
  if (obstacle.code === "check")
    return obstacle.state === "pending" || obstacle.state === "missing" ? milliseconds(roster.timeouts.silence) : 0;
  return ["unknown", "blocked", "refused"].includes(obstacle.code) ? settlingMs : 0;
}

/** How long these may last before the controller is called. Some pass by themselves. */
export function patienceFor(obstacles: Obstacle[], roster: Roster): number {
  return Math.min(...obstacles.map((obstacle) => patienceWith(obstacle, roster)));
}

/** Gives the turn to the controller. Later obstacles change the card, and call nobody again. */
export async function holdMerge(changeset: Changeset, task: Task, obstacles: Obstacle[]): Promise<void> {
  if (JSON.stringify(obstacles) === JSON.stringify(task.mergeObstacles)) return;
  await changeset.emit({ type: "MergeHeld", task: task.number, obstacles });
}

/** Sends a task whose pull request conflicts with its base back to the last stage that has outputs. */
export async function sendConflictBack(changeset: Changeset, task: Task, { base, head }: Pull): Promise<void> {
  const to = lastStageWithOutputs(task);
  await changeset.emit({ type: "MergeConflicted", task: task.number, to, base, commit: head });
  await cedeOnReopening(changeset, task);
}
