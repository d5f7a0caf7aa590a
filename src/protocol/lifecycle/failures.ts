import { entriesOf } from "../identity/accounts.ts";
import type { Changeset } from "../model/changeset.ts";
import { currentAttempt, type Task } from "../model/task.ts";
import type { Account, Failure, Thread } from "../model/values.ts";
import type { Workspace } from "../model/workspace.ts";

type Report = Pick<Failure, "kind" | "agent" | "cause" | "remedy" | "pull"> & {
  task?: Task;
  /** Tells this cause from others of its kind in the same attempt. Default: all of the cause. */
  about?: unknown;
  /** Where to call the controller, if it must know. */
  alert?: Thread;
};

/** Records a failure once per attempt, kind and cause. */
export async function recordFailure(changeset: Changeset, { task, about, alert, ...report }: Report): Promise<void> {
  const attempt = task && currentAttempt(task)?.number;
  const { kind, cause, pull } = report;
  const id = JSON.stringify([task?.number, attempt, pull?.repo, pull?.number, kind, cause.code, about ?? cause]);
  if (await changeset.get("failure", id)) return;
  const failure: Failure = { ...report, id, at: changeset.at, task: task?.number, stage: task?.current };
  await changeset.emit({ type: "FailureRecorded", failure });
  if (alert) changeset.notices.push({ kind: "alert", thread: alert, failure });
}

/** The name that an account goes by in a failure line. */
export function nameOf(workspace: Workspace, account: Account | undefined): string {
  const [only, another] = account ? entriesOf(workspace, account) : [];
  return only && !another ? only.id : (account?.login ?? "unknown");
}

/** Failure lines name the first few paths; the check lists them all. */
export function someOf(paths: string[]): string[] {
  return paths.slice(0, 10);
}
