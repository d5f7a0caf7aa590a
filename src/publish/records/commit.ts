import type { RepoClient } from "../../github/client/client.ts";
import { BudgetSpent } from "../../github/write/budget.ts";
import { commitEdits, findLedger, LostRace, Protected, readTip, type Tip } from "../../github/write/commits.ts";
import { overdueMs } from "../../ledger/commit-timing.ts";
import { fallbackBranch } from "../../ledger/segments.ts";
import { botFolder } from "../../protocol/model/record-files.ts";
import { workspaceNotes } from "../../store/keys.ts";
import type { Store } from "../../store/store.ts";
import type { PublishContext } from "../context.ts";
import { BusyBranch } from "../retry.ts";
import { type Cursor, PendingCommit } from "./pending-commit.ts";

/** A set of record files that are committed together. */
export interface RecordSet<Carried> {
  kind: "records" | "lessons";
  /** How many times in a row the commit has failed. */
  attempts: number;
  repo: RepoClient;
  /** The branch that they belong on. */
  branch: string;
  /** Fills the pending commit in, and gives the commit's message. */
  fill(pending: PendingCommit<Carried>): Promise<string>;
  /** Runs in the transaction that stores the cursor. */
  landed?(store: Store, cursor: Cursor<Carried>): Promise<void>;
  /** Runs when pushes to the branch have beaten the commit for a second time. */
  heldUp?(branch: string): Promise<void>;
}

const triesAtOnce = 3;
// Asking protection again costs up to three writes.
const askAgainMs = 30 * 60_000;

export async function cursorOf<Carried>(
  { store, workspace }: PublishContext,
  { kind, repo }: RecordSet<Carried>,
): Promise<Cursor<Carried> | undefined> {
  const cursor = await store.notes.get<Cursor<Carried>>(workspace, workspaceNotes.recordSet(kind, "cursor"));
  return cursor?.repo === repo.address.id ? cursor : undefined;
}

/** The branch that has held the records so far. */
async function sourceOf<Carried>(
  recordSet: RecordSet<Carried>,
  cursor: Cursor<Carried> | undefined,
  tip: Tip,
): Promise<Tip> {
  const { repo, kind } = recordSet;
  if (cursor) return cursor.branch === tip.branch ? tip : readTip(repo, cursor.branch);
  if (kind !== "records") return tip;
  const found = await findLedger(repo, [tip.branch, recordSet.branch, repo.address.defaultBranch, fallbackBranch]);
  return found && found.branch !== tip.branch ? found.tip : tip;
}

async function commitOnce<Carried>(
  context: PublishContext,
  recordSet: RecordSet<Carried>,
  cursor: Cursor<Carried> | undefined,
  refused: Cursor<Carried>["refused"],
): Promise<void> {
  const { repo, kind } = recordSet;
  const [oldest] = await context.store.ledger.after(context.workspace, cursor?.seq ?? 0, 1);
  const branch = refused ? fallbackBranch : recordSet.branch;
  // Only a new commit can show whether the branch's ref was stale, so a mere repair goes by what GitHub says.
  const tip = await readTip(repo, branch, oldest && cursor?.branch === branch ? cursor.pushed : undefined);
  if (tip.commit === undefined && !tip.isEmpty && tip.branch === repo.address.defaultBranch) {
    // It has been renamed. Creating it again would split the records.
    throw new Error(`${repo.address.name} has no branch ${tip.branch}.`);
  }
  const pending = new PendingCommit(context, repo, kind, cursor, tip, await sourceOf(recordSet, cursor, tip));
  await pending.listIfChanged();
  const message = await recordSet.fill(pending);
  const overdueAt = oldest ? oldest.event.at + overdueMs : Number.POSITIVE_INFINITY;
  const priority = context.now() >= overdueAt ? "overdue" : "lagging";
  const untilOverdue = (error: unknown): never => {
    throw error instanceof BudgetSpent && priority === "lagging"
      ? new BudgetSpent(priority, Math.min(error.until, overdueAt))
      : error;
  };
  const landed =
    pending.edits.size === 0 ? tip : await commitEdits(repo, tip, pending.edits, message, priority).catch(untilOverdue);
  const pushed = landed === tip ? undefined : { from: tip.commit, to: landed.commit };
  const next = { ...pending.next, folder: landed.root.get(botFolder)?.sha, refused, pushed };
  pending.setNote("cursor", next);
  await context.store.transaction(async (store) => {
    for (const [name, value] of pending.notes) await store.notes.set(context.workspace, name, value);
    await recordSet.landed?.(store, next);
  });
}

async function despiteRaces<Carried>(
  context: PublishContext,
  recordSet: RecordSet<Carried>,
  cursor: Cursor<Carried> | undefined,
  refused: Cursor<Carried>["refused"],
): Promise<void> {
  // Each lost race costs up to three writes, so a branch that is known to be busy gets one try at a time.
  for (let tries = recordSet.attempts === 0 ? triesAtOnce : 1; tries > 0; tries--) {
    try {
      return await commitOnce(context, recordSet, cursor, refused);
    } catch (error) {
      if (!(error instanceof LostRace)) throw error;
    }
  }
  const branch = refused ? fallbackBranch : recordSet.branch;
  if (recordSet.attempts > 0) await recordSet.heldUp?.(branch);
  throw new BusyBranch(`The branch ${branch} of ${recordSet.repo.address.name} keeps moving under the records commit.`);
}

/**
 * Makes one commit of all that is due. The cursor moves only once the commit is known to have landed, and a pending commit
 * allows for its changes being on the branch already, so a crash at any point costs no more than a second look.
 */
export async function commitRecordSet<Carried>(context: PublishContext, recordSet: RecordSet<Carried>): Promise<void> {
  const { store, workspace, github, now } = context;
  const cursor = await cursorOf(context, recordSet);
  let refused = cursor?.refused?.branch === recordSet.branch ? cursor.refused : undefined;
  const waited = !github.budget.pacing || now() - (refused?.at ?? 0) >= askAgainMs;
  if (!refused || (waited && (await store.ledger.head(workspace)).seq !== cursor?.seq)) {
    try {
      return await despiteRaces(context, recordSet, cursor, undefined);
    } catch (error) {
      if (!(error instanceof Protected) || recordSet.branch === fallbackBranch) throw error;
      if (!refused) context.log.warn(`${error.message} Until then they go to ${fallbackBranch}.`);
      refused = { branch: recordSet.branch, at: now() };
    }
  }
  await despiteRaces(context, recordSet, cursor, refused);
}
