import { recheckIn } from "../gate/recheck-timers.ts";
import { unmetAmong } from "../gate/required-checks.ts";
import type { Changeset } from "../model/changeset.ts";
import { pullOfTask } from "../model/lookups.ts";
import { awaitsChecks, checksOfHandIn, currentAttempt, type Task } from "../model/task.ts";
import type { RedCheck } from "../model/values.ts";
import { recordFailure } from "./failures.ts";

// A hand-in that follows a push or a re-run closely may be read with the head, or the result, from before it.
const settleMs = 10_000;

async function sendBack(changeset: Changeset, task: Task, commit: string, checks: RedCheck[]): Promise<void> {
  const stage = task.current;
  await recordFailure(changeset, {
    task,
    kind: "content",
    agent: currentAttempt(task)?.owner ?? "",
    cause: { code: "checks-failed", checks },
    remedy: { code: "sent-back", to: stage },
  });
  await changeset.emit({ type: "ChecksFailed", task: task.number, stage, commit, checks });
}

/** Holds a hand-in until the checks in its 期望 are green on the pull request's head, and sends it back if one is red. */
export async function followChecks(changeset: Changeset, task: Task): Promise<void> {
  const [names, attempt, pull] = [checksOfHandIn(task), currentAttempt(task), await pullOfTask(changeset, task)];
  if (names.length > 0 && attempt && pull?.state === "open") {
    const subject = { task: task.number, stage: task.current, commit: pull.head };
    const unmet = await unmetAmong(changeset, pull, names);
    const red = unmet.filter(({ state }) => state === "failed" || state === "skipped");
    const known = attempt.checks?.commit === pull.head ? attempt.checks : undefined;
    const settledAt = pull.head === attempt.startHead ? (attempt.handIn?.at ?? 0) + settleMs : 0;
    if (red.length > 0 && changeset.facts.now >= settledAt) {
      await sendBack(
        changeset,
        task,
        pull.head,
        red.map(({ check, title, url }) => ({ name: check, title, url })),
      );
    } else {
      if (red.length > 0) recheckIn(changeset, pull, settledAt - changeset.facts.now);
      const passed = unmet.length === 0;
      if (known?.passed !== passed)
        await changeset.emit({ type: passed ? "ChecksPassed" : "ChecksAwaited", ...subject });
    }
  }
  if (task.stalls.includes("checks-unfinished") && !awaitsChecks(await changeset.task(task.number))) {
    await changeset.emit({ type: "Resumed", task: task.number, cause: "checks-unfinished" });
  }
}
