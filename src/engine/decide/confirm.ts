import { Postponed } from "../../github/client/errors.ts";
import { patienceMs } from "../../github/client/lag-tolerance.ts";
import { finishDecision } from "../../protocol/finish-decision.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import type { PullSnapshot } from "../../protocol/model/pull.ts";
import { threadKey } from "../../protocol/model/values.ts";
import { observePull } from "../../protocol/observe/pulls.ts";
import type { InboxPlace } from "../../store/inbox.ts";
import { persist } from "../persist/persist.ts";
import type { Batch, Item } from "./batch.ts";
import { configOf, refreshConfig } from "./config.ts";
import { beginDecision, type Decision } from "./decision.ts";
import { currentPull } from "./pull-heads.ts";
import { awaitJoining, reread, unjudgedTwins, wantedBy } from "./reread.ts";

/** Stores the roster as it is now. True if that changed anything. */
export async function syncConfig(batch: Batch, at: number): Promise<boolean> {
  const decision = await beginDecision(batch, "config", at);
  await refreshConfig(batch, decision.changeset);
  if (decision.changeset.events.length === 0) return false;
  await finishDecision(decision.changeset);
  await persist(batch, decision);
  return true;
}

/**
 * Nothing may overtake an earlier act on the same threads. False if one is due, and so goes first. Throws if one is
 * waiting to be tried again.
 */
export async function isNext(batch: Batch, threads: string[], place: InboxPlace): Promise<boolean> {
  const { store, now } = batch.runtime;
  const dueAt = await store.inbox.dueAhead(batch.workspace, threads, place);
  if (dueAt !== undefined && dueAt > now()) throw new Postponed("An earlier act comes first.", dueAt);
  return dueAt === undefined;
}

/** A rejection's failure line holds whatever the head is, and must not wait. */
function blames({ events }: Changeset): boolean {
  return events.some(({ type }) => type === "FailureRecorded") && !events.some(({ type }) => type === "Rejected");
}

/** Where no ref can be read, only time tells whether a pull request shows its true head. */
function awaitUnconfirmed({ unconfirmed, runtime }: Batch, changeset: Changeset): void {
  for (const pull of blames(changeset) ? changeset.changed("pull") : []) {
    if (unconfirmed.get(threadKey(pull)) === pull.head)
      runtime.github.tolerance.waitOut(
        `no ref confirms that ${threadKey(pull)} is at ${pull.head}`,
        patienceMs.stepBack,
      );
  }
}

/** A lock or a blame may not rest on a head that was taken on trust. False if the branch is elsewhere. */
export async function headHolds(
  batch: Batch,
  { changeset }: Decision,
  trusted: PullSnapshot | undefined,
): Promise<boolean> {
  if (trusted?.state !== "open" || batch.has(`pull ${threadKey(trusted)}`)) return true;
  if (!blames(changeset) && !changeset.events.some(({ type }) => type === "Locked")) return true;
  return (await currentPull(batch, trusted))?.head === trusted.head;
}

/** Reads afresh what a decision hinges on. False if that turned up anything, so that it must be made again. */
export async function stillStands(batch: Batch, { changeset }: Decision, item?: Item): Promise<boolean> {
  awaitUnconfirmed(batch, changeset);
  const wanted = await wantedBy(changeset, batch.workspace);
  if (wanted.threads.length + wanted.openPullsIn.length === 0) return true;
  // Lists that are read side by side can show a lock and miss the objection just before it. A pass reads them again.
  const grantsPass = changeset.reread.openPullsIn.size > 0;
  const predatesReads = item?.body.kind === "label" && item.at <= (batch.announced.get(item.thread) ?? 0);
  if (grantsPass && !predatesReads && item?.key !== undefined && batch.turnedUp.has(item.key)) batch.forgetReads();
  const isFirst = !batch.has("config synced");
  const [found] = await Promise.all([reread(batch, changeset, wanted, changeset.at), configOf(batch, batch.workspace)]);
  const reconfigured = isFirst && (await batch.once("config synced", () => syncConfig(batch, changeset.at)));
  if (found || reconfigured) return false;
  // Whatever arrived by webhook while this was being read is in the inbox already, and may be earlier.
  if (!(await isNext(batch, wanted.threads.map(threadKey), item ?? { at: changeset.at + 1, rank: 0, id: 0 })))
    return false;
  await awaitJoining(batch, changeset);
  // A check belongs to a commit, so a pass must be stored together with the verdicts that may outweigh it.
  const twins = await unjudgedTwins(batch, changeset);
  for (const twin of twins) await observePull(changeset, twin);
  if (twins.length > 0) await finishDecision(changeset);
  return true;
}
