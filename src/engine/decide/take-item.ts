import { retryOfAct } from "../../github/client/errors.ts";
import { isBefore, isSilent } from "../../github/webhooks/inbox-payloads.ts";
import { sameName } from "../../protocol/identity/roster.ts";
import type { PullSnapshot } from "../../protocol/model/pull.ts";
import { AlreadyFinished } from "../../store/inbox.ts";
import { workspaceNotes } from "../../store/keys.ts";
import { followUpOf } from "../intake/follow-ups.ts";
import { persist } from "../persist/persist.ts";
import type { Batch, Item } from "./batch.ts";
import { isAtWork, NeedsRestore } from "./config.ts";
import { headHolds, isNext, stillStands, syncConfig } from "./confirm.ts";
import { beginDecision } from "./decision.ts";
import { factsOf } from "./facts.ts";
import { awaitPushes } from "./fresh-work.ts";
import { promptedPull } from "./pull-heads.ts";
import { agrees } from "./reread.ts";
import { applyItem } from "./router.ts";
import { movesBehind } from "./same-second.ts";
import { explainSilence } from "./unconfigured.ts";

/** Whether the item's repository has a place in this workspace, finding out from GitHub only for what may matter. */
async function belongs(batch: Batch, item: Item): Promise<"yes" | "no" | "moved"> {
  const { store } = batch.runtime;
  const isMember = (): Promise<boolean> => isAtWork(store.state(batch.workspace), item.repo);
  const repo = await store.repos.get(item.repo);
  if (repo && repo.workspace !== batch.workspace) {
    await store.inbox.move(repo.id, batch.workspace, repo.workspace);
    batch.runtime.wake("decide", repo.workspace);
    return "moved";
  }
  if (await isMember()) return "yes";
  const { body } = item;
  const isIdle = body.kind === "push" || body.kind === "checks" || isSilent(body);
  const mayChangeThat = body.kind === "branch" || body.kind === "config" || ("text" in body && body.text !== "");
  if (isIdle || (repo?.config === "absent" && !mayChangeThat)) return "no";
  await batch.once("config synced", () => syncConfig(batch, Math.max(item.at, batch.runtime.now())));
  if ((await store.repos.get(item.repo))?.workspace !== batch.workspace) return belongs(batch, item);
  return (await isMember()) ? "yes" : "no";
}

/** The copy of the item's pull request that its decision may use without asking for the branch's ref. */
async function trustedFor(batch: Batch, item: Item): Promise<PullSnapshot | undefined> {
  const { repo, thread = "", body, receivedAt } = item;
  const { store, github } = batch.runtime;
  if ("move" in body && body.move) github.pushes.note(body.move, receivedAt);
  if (body.kind !== "review" && body.kind !== "pull") return undefined;
  const stored = await store.state(batch.workspace).get("pull", thread);
  if (body.kind === "review") {
    // A review of another commit than the head may be of a push that the pull request does not show yet.
    const { pull, commit } = body;
    return pull && agrees(stored, pull) && (commit ?? pull.head) === pull.head ? pull : undefined;
  }
  const { base, head } = body.push ?? {};
  if (base !== undefined && head !== undefined && stored?.head !== head) {
    // Begun beside the read of the pull request. It is used, and its failure met, only if that read asks for the same.
    factsOf(batch, item)
      .change(repo, { base, head })
      .catch(() => {});
  }
  return promptedPull(batch, { repo, number: body.number }, body);
}

/** False if the item has to wait for something that reading turned up. */
export async function takeItem(batch: Batch, item: Item): Promise<boolean> {
  const { store, github } = batch.runtime;
  const { body } = item;
  const membership = await belongs(batch, item);
  if (membership === "moved") return true;
  if (item.key !== undefined && item.thread !== undefined && !(await isNext(batch, [item.thread], item))) return false;
  if (membership === "yes") awaitPushes(batch, item);
  const trusted = membership === "yes" ? await trustedFor(batch, item) : undefined;
  const decision = await beginDecision(
    batch,
    item.key ?? body.kind,
    item.at || batch.runtime.now(),
    factsOf(batch, item, trusted),
  );
  const isOwn = "sender" in body && !isSilent(body) && sameName(body.sender.login, await github.botLogin());
  const isTooOld =
    item.key !== undefined &&
    isBefore(item, (await store.repos.get(item.repo))?.floor ?? 0) &&
    (await store.notes.get(batch.workspace, workspaceNotes.restored));
  if (membership === "yes" && !isOwn && !isTooOld) {
    await applyItem(batch, decision, item);
    if (!(await headHolds(batch, decision, trusted)) || !(await stillStands(batch, decision, item))) return false;
    if (await movesBehind(batch, decision, item)) return false;
    const followUp = await followUpOf(batch, decision.changeset, item);
    if (followUp) await store.inbox.add([followUp], batch.runtime.now());
  } else if (membership === "no" && !isOwn && (await store.repos.get(item.repo))?.config === "absent") {
    decision.intents.push(...(await explainSilence(batch, item, { code: "no-roster" })));
  }
  await persist(batch, decision, item);
  return true;
}

export async function putOff(batch: Batch, item: Item, error: unknown): Promise<void> {
  const { store, log, now, wake } = batch.runtime;
  // Its repository joined another workspace meanwhile, which has taken it over.
  if (error instanceof AlreadyFinished) return;
  const { until, reason, failed } = retryOfAct(error, item, now());
  const about = { workspace: batch.workspace, act: item.key ?? item.body.kind, delivery: item.delivery, reason };
  if (failed)
    log[until === undefined ? "error" : "warn"](about, until === undefined ? "Parked an act" : "Will try an act again");
  await store.inbox.postpone(item, until, reason, failed);
  if (!(error instanceof NeedsRestore)) return;
  for (const intent of await explainSilence(batch, item, { code: "needs-restore" }))
    await store.outbox.add(batch.workspace, intent, now());
  wake("publish", batch.workspace);
}
