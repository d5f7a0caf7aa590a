import { chain } from "../ledger/chain.ts";
import type { Draft } from "../protocol/draft.ts";
import { pullOfTask, taskOfThread } from "../protocol/lookups.ts";
import { isOver } from "../protocol/task.ts";
import { callSlot } from "../store/clocks.ts";
import type { InboxItem } from "../store/inbox.ts";
import type { Restored } from "../store/store.ts";
import { distrustRestored } from "./after-restore.ts";
import { noticesOf } from "./answers.ts";
import { cardDelay } from "./card-delay.ts";
import { checkViews } from "./check-views.ts";
import type { Decision } from "./decision.ts";
import type { Written } from "./lag.ts";
import type { Round } from "./round.ts";

const lessonEvents = ["StageCompleted", "LessonNoted", "SessionEnded", "FailureRecorded", "RepositoriesLinked"];

/** What GitHub shows of the things that a draft changed. */
async function viewsOf(draft: Draft): Promise<Decision["views"]> {
  const views: Decision["views"] = [];
  const show = (key: string, urgency: Decision["views"][number]["urgency"]): unknown => views.push({ key, urgency });
  const workspace = await draft.get("workspace", "");
  const reworded = draft.events.some(({ type }) => type.startsWith("Roster"));
  for (const task of [...draft.changed("task"), ...(reworded ? await draft.find("task", { equal: ["open"] }) : [])]) {
    if (task.repo === undefined) continue;
    // The card is the first thing on a new task's thread.
    const isNew = (await draft.stored.get("task", task.number))?.repo === undefined;
    // A task's last state does not lag, or a long rush would pile up the cards and labels of finished tasks.
    show(`card:${task.number}`, isNew || isOver(task) ? "call" : "lagging");
    show(`labels:${task.number}`, isOver(task) ? "call" : "lagging");
    const pull = await pullOfTask(draft, task);
    if (pull?.state === "open") show(`check:${pull.repo}:${pull.head}`, "check");
  }
  // A roster alone is no reason to write to somebody's repository, nor is a refusal that only pinned a login.
  const isWork = draft.events.some(({ type }) => !/^(Roster|Repositories|LoginPinned)/.test(type));
  if (workspace?.roster && !workspace.removed && isWork) show("records", "lagging");
  if (workspace?.memory && draft.events.some(({ type }) => lessonEvents.includes(type))) show("lessons", "lagging");
  return views;
}

/** A pass waits for the news of its threads, so it is looked at again as each piece is done with. */
async function passBehind(draft: Draft, item: InboxItem | undefined): Promise<Decision["views"]> {
  if (item?.thread === undefined) return [];
  const task = await taskOfThread(draft, { repo: item.repo, number: Number(item.thread.split("#")[1]) });
  const pull = (await draft.get("pull", item.thread)) ?? (task && (await pullOfTask(draft, task)));
  const passes = pull?.state === "open" && pull.verdict?.conclusion === "success";
  return passes ? [{ key: `check:${pull.repo}:${pull.head}`, urgency: "check" }] : [];
}

/** Appends a decision's events and stores its state, its act's outcome and the intent to publish, all or nothing. */
export async function commit(round: Round, decision: Decision, item?: InboxItem): Promise<void> {
  const { workspace, runtime } = round;
  const { draft, cause } = decision;
  const doubted = await distrustRestored(round, draft);
  const now = runtime.now();
  const entries = chain(decision.head, cause, draft.events);
  const id = item?.key ?? `${cause}:${entries.at(-1)?.hash ?? item?.id}`;
  const intents = [...decision.intents, ...(await noticesOf(decision, id))];
  const views: Decision["views"] = [
    ...decision.views,
    ...(await viewsOf(draft)),
    ...(await checkViews(draft, runtime.store.views, workspace)),
    ...doubted.map((key) => ({ key, urgency: "check" as const })),
    ...(await passBehind(draft, item)),
  ];
  const restored = intents.length > 0 ? await runtime.store.notes.get<Restored>(workspace, "restored") : undefined;
  const hasRecords = entries.length > 0 && (await runtime.store.views.exists(workspace, "records"));
  if (
    hasRecords &&
    draft.events.some(({ type }) => /^(Roster|Repositories)/.test(type)) &&
    !(await draft.workspace()).removed
  ) {
    views.push({ key: "records", urgency: "lagging" });
  }
  const delays = new Map<string, number>();
  for (const { number } of runtime.github.budget.pacing ? draft.changed("task") : []) {
    delays.set(`card:${number}`, await cardDelay(draft, number));
  }
  const writes: Written[] = intents.map(({ key }) => ({ key }));
  await runtime.store.transaction(async (store) => {
    if (item) await store.inbox.finish(item, decision.outcome);
    await store.ledger.append(workspace, entries);
    for (const event of draft.events) {
      if (event.type === "RosterChanged") await store.tokens.revokeDeparted(workspace, event.roster, now);
    }
    for (const entry of draft.changes()) await store.state(workspace).save(entry, now);
    for (const [key, at] of draft.timers) await store.clocks.setTimer(workspace, key, at);
    for (const presence of decision.presence) await store.clocks.sawLife(workspace, presence, draft.at);
    for (const task of draft.turns.keys()) await store.outbox.clearSlot(workspace, callSlot(task));
    const unsure = restored !== undefined && draft.at <= restored.at;
    for (const intent of intents) await store.outbox.add(workspace, { unsure, ...intent }, now);
    for (const { key, urgency, afresh } of views) {
      if (afresh) await store.views.forget(workspace, key);
      const version = await store.views.markDirty(workspace, key, urgency, now + (delays.get(key) ?? 0));
      writes.push({ key, version });
    }
    for (const key of doubted) await store.views.doubt({ workspace, key }, now);
  });
  if (item) runtime.lag.decided(workspace, item.receivedAt, runtime.now(), writes);
  if (entries.length > 0) {
    const events = draft.events.map(({ type }) => type);
    runtime.log.info({ workspace, cause, delivery: item?.delivery, events }, "Decided");
  }
  if (entries.length > 0 || decision.outcome !== undefined) runtime.announce(workspace);
  if (intents.length + views.length > 0) runtime.wake("publish", workspace);
  if (views.some(({ key }) => key === "records" || key === "lessons")) runtime.wake("records", workspace);
}
