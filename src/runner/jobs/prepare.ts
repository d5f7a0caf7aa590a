import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { listOf } from "../git/changes.ts";
import { Checkout, removeFolder } from "../git/checkout.ts";
import type { Checkouts } from "../git/checkouts.ts";
import { GitError } from "../git/git.ts";
import { type JobContext, outputTest, type TaskJob } from "./context.ts";
import { CannotGoOn } from "./give-up.ts";
import type { Origin } from "./progress.ts";
import { patiently, pauseAfter } from "./requests.ts";

/** Together they wait for about half a minute. */
const fetchTries = 13;

/** Holds another repository's file whose own path is taken. */
const foreignFolder = ".paidan-inputs";

export function checkoutOf({ folder }: JobContext): Checkout {
  return new Checkout(join(folder, "run"));
}

/** Makes sure that the mirror holds what a checkout is made of. */
export async function fetchOrigin(
  context: JobContext,
  job: TaskJob,
  { commit, baseCommit }: Origin,
): Promise<Checkouts> {
  const { checkouts, remote } = context.repository(job.checkout.repository, job.checkout.cloneUrl);
  const { signal } = context;
  for (let tries = 1; ; tries++) {
    try {
      await patiently(context, () => checkouts.mirror.fetch(remote, [commit, baseCommit], signal));
      return checkouts;
    } catch (error) {
      if (!(error instanceof GitError) || tries === fetchTries) throw error;
      await sleep(pauseAfter(tries - 1), undefined, { signal });
    }
  }
}

async function freshCheckout(context: JobContext, job: TaskJob, origin: Origin): Promise<Checkout> {
  const checkouts = await fetchOrigin(context, job, origin);
  const { folder } = checkoutOf(context);
  await removeFolder(folder);
  return checkouts.make(folder, origin.commit);
}

/** Where the base has changed the task's files too, the program works on the merge of the two. */
async function mergeBase(checkout: Checkout, job: TaskJob, origin: Origin, own: Set<string>): Promise<Origin["merge"]> {
  if (job.kind !== "write" || own.size === 0) return undefined;
  const paths = (await checkout.pathsChanged(origin.commit, origin.baseCommit)).filter((path) => own.has(path));
  const isOutput = outputTest(job);
  const isNeeded = job.item.setback?.conflictWith !== undefined;
  if (!isNeeded && (paths.length === 0 || !paths.every(isOutput))) return undefined;
  const conflicts = await checkout.merge(origin.baseCommit);
  // The server merges no file by itself, so one that git has merged cleanly must be delivered too.
  const differing = new Set(await checkout.pathsDiffering(origin.commit, origin.baseCommit));
  const toSettle = new Set([...conflicts, ...paths.filter((path) => differing.has(path))]);
  const beyond = listOf([...toSettle].filter((path) => !isOutput(path)));
  if (beyond === "") return { paths: paths.filter(isOutput), conflicts };
  throw new CannotGoOn("failed", {
    en: `${job.checkout.base} conflicts with files that this stage may not change: ${beyond}`,
    zh: `与 ${job.checkout.base} 冲突的文件不在本工序的输出里：${beyond}`,
  });
}

async function layInputs(checkout: Checkout, job: TaskJob, origin: Origin, own: Set<string>): Promise<void> {
  const laid: string[] = [];
  const isOutput = outputTest(job);
  for (const { repository = "", files = [] } of job.inputs) {
    const isForeign = repository.toLowerCase() !== job.checkout.repository.toLowerCase();
    for (const file of files) {
      const name = `${repository}:${file.path}`;
      // An input that the task has since reworked must not be put back as it was.
      if (isForeign ? name in origin.foreign : own.has(file.path)) continue;
      const isTaken = isForeign && (isOutput(file.path) || (await checkout.has(file.path)));
      const path = isTaken ? `${foreignFolder}/${repository}/${file.path}` : file.path;
      if (isForeign) origin.foreign[name] = path;
      await checkout.write({ ...file, path });
      laid.push(path);
    }
  }
  await checkout.countAsUnchanged(laid);
}

export interface Prepared {
  checkout: Checkout;
  origin: Origin;
  /** The files that the task has changed so far. */
  changed: string[];
}

/** Makes the working folder for one run: the task's head, its inputs, and what earlier runs of this job wrote. */
export async function prepare(context: JobContext, job: TaskJob): Promise<Prepared> {
  context.show("checking out");
  const { kept } = context.progress.data;
  const { commit, baseCommit } = kept ?? job.checkout;
  const origin: Origin = { commit, baseCommit, foreign: {} };
  const checkout = await freshCheckout(context, job, origin);
  const own = new Set(await checkout.pathsChanged(baseCommit, commit));
  origin.merge = await mergeBase(checkout, job, origin, own);
  await layInputs(checkout, job, origin, own);
  // Deletions go first, since a new folder may have the name of a deleted file.
  const files = (kept?.files ?? []).toSorted((one, other) => +(one.content !== null) - +(other.content !== null));
  for (const file of files) await checkout.write(file);
  return { checkout, origin, changed: [...own] };
}
