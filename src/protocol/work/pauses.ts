import { recordFailure } from "../lifecycle/failures.ts";
import { backupsFor, switchToBackup } from "../lifecycle/owners.ts";
import type { Changeset } from "../model/changeset.ts";
import { homeThread } from "../model/lookups.ts";
import { pauseOf } from "../model/runner-events.ts";
import { currentAttempt, type Task } from "../model/task.ts";
import { turnOf } from "../model/turn.ts";
import { jobOf } from "./jobs.ts";

const day = 24 * 3600_000;

/** Gives a paused owner's stage to its backup. With none, or for a signer, calls the controller once a day. */
export async function relieve(changeset: Changeset, task: Task): Promise<void> {
  const [workspace, roster] = [await changeset.workspace(), await changeset.roster()];
  const [turn, attempt] = [turnOf(task, roster), currentAttempt(task)];
  const pause = pauseOf(workspace, turn?.agent, changeset.at);
  if (!turn || !attempt || !pause || !jobOf(task, roster, turn.agent)) return;
  const paused = (workspace.pauses ?? []).flatMap(({ agent, until }) => (until > changeset.at ? [agent] : []));
  const owns = turn.action === "ack" || turn.action === "work";
  const leaving = { owner: attempt.owner, replaced: [...attempt.replaced, ...paused] };
  const cause = { code: "reported", reason: pause.reason } as const;
  const failure = { task, kind: "credential", agent: turn.agent, cause } as const;
  if (owns && backupsFor(roster, task, leaving).length > 0)
    return switchToBackup(changeset, task, leaving, (remedy) => recordFailure(changeset, { ...failure, remedy }));
  await recordFailure(changeset, {
    ...failure,
    about: [turn.agent, Math.floor(changeset.at / day)],
    remedy: { code: "called-controller" },
    alert: await homeThread(changeset, task),
  });
}

/** A paused agent gets no new work. What it has begun may still finish, and is left to it. */
export async function relieveOfNewWork(changeset: Changeset, task: Task): Promise<void> {
  if (!(await changeset.workspace()).pauses) return;
  const action = turnOf(task, await changeset.roster())?.action;
  if (action === "ack" || action === "sign") await relieve(changeset, task);
}
