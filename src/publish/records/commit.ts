import type { RepoClient } from "../../github/client.ts";
import { botFolder, commitEdits, findLedger, LostRace, Protected, readTip, type Tip } from "../../github/commits.ts";
import { Postponed } from "../../github/trouble.ts";
import { fallbackBranch } from "../../ledger/segments.ts";
import type { Store } from "../../store/store.ts";
import type { PublishContext } from "../context.ts";
import { type Cursor, Plan } from "./plan.ts";

/** A set of record files that are committed together. */
export interface Book<Carried> {
  view: "records" | "lessons";
  repo: RepoClient;
  /** The branch that they belong on. */
  branch: string;
  /** Fills the plan in, and gives the commit's message. */
  draw(plan: Plan<Carried>): Promise<string>;
  /** Runs in the transaction that stores the cursor. */
  landed?(store: Store, cursor: Cursor<Carried>): Promise<void>;
}

const triesAtOnce = 3;
const busyBranchMs = 2000;
// The records are what a lost database is rebuilt from, so they give way to other writes for only so long.
const overdueMs = 10 * 60_000;
// Asking protection again costs three writes.
const askAgainMs = 30 * 60_000;

export async function cursorOf<Carried>(
  { store, workspace }: PublishContext,
  { view, repo }: Book<Carried>,
): Promise<Cursor<Carried> | undefined> {
  const cursor = await store.notes.get<Cursor<Carried>>(workspace, `${view}:cursor`);
  return cursor?.repo === repo.address.id ? cursor : undefined;
}

/** The branch that has held the records so far. */
async function sourceOf<Carried>(book: Book<Carried>, cursor: Cursor<Carried> | undefined, tip: Tip): Promise<Tip> {
  const { repo, view } = book;
  if (cursor) return cursor.branch === tip.branch ? tip : readTip(repo, cursor.branch);
  if (view !== "records") return tip;
  const found = await findLedger(repo, [tip.branch, book.branch, repo.address.defaultBranch, fallbackBranch]);
  return found && found.branch !== tip.branch ? found.tip : tip;
}

async function commitOnce<Carried>(
  context: PublishContext,
  book: Book<Carried>,
  cursor: Cursor<Carried> | undefined,
  refused: Cursor<Carried>["refused"],
): Promise<void> {
  const { repo, view } = book;
  const tip = await readTip(repo, refused ? fallbackBranch : book.branch);
  if (tip.commit === undefined && tip.branch === repo.address.defaultBranch) {
    // It has been renamed. Creating it again would split the records.
    throw new Error(`${repo.address.name} has no branch ${tip.branch}.`);
  }
  const plan = new Plan(context, repo, view, cursor, tip, await sourceOf(book, cursor, tip));
  await plan.survey();
  const message = await book.draw(plan);
  const [oldest] = await context.store.ledger.after(context.workspace, cursor?.seq ?? 0, 1);
  const priority = oldest && context.now() - oldest.event.at >= overdueMs ? "overdue" : "lagging";
  const landed = plan.edits.size === 0 ? tip : await commitEdits(repo, tip, plan.edits, message, priority);
  const next = { ...plan.next, folder: landed.root.get(botFolder)?.sha, refused };
  plan.setNote("cursor", next);
  await context.store.transaction(async (store) => {
    for (const [name, value] of plan.notes) await store.notes.set(context.workspace, name, value);
    await book.landed?.(store, next);
  });
}

async function despiteRaces(context: PublishContext, commit: () => Promise<void>): Promise<void> {
  for (let tries = 0; tries < triesAtOnce; tries++) {
    try {
      return await commit();
    } catch (error) {
      if (!(error instanceof LostRace)) throw error;
    }
  }
  throw new Postponed("The branch keeps moving under the records commit.", context.now() + busyBranchMs);
}

/**
 * Makes one commit of all that is due. The cursor moves only once the commit is known to have landed, and a plan
 * allows for its changes being on the branch already, so a crash at any point costs no more than a second look.
 */
export async function commitBook<Carried>(context: PublishContext, book: Book<Carried>): Promise<void> {
  const { store, workspace, github, now } = context;
  const cursor = await cursorOf(context, book);
  let refused = cursor?.refused?.branch === book.branch ? cursor.refused : undefined;
  const waited = !github.budget.pacing || now() - (refused?.at ?? 0) >= askAgainMs;
  if (!refused || (waited && (await store.ledger.head(workspace)).seq !== cursor?.seq)) {
    try {
      return await despiteRaces(context, () => commitOnce(context, book, cursor, undefined));
    } catch (error) {
      if (!(error instanceof Protected) || book.branch === fallbackBranch) throw error;
      if (!refused) context.log.warn(`${error.message} Until then they go to ${fallbackBranch}.`);
      refused = { branch: book.branch, at: now() };
    }
  }
  await despiteRaces(context, () => commitOnce(context, book, cursor, refused));
}
