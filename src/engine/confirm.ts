import { patienceMs } from "../github/doubts.ts";
import type { Signal } from "../github/signals.ts";
import { Postponed } from "../github/trouble.ts";
import type { Draft } from "../protocol/draft.ts";
import type { PullSnapshot } from "../protocol/pull.ts";
import { observePull } from "../protocol/pulls.ts";
import { settle } from "../protocol/settle.ts";
import { threadKey } from "../protocol/values.ts";
import type { InboxItem, InboxPlace } from "../store/inbox.ts";
import { commit } from "./commit.ts";
import { configOf, refreshConfig } from "./config.ts";
import { beginDecision, type Decision } from "./decision.ts";
import { awaitJoining, reread, unjudgedTwins, wantedBy } from "./reread.ts";
import type { Round } from "./round.ts";

type Item = InboxItem<Signal>;

/** Commits the roster as it is now. True if that changed anything. */
export async function syncConfig(round: Round, at: number): Promise<boolean> {
  const decision = await beginDecision(round, "config", at);
  await refreshConfig(round, decision.draft);
  if (decision.draft.events.length === 0) return false;
  await settle(decision.draft);
  await commit(round, decision);
  return true;
}

/**
 * Nothing may overtake an earlier act on the same threads. False if one is due, and so goes first. Throws if one is
 * waiting to be tried again.
 */
export async function isNext(round: Round, threads: string[], place: InboxPlace): Promise<boolean> {
  const { store, now } = round.runtime;
  const dueAt = await store.inbox.dueAhead(round.workspace, threads, place);
  if (dueAt !== undefined && dueAt > now()) throw new Postponed("An earlier act comes first.", dueAt);
  return dueAt === undefined;
}

/** A rejection's failure line holds whatever the head is, and must not wait. */
function blames({ events }: Draft): boolean {
  return events.some(({ type }) => type === "FailureRecorded") && !events.some(({ type }) => type === "Rejected");
}

/** Where no ref can be read, only time tells whether a pull request shows its true head. */
function awaitUnconfirmed({ unconfirmed, runtime }: Round, draft: Draft): void {
  for (const pull of blames(draft) ? draft.changed("pull") : []) {
    if (unconfirmed.get(threadKey(pull)) === pull.head)
      runtime.github.doubts.waitOut(`no ref confirms that ${threadKey(pull)} is at ${pull.head}`, patienceMs.stepBack);
  }
}

/** A lock or a blame may not rest on a head that was taken on trust. False if the branch is elsewhere. */
export async function headHolds(
  round: Round,
  { draft }: Decision,
  trusted: PullSnapshot | undefined,
): Promise<boolean> {
  if (trusted?.state !== "open" || round.has(`pull ${threadKey(trusted)}`)) return true;
  if (!blames(draft) && !draft.events.some(({ type }) => type === "Locked")) return true;
  return (await round.pull(trusted))?.head === trusted.head;
}

/** Reads afresh what a decision hinges on. False if that turned up anything, so that it must be made again. */
export async function stillStands(round: Round, { draft }: Decision, item?: Item): Promise<boolean> {
  awaitUnconfirmed(round, draft);
  const wanted = await wantedBy(draft, round.workspace);
  if (wanted.threads.length + wanted.openPullsIn.length === 0) return true;
  // Lists that are read side by side can show a lock and miss the objection just before it. A pass reads them again.
  const grantsPass = draft.reread.openPullsIn.size > 0;
  const predatesReads = item?.body.kind === "label" && item.at <= (round.announced.get(item.thread) ?? 0);
  if (grantsPass && !predatesReads && item?.key !== undefined && round.turnedUp.has(item.key)) round.forgetReads();
  const isFirst = !round.has("config synced");
  const [found] = await Promise.all([reread(round, draft, wanted, draft.at), configOf(round, round.workspace)]);
  const reconfigured = isFirst && (await round.once("config synced", () => syncConfig(round, draft.at)));
  if (found || reconfigured) return false;
  // Whatever arrived by webhook while this was being read is in the inbox already, and may be earlier.
  if (!(await isNext(round, wanted.threads.map(threadKey), item ?? { at: draft.at + 1, rank: 0, id: 0 }))) return false;
  await awaitJoining(round, draft);
  // A check belongs to a commit, so a pass must be committed together with the verdicts that may outweigh it.
  const twins = await unjudgedTwins(round, draft);
  for (const twin of twins) await observePull(draft, twin);
  if (twins.length > 0) await settle(draft);
  return true;
}
