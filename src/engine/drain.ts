import { isBefore, ranks, type Signal } from "../github/signals.ts";
import { retryAfter } from "../github/trouble.ts";
import type { PullSnapshot } from "../protocol/pull.ts";
import { sameName } from "../protocol/roster.ts";
import { threadKey } from "../protocol/values.ts";
import { AlreadyFinished, type InboxItem } from "../store/inbox.ts";
import { commit } from "./commit.ts";
import { isAtWork, NeedsRestore } from "./config.ts";
import { headHolds, isNext, stillStands, syncConfig } from "./confirm.ts";
import { beginDecision, type Decision } from "./decision.ts";
import { factsOf } from "./facts.ts";
import { followUpOf } from "./follow-ups.ts";
import { awaitPushes, promptedPull } from "./heads.ts";
import { apply } from "./observations.ts";
import { agrees, wantedBy } from "./reread.ts";
import { Round } from "./round.ts";
import type { Runtime } from "./runtime.ts";
import { fire } from "./timers.ts";
import { explainSilence } from "./unconfigured.ts";

type Item = InboxItem<Signal>;

const itemsPerRound = 50;
// Room for two more passes over the acts of one second.
const lastRank = ranks.lock * 3;

/**
 * GitHub's stamps can't order the acts of one second, so one that is refused for lack of another lets the rest go first.
 * An objection never goes behind a signature.
 */
async function givesWay(round: Round, { draft, premature }: Decision, item: Item): Promise<boolean> {
  const rank = item.rank === ranks.other ? ranks.gaveWay : item.rank + ranks.lock;
  if (!premature || rank > (premature === "objection" ? ranks.gaveWay : lastRank)) return false;
  const { threads } = await wantedBy(draft, round.workspace);
  return round.runtime.store.inbox.giveWay(round.workspace, threads.map(threadKey), item, rank);
}

function isSilent(body: Signal): boolean {
  return (body.kind === "comment" || body.kind === "edit") && body.text === "";
}

/** Whether the item's repository has a place in this workspace, finding out from GitHub only for what may matter. */
async function belongs(round: Round, item: Item): Promise<"yes" | "no" | "moved"> {
  const { store } = round.runtime;
  const isMember = (): Promise<boolean> => isAtWork(store.state(round.workspace), item.repo);
  const repo = await store.repos.get(item.repo);
  if (repo && repo.workspace !== round.workspace) {
    await store.inbox.move(repo.id, round.workspace, repo.workspace);
    round.runtime.wake("decide", repo.workspace);
    return "moved";
  }
  if (await isMember()) return "yes";
  const { body } = item;
  const isIdle = body.kind === "push" || body.kind === "checks" || isSilent(body);
  const mayChangeThat = body.kind === "branch" || body.kind === "config" || ("text" in body && body.text !== "");
  if (isIdle || (repo?.config === "absent" && !mayChangeThat)) return "no";
  await round.once("config synced", () => syncConfig(round, Math.max(item.at, round.runtime.now())));
  if ((await store.repos.get(item.repo))?.workspace !== round.workspace) return belongs(round, item);
  return (await isMember()) ? "yes" : "no";
}

/** The copy of the item's pull request that its decision may use without asking for the branch's ref. */
async function trustedFor(
  round: Round,
  { repo, thread = "", body, attempts, receivedAt }: Item,
): Promise<PullSnapshot | undefined> {
  const { store, github } = round.runtime;
  if ("move" in body && body.move) github.pushes.note(body.move, receivedAt);
  if (body.kind !== "review" && body.kind !== "pull") return undefined;
  const stored = await store.state(round.workspace).get("pull", thread);
  if (body.kind === "review") {
    // A review of another commit than the head may be of a push that the pull request does not show yet.
    const { pull, commit } = body;
    return pull && agrees(stored, pull) && (commit ?? pull.head) === pull.head ? pull : undefined;
  }
  const { base, head } = body.push ?? {};
  if (base !== undefined && head !== undefined && stored?.head !== head) {
    // Begun beside the read of the pull request. It is used, and its failure met, only if that read asks for the same.
    factsOf(round, attempts)
      .change(repo, { base, head })
      .catch(() => {});
  }
  return promptedPull(round, { repo, number: body.number }, body);
}

/** False if the item has to wait for something that reading turned up. */
async function take(round: Round, item: Item): Promise<boolean> {
  const { store, github } = round.runtime;
  const { body } = item;
  const membership = await belongs(round, item);
  if (membership === "moved") return true;
  if (item.key !== undefined && item.thread !== undefined && !(await isNext(round, [item.thread], item))) return false;
  if (membership === "yes") awaitPushes(round, item);
  const trusted = membership === "yes" ? await trustedFor(round, item) : undefined;
  const decision = await beginDecision(
    round,
    item.key ?? body.kind,
    item.at || round.runtime.now(),
    factsOf(round, item.attempts, trusted),
  );
  const isOwn = "sender" in body && !isSilent(body) && sameName(body.sender.login, await github.botLogin());
  const isTooOld =
    item.key !== undefined &&
    isBefore(item, (await store.repos.get(item.repo))?.floor ?? 0) &&
    (await store.notes.get(round.workspace, "restored"));
  if (membership === "yes" && !isOwn && !isTooOld) {
    await apply(round, decision, item);
    if (!(await headHolds(round, decision, trusted)) || !(await stillStands(round, decision, item))) return false;
    if (await givesWay(round, decision, item)) return false;
    const followUp = await followUpOf(round, decision.draft, item);
    if (followUp) await store.inbox.add([followUp], round.runtime.now());
  } else if (membership === "no" && !isOwn && (await store.repos.get(item.repo))?.config === "absent") {
    decision.intents.push(...(await explainSilence(round, item, { code: "no-roster" })));
  }
  await commit(round, decision, item);
  return true;
}

async function putOff(round: Round, item: Item, error: unknown): Promise<void> {
  const { store, log, now, wake } = round.runtime;
  // Its repository joined another workspace meanwhile, which has taken it over.
  if (error instanceof AlreadyFinished) return;
  const { until, reason, failed } = retryAfter(error, item.attempts, now());
  const about = { workspace: round.workspace, act: item.key ?? item.body.kind, delivery: item.delivery, reason };
  if (failed)
    log[until === undefined ? "error" : "warn"](about, until === undefined ? "Parked an act" : "Will try an act again");
  await store.inbox.postpone(item, until, reason, failed);
  if (!(error instanceof NeedsRestore)) return;
  for (const intent of await explainSilence(round, item, { code: "needs-restore" }))
    await store.outbox.add(round.workspace, intent, now());
  wake("publish", round.workspace);
}

/** The comments of one thread, second and rank that must go to the back for all to be in the order of their ids. */
function outOfOrder(items: Item[]): Item[] {
  const groups = new Map<string, { item: Item; id: number }[]>();
  for (const item of items) {
    const { thread, at, rank, body } = item;
    if (body.kind !== "comment" || isSilent(body)) continue;
    const name = `${thread} ${at} ${rank} ${body.onDiff}`;
    groups.set(name, [...(groups.get(name) ?? []), { item, id: body.id }]);
  }
  return [...groups.values()].flatMap((group) => {
    const sorted = group.toSorted((a, b) => a.id - b.id);
    const first = sorted.findIndex((each, index) => each !== group[index]);
    return first === -1 ? [] : sorted.slice(first + 1).map(({ item }) => item);
  });
}

/** Takes one batch of the inbox, and starts over whenever something earlier turns up. False if nothing was due. */
async function takeAll(round: Round, stopped: AbortSignal): Promise<boolean> {
  const { store, rush, now } = round.runtime;
  // What was put off waits for GitHub to answer otherwise.
  const failed = new Set<number>();
  const isCovered = ({ id, key, thread, delivery }: Item): boolean =>
    !failed.delete(id) &&
    (round.taken.has(id) || (round.turnedUp.has(key ?? thread) && (key !== undefined || delivery === undefined)));
  for (let isThrough = false; !isThrough && !stopped.aborted; ) {
    const items = await store.inbox.due<Signal>(round.workspace, now(), itemsPerRound);
    const late = outOfOrder(items);
    if (late.length > 0) {
      await store.transaction(async ({ inbox }) => {
        for (const { id } of late) await inbox.requeue(id);
      });
      continue;
    }
    // What a webhook, a call or a sweep brought after the round's reads needs reads of its own.
    if (!items.every(isCovered)) round.forgetReads();
    for (const { id, thread, at, body } of items) {
      round.taken.add(id);
      if (body.kind === "look" && body.always) round.announced.set(thread, at);
    }
    isThrough = true;
    for (const item of items) {
      if (!isThrough || stopped.aborted) break;
      await rush.giveWay();
      isThrough = await take(round, item).catch(async (error) => {
        failed.add(item.id);
        await putOff(round, item, error);
        return true;
      });
    }
  }
  return round.taken.size > 0;
}

/** Applies all that is due in a workspace: the inbox in order of time, then the timers. The caller holds its lock. */
export async function drain(runtime: Runtime, workspace: number, stopped: AbortSignal): Promise<void> {
  while (!stopped.aborted) {
    const round = new Round(runtime, workspace);
    if (await takeAll(round, stopped)) continue;
    const [timer] = await runtime.store.clocks.dueTimers(workspace, runtime.now());
    if (timer === undefined) return;
    if (await fire(round, timer)) continue;
    await takeAll(round, stopped);
    if ((await runtime.store.clocks.dueTimers(workspace, runtime.now())).includes(timer)) await fire(round, timer);
  }
}
