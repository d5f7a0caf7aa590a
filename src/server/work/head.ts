import type { Runtime } from "../../engine/runtime.ts";
import type { RepoClient } from "../../github/client/client.ts";
import { readHeadBranch, readPull } from "../../github/read/pulls.ts";
import { branchDigest } from "../../github/webhooks/inbox-payloads.ts";
import { isAncestor, readCommit } from "../../github/write/deliveries.ts";
import { pullOfTask } from "../../protocol/model/lookups.ts";
import type { Pull } from "../../protocol/model/pull.ts";
import { deliveryBranch } from "../../protocol/model/runner-events.ts";
import type { Task } from "../../protocol/model/task.ts";
import { taskTrailer } from "../../render/deliveries.ts";
import type { Caller } from "../api/caller.ts";
import { notYet, workRefused } from "./errors.ts";

/** Where a task's work stands on GitHub. */
export interface Head {
  /** The work so far or, with none, the base's tip. */
  commit: string;
  ref: string;
  hasWork: boolean;
  base: string;
  baseCommit: string;
  branch: string;
  /** The tip of the delivery branch, if that exists. */
  tip?: string;
  /** The task's pull request, if it is open. */
  pull?: Pull;
  /** That pull request is from the delivery branch. */
  isOwnPull: boolean;
}

async function tipOf({ git, github }: Runtime, repo: RepoClient, branch: string): Promise<string | undefined> {
  const read = await git.tip(repo, branch);
  return read && github.pushes.follow({ repo: repo.address.id, branch: branchDigest(branch) }, read);
}

async function headOfPull(repo: RepoClient, pull: Pull): Promise<string> {
  const shown = await readPull(repo, pull.number);
  return (shown?.source && (await readHeadBranch(repo, shown.source))) ?? shown?.snapshot.head ?? pull.head;
}

export async function readHead(runtime: Runtime, caller: Caller, repo: RepoClient, task: Task): Promise<Head> {
  const stored = await pullOfTask(caller.state, task);
  const pull = stored?.state === "open" ? stored : undefined;
  const [branch, base] = [deliveryBranch(task.number), pull?.base ?? repo.address.defaultBranch];
  const isOwnPull = pull !== undefined && !pull.fork && pull.headRef === branch;
  const [baseCommit, tip, elsewhere] = await Promise.all([
    tipOf(runtime, repo, base),
    tipOf(runtime, repo, branch),
    pull && !isOwnPull ? headOfPull(repo, pull) : undefined,
  ]);
  if (baseCommit === undefined) throw workRefused(caller, { code: "no-base", base });
  if (isOwnPull && tip === undefined) throw notYet(`GitHub does not show the branch ${branch}.`);
  const known = { base, baseCommit, branch, tip, pull, isOwnPull };
  // Work may have been copied to the delivery branch by a delivery that stopped before it opened the pull request.
  const wasCopied = elsewhere && tip && task.delivery && (await isAncestor(repo, elsewhere, tip));
  if (elsewhere && !wasCopied)
    return { ...known, commit: elsewhere, ref: `refs/pull/${pull?.number}/head`, hasWork: true };
  const hasWork = tip !== undefined && (isOwnPull || (await isDeliveryBranch(caller, repo, task, tip)));
  return { ...known, commit: hasWork ? tip : baseCommit, ref: `refs/heads/${hasWork ? branch : base}`, hasWork };
}

/** Whether the App made the branch that is at `tip`. A restored ledger may lack the delivery that did. */
export async function isDeliveryBranch(
  { workspace }: Caller,
  repo: RepoClient,
  task: Task,
  tip: string,
): Promise<boolean> {
  if (task.delivery) return true;
  return (await readCommit(repo, tip)).message.split("\n").includes(taskTrailer(workspace.hub.name, task.number));
}
