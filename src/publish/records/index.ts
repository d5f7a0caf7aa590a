import { Postponed } from "../../github/client/errors.ts";
import { recordsWait } from "../../ledger/commit-timing.ts";
import { type HubRecordName, hubRecordNames } from "../../protocol/model/record-files.ts";
import { languageOf, type Workspace } from "../../protocol/model/workspace.ts";
import { coordinationUpdates, type Stages } from "../../render/records/coordination.ts";
import { bearsOnDone, failureUpdate, readmeUpdate, rowUpdate, taskOf } from "../../render/records/hub.ts";
import { lessonUpdate, type Waiting } from "../../render/records/lessons.ts";
import type { Update } from "../../render/records/merge-edits.ts";
import { noteForCards } from "../../store/card-notes.ts";
import { workspaceNotes } from "../../store/keys.ts";
import type { Store } from "../../store/store.ts";
import type { PublishContext } from "../context.ts";
import { commitRecordSet, cursorOf, type RecordSet } from "./commit.ts";
import { mendArchives, updateRecordFile } from "./files.ts";
import { LedgerCopy } from "./ledger.ts";
import { type Cursor, entriesAfter, type PendingCommit } from "./pending-commit.ts";

type HubUpdates = Record<HubRecordName, Update[]>;

// No user's text goes into a message: `fixes #3` there would close an issue.
function messageOf(subject: string, seq: number, { roster }: Workspace): string {
  return `${subject}${roster?.records.skipCi === false ? "" : " [skip ci]"}\n\nPaidan-Ledger: ${seq}`;
}

async function hubUpdates(
  pending: PendingCommit<Stages>,
  workspace: Workspace,
  after: number,
  upTo: number,
): Promise<HubUpdates> {
  const updates: HubUpdates = { OVERVIEW: [], COORDINATION: [], README: [] };
  const stages = (after > 0 && pending.next.carried) || {};
  const touched = new Map<number, { isNew: boolean; mayBeDone: boolean }>();
  for await (const { seq, event } of entriesAfter(pending.context, after)) {
    if (seq > upTo) break;
    if (event.type === "FailureRecorded") updates.OVERVIEW.push(failureUpdate(event.failure, workspace));
    updates.COORDINATION.push(...coordinationUpdates(stages, seq, event, workspace));
    const number = taskOf(event);
    if (number === undefined) continue;
    const { isNew = event.type === "TaskOpened", mayBeDone = false } = touched.get(number) ?? {};
    touched.set(number, { isNew, mayBeDone: mayBeDone || bearsOnDone(event) });
  }
  // Read after the events, so that no row is older than the ledger beside it.
  const state = pending.context.store.state(pending.context.workspace);
  for (const [number, { isNew, mayBeDone }] of touched) {
    const task = await state.get("task", number);
    if (task) updates.OVERVIEW.push(rowUpdate(task, workspace, isNew));
    if (task && mayBeDone) updates.README.push(readmeUpdate(task, workspace));
  }
  pending.next.carried = stages;
  return updates;
}

async function fillRecords(pending: PendingCommit<Stages>, workspace: Workspace): Promise<string> {
  const before = pending.next.seq;
  const seq = await new LedgerCopy(pending).update();
  const after = (await mendArchives(pending, hubRecordNames)) ? before : 0;
  const updates = await hubUpdates(pending, workspace, after, seq);
  const shared = { language: languageOf(workspace), replayed: after === 0 };
  for (const name of hubRecordNames) await updateRecordFile(pending, name, { ...shared, updates: updates[name] });
  pending.next.seq = seq;
  return messageOf(seq > before ? `Record events up to ${seq}` : "Put the records right", seq, workspace);
}

async function updateCardWarnings(context: PublishContext, store: Store, cursor: Cursor<Stages>): Promise<void> {
  const { workspace, now } = context;
  await noteForCards(store, workspace, workspaceNotes.recordsMoved, cursor.refused && cursor.branch, now());
  await noteForCards(store, workspace, workspaceNotes.recordsBusy, undefined, now());
}

/** Routine events wait for a commit that is worth making. This catches those that came while the last was being made. */
async function awaitCause(context: PublishContext, cursor: Cursor<Stages> | undefined): Promise<void> {
  if (!cursor || !context.github.budget.pacing) return;
  let dueAt: number | undefined;
  for await (const { event } of entriesAfter(context, cursor.seq)) {
    const waitMs = recordsWait(event);
    dueAt = Math.min(dueAt ?? Number.POSITIVE_INFINITY, event.at + waitMs);
    if (waitMs === 0 || dueAt <= context.now()) return;
  }
  if (dueAt !== undefined) throw new Postponed("Nothing calls for a commit yet.", dueAt);
}

/** Commits the hub's ledger and record files, where they differ from what the database says. */
export async function publishRecords(context: PublishContext, attempts = 0): Promise<void> {
  const workspace = await context.state.get("workspace", "");
  // Without a roster the bot is silent, and can't know which branch is meant.
  if (!workspace?.roster || workspace.removed) return;
  const repo = await context.repo(context.workspace);
  const recordSet: RecordSet<Stages> = {
    kind: "records",
    attempts,
    repo,
    branch: workspace.roster.records.branch ?? repo.address.defaultBranch,
    fill: (pending) => fillRecords(pending, workspace),
    landed: (store, cursor) => updateCardWarnings(context, store, cursor),
    heldUp: (branch) =>
      noteForCards(context.store, context.workspace, workspaceNotes.recordsBusy, branch, context.now()),
  };
  await awaitCause(context, await cursorOf(context, recordSet));
  await commitRecordSet(context, recordSet);
}

async function lessonUpdates(
  context: PublishContext,
  workspace: Workspace,
  from: Pick<Cursor<Waiting>, "seq" | "carried"> | undefined,
): Promise<{ updates: Update[]; seq: number; carried: Waiting }> {
  const result = { updates: [] as Update[], seq: from?.seq ?? 0, carried: structuredClone(from?.carried ?? {}) };
  for await (const entry of entriesAfter(context, result.seq)) {
    const update = await lessonUpdate(result.carried, entry, workspace, context.state);
    if (update) result.updates.push(update);
    result.seq = entry.seq;
  }
  return result;
}

/** Commits LESSONS.md in the memory repository, if the workspace has one. */
export async function publishLessons(context: PublishContext, attempts = 0): Promise<void> {
  const workspace = await context.state.get("workspace", "");
  if (!workspace?.memory) return;
  const repo = await context.repo(workspace.memory.id);
  const recordSet: RecordSet<Waiting> = {
    kind: "lessons",
    attempts,
    repo,
    branch: repo.address.defaultBranch,
    async fill(pending) {
      const whole = await mendArchives(pending, ["LESSONS"]);
      const { updates, seq, carried } = whole ? due : await lessonUpdates(context, workspace, undefined);
      await updateRecordFile(pending, "LESSONS", { updates, language: languageOf(workspace), replayed: !whole });
      Object.assign(pending.next, { seq, carried });
      return messageOf("Record lessons", seq, workspace);
    },
  };
  const cursor = await cursorOf(context, recordSet);
  const due = await lessonUpdates(context, workspace, cursor);
  if (due.updates.length > 0) return commitRecordSet(context, recordSet);
  if (!cursor) return;
  await context.store.notes.set(context.workspace, workspaceNotes.recordSet("lessons", "cursor"), {
    ...cursor,
    seq: due.seq,
    carried: due.carried,
  });
}

/** Makes the next commit start from what the repository holds, as it must once the database has been restored. */
export async function forgetRecords(store: Store, workspace: number): Promise<void> {
  await store.notes.set(workspace, workspaceNotes.recordSet("records", "cursor"), undefined);
}
