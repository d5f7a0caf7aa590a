import { chain } from "../../ledger/chain.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import { openTasks, pullOfTask, taskOfThread } from "../../protocol/model/lookups.ts";
import { isOver } from "../../protocol/model/task.ts";
import { hasUnopened } from "../../protocol/plans/lookups.ts";
import type { InboxItem } from "../../store/inbox.ts";
import { laneOf, projectionKeys, slots, workspaceNotes } from "../../store/keys.ts";
import type { Urgency } from "../../store/projections.ts";
import { distrustRestored } from "../decide/after-restore.ts";
import type { Batch } from "../decide/batch.ts";
import type { Decision, StaleProjection } from "../decide/decision.ts";
import { closingsOf } from "../merge/close-issues.ts";
import type { QueuedWrite } from "../schedule/latency.ts";
import { changedChecks, passes } from "./changed-checks.ts";
import { delaysOf } from "./delays.ts";
import { noticesOf } from "./replies.ts";

const lessonEvents = ["StageCompleted", "LessonNoted", "SessionEnded", "FailureRecorded", "RepositoriesLinked"];

/** What GitHub shows of the things that a changeset changed. */
async function projectionsOf(changeset: Changeset): Promise<StaleProjection[]> {
  const projections: StaleProjection[] = [];
  const show = (key: string, urgency: Urgency): unknown => projections.push({ key, urgency });
  const workspace = await changeset.get("workspace", "");
  const reworded = changeset.events.some(({ type }) => type.startsWith("Roster"));
  for (const task of [...changeset.changed("task"), ...(reworded ? await openTasks(changeset) : [])]) {
    if (task.repo === undefined) continue;
    // The card is the first thing on a new task's thread.
    const isNew = (await changeset.stored.get("task", task.number))?.repo === undefined;
    // A task's last state does not lag, or a long rush would leave the cards of finished tasks wrong.
    show(projectionKeys.card(task.number), isNew || isOver(task) ? "call" : "lagging");
    show(projectionKeys.labels(task.number), "lagging");
    const pull = await pullOfTask(changeset, task);
    if (pull?.state === "open") show(projectionKeys.check(pull.repo, pull.head), "check");
  }
  const movesPlans = reworded || changeset.changed("planned").length > 0;
  if (movesPlans && (await hasUnopened(changeset))) show(projectionKeys.plans, "lagging");
  // A roster alone is no reason to write to somebody's repository, nor is a refusal that only pinned a login.
  const isWork = changeset.events.some(({ type }) => !/^(Roster|Repositories|LoginPinned|CoordinationRead)/.test(type));
  if (workspace?.roster && !workspace.removed && isWork) show(projectionKeys.records, "lagging");
  if (workspace?.memory && changeset.events.some(({ type }) => lessonEvents.includes(type)))
    show(projectionKeys.lessons, "lagging");
  return projections;
}

/** A pass waits for the inbox items of its threads, so it is looked at again as each is done with. */
async function passBehind(changeset: Changeset, item: InboxItem | undefined): Promise<StaleProjection[]> {
  if (item?.thread === undefined) return [];
  const task = await taskOfThread(changeset, { repo: item.repo, number: Number(item.thread.split("#")[1]) });
  const pull = (await changeset.get("pull", item.thread)) ?? (task && (await pullOfTask(changeset, task)));
  return pull && passes(pull) ? [{ key: projectionKeys.check(pull.repo, pull.head), urgency: "check" }] : [];
}

/** Appends a decision's events and stores its state, its act's outcome and the intent to publish, all or nothing. */
export async function persist(batch: Batch, decision: Decision, item?: InboxItem): Promise<void> {
  const { workspace, runtime } = batch;
  const { changeset, cause } = decision;
  const doubted = await distrustRestored(batch, changeset);
  const now = runtime.now();
  const entries = chain(decision.head, cause, changeset.events);
  const id = item?.key ?? `${cause}:${entries.at(-1)?.hash ?? item?.id}`;
  const intents = [...decision.intents, ...(await noticesOf(decision, id)), ...(await closingsOf(changeset))];
  const projections: StaleProjection[] = [
    ...decision.projections,
    ...(await projectionsOf(changeset)),
    ...(await changedChecks(changeset, runtime.store.projections, workspace)),
    ...doubted.map((key) => ({ key, urgency: "check" as const })),
    ...(await passBehind(changeset, item)),
  ];
  const restored = intents.length > 0 ? await runtime.store.notes.get(workspace, workspaceNotes.restored) : undefined;
  const hasRecords = entries.length > 0 && (await runtime.store.projections.exists(workspace, projectionKeys.records));
  if (
    hasRecords &&
    changeset.events.some(({ type }) => /^(Roster|Repositories)/.test(type)) &&
    !(await changeset.workspace()).removed
  ) {
    projections.push({ key: projectionKeys.records, urgency: "lagging" });
  }
  const delays = runtime.github.budget.pacing ? await delaysOf(changeset, projections, item, now) : undefined;
  const writes: QueuedWrite[] = intents.map(({ key }) => ({ key }));
  await runtime.store.transaction(async (store) => {
    if (item) await store.inbox.finish(item, decision.outcome);
    await store.ledger.append(workspace, entries);
    for (const event of changeset.events) {
      if (event.type !== "RosterChanged") continue;
      await store.tokens.revokeDeparted(workspace, event.roster, now);
      await store.signIns.revokeDeparted(workspace, event.roster);
    }
    for (const entry of changeset.changes()) await store.state(workspace).save(entry, now);
    for (const [key, at] of changeset.timers) await store.clocks.setTimer(workspace, key, at);
    for (const presence of decision.presence) await store.clocks.sawLife(workspace, presence, changeset.at);
    for (const task of changeset.turns.keys()) await store.outbox.clearSlot(workspace, slots.call(task));
    // A task that began through the API is answered on its thread as quickly as any other.
    if (runtime.pollMs && changeset.events.some(({ type }) => type === "Dispatched"))
      await store.repos.sweepBy({ workspace }, now + runtime.pollMs);
    const unsure = restored !== undefined && changeset.at <= restored.at;
    for (const intent of intents) {
      await store.outbox.add(workspace, { unsure, ...intent }, now);
      await store.clocks.restartIfLate(workspace, intent.write, now);
    }
    for (const { key, urgency, afresh } of projections) {
      if (afresh) await store.projections.forget(workspace, key);
      const version = await store.projections.markDirty(workspace, key, urgency, now + (delays?.get(key) ?? 0));
      writes.push({ key, version });
    }
    for (const key of doubted) await store.projections.doubt({ workspace, key }, now);
  });
  if (item) runtime.lag.decided(workspace, item.receivedAt, runtime.now(), writes);
  if (entries.length > 0) {
    const events = changeset.events.map(({ type }) => type);
    runtime.log.info({ workspace, cause, delivery: item?.delivery, events }, "Decided");
  }
  if (entries.length > 0 || decision.outcome !== undefined) runtime.announce(workspace);
  if (intents.length + projections.length > 0) runtime.wake("publish", workspace);
  if (projections.some(({ key }) => laneOf(key) === "records")) runtime.wake("records", workspace);
}
