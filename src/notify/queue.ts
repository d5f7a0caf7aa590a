import type { Need } from "../protocol/needs.ts";
import { digestView, type NeedView, needViews } from "../render/digest-views.ts";
import { readActivityBetween } from "../store/digest.ts";
import { withPulls } from "../store/needs.ts";
import { type Notification, Notifications, type Told, toldNote } from "../store/notifications.ts";
import type { Store } from "../store/store.ts";
import { isDigestDue } from "./digest-time.ts";
import { digestMessage, type Message, needsMessage, type Occasion } from "./messages.ts";
import type { Receiver } from "./receivers.ts";
import { newMessageId } from "./send.ts";

/** One reading of a workspace, shared by all its receivers. */
export interface Look extends Occasion {
  /** The ledger's head, read before the needs. */
  seq: number;
  needs: Need[];
  /** More needs are still coming in, so they wait to go in one message. */
  isBurst: boolean;
  /** Whether a need that is off the list may come back as the same matter. */
  mayReturn: (key: string) => boolean;
}

/** A change to the outbox, and to what the receiver counts as told. */
interface Change {
  told: Told;
  remove?: string;
  add?: Message;
}

type Unsent = Omit<Notification, "body"> | undefined;

/** A message that has not got through in this long is written anew, from what is true by then. */
const rewriteAfterMs = 3_600_000;

async function viewsOf(store: Store, { workspace, sites }: Look, needs: Need[]): Promise<NeedView[]> {
  return needViews(await withPulls(store.state(workspace.hub.id), needs), workspace, sites);
}

async function changeForNeeds(store: Store, look: Look, told: Told, unsent: Unsent): Promise<Change> {
  const waiting = new Set(look.needs.map(({ key }) => key));
  const isOutdated =
    unsent !== undefined &&
    (!told.latest.some((key) => waiting.has(key)) || look.now - unsent.created_at >= rewriteAfterMs);
  const withdrawn = new Set(isOutdated ? told.latest : []);
  const known = new Set(told.needs.filter((key) => (waiting.has(key) || look.mayReturn(key)) && !withdrawn.has(key)));
  const fresh = look.needs.filter(({ key }) => !known.has(key));
  const remove = isOutdated ? unsent.id : undefined;
  // What comes up behind an unsent message goes into the next one, so an outage ends in two messages and no flood.
  if (fresh.length === 0 || look.isBurst || (unsent && !isOutdated))
    return { told: { ...told, needs: [...known] }, remove };
  const latest = fresh.map(({ key }) => key);
  const add = await needsMessage(look, await viewsOf(store, look, fresh), waiting.size - fresh.length);
  return { told: { ...told, needs: [...known, ...latest], latest }, remove, add };
}

async function changeForDigest(store: Store, look: Look, told: Told, unsent: Unsent): Promise<Change> {
  const { workspace, seq, now } = look;
  // One that never got through is replaced by one that covers its days too.
  const start = (unsent && told.digestBefore) ?? told.digest;
  const activity = await readActivityBetween(store, store.state(workspace.hub.id), start.seq, seq);
  const view = digestView(workspace, { since: start.at, until: now }, activity, await viewsOf(store, look, look.needs));
  const isEmpty = [view.needs, view.merged, view.failed, view.spent].every(({ length }) => length === 0);
  const add = isEmpty ? undefined : await digestMessage(look, view);
  return { told: { ...told, digest: { seq, at: now }, digestBefore: start }, remove: unsent?.id, add };
}

/**
 * Puts into the outbox what the receiver has not been told. The messages are written before the transaction opens, so
 * that it never keeps a decision waiting. Returns true if there is more to do although the workspace stays as it is.
 */
export async function queueFor(store: Store, receiver: Receiver, look: Look): Promise<boolean> {
  const [workspace, note] = [look.workspace.hub.id, toldNote(receiver.id)];
  const read = async ({ db, notes }: Store) => ({
    stored: await notes.get(workspace, note),
    unsent: await new Notifications(db).waiting({ receiver: receiver.id, workspace }),
  });
  const before = await read(store);
  const unsent = (kind: Notification["kind"]): Unsent => before.unsent.find((each) => each.kind === kind);
  const start = before.stored ?? { seq: look.seq, needs: [], latest: [], digest: { seq: look.seq, at: look.now } };
  const needs = await changeForNeeds(store, look, start, unsent("needs"));
  // A hub from which the App or the roster was taken on purpose would otherwise be brought up every day, for good.
  const isLeft =
    look.workspace.removed || look.needs.some(({ kind, repo }) => kind === "unreachable" && repo?.id === workspace);
  const digest: Change =
    !isLeft && isDigestDue(receiver, start.digest.at, look.now)
      ? await changeForDigest(store, look, needs.told, unsent("digest"))
      : { told: needs.told };
  const { told } = digest;
  const named = new Set(told.needs);
  const isBehind = look.needs.some(({ key }) => !named.has(key));
  if (JSON.stringify(told) === JSON.stringify(before.stored) && !needs.remove) return isBehind;
  return store.transaction(async (inside) => {
    const outbox = new Notifications(inside.db);
    await outbox.lock(receiver.id);
    // Another replica has been quicker, or has seen a later state of the workspace.
    const isOvertaken = JSON.stringify(await read(inside)) !== JSON.stringify(before);
    if (isOvertaken || (before.stored?.seq ?? 0) > look.seq) return true;
    for (const [kind, { remove, add }] of [
      ["needs", needs],
      ["digest", digest],
    ] as const) {
      if (remove) await outbox.remove(remove);
      if (add)
        await outbox.add(
          { id: newMessageId(), receiver: receiver.id, workspace, kind, body: JSON.stringify(add) },
          look.now,
        );
    }
    await inside.notes.set(workspace, note, { ...told, seq: look.seq });
    return isBehind;
  });
}
