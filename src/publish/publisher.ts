import { Blocked, hasStatus, Postponed } from "../github/client/errors.ts";
import { BudgetSpent } from "../github/write/budget.ts";
import { type ProjectionLane, parseProjectionKey, type Subject } from "../store/keys.ts";
import type { OutboxItem, Write } from "../store/outbox.ts";
import type { Projection } from "../store/projections.ts";
import type { Store } from "../store/store.ts";
import type { PublishContext } from "./context.ts";
import { deliver } from "./outbox/deliver.ts";
import { PausingClient } from "./pauses.ts";
import { publishCard, type ShownCard } from "./projections/cards.ts";
import { publishCheck, type ShownCheck } from "./projections/checks.ts";
import { publishLabels } from "./projections/labels.ts";
import { publishPlans } from "./projections/plans.ts";
import { publishLessons, publishRecords } from "./records/index.ts";
import { retryOfWrite } from "./retry.ts";

export interface Publisher extends Pick<PublishContext, "store" | "github" | "log" | "now" | "wake"> {
  /** Unlike `store`, it still takes writes once the lane's lock is lost. */
  unfenced: Store;
  lag: { written(workspace: number, work: Projection | OutboxItem, what: string, now: number): void };
}

const cardSpacingMs = 3000;
// GitHub advises at most six pushes a minute to a repository.
const recordsSpacingMs = { least: 10_000, most: 300_000 };

function kindOf(work: Projection | OutboxItem): Write["kind"] | Subject["kind"] {
  return "write" in work ? work.write.kind : parseProjectionKey(work.key).kind;
}

function show(context: PublishContext, projection: Projection): Promise<unknown> {
  const subject = parseProjectionKey(projection.key);
  if (subject.kind === "check") return publishCheck(context, projection as Projection<ShownCheck>, subject);
  if (subject.kind === "card") return publishCard(context, projection as Projection<ShownCard>, subject.task);
  if (subject.kind === "labels") return publishLabels(context, projection as Projection<string[]>, subject.task);
  if (subject.kind === "plans") return publishPlans(context);
  return (subject.kind === "records" ? publishRecords : publishLessons)(context, projection.attempts);
}

/** How long a projection rests after a write, so that the changes that follow closely share one. */
async function spacingOf({ github, store, workspace }: PublishContext, projection: Projection): Promise<number> {
  const kind = kindOf(projection);
  if (!github.budget.pacing || kind === "check" || kind === "labels" || kind === "plans") return 0;
  if (kind === "card") return cardSpacingMs;
  const pressure = await github.budget.pressure((await store.repos.get(workspace))?.installation ?? 0);
  return recordsSpacingMs.least + Math.round((recordsSpacingMs.most - recordsSpacingMs.least) * pressure ** 2);
}

async function attempt(context: PublishContext & Publisher, work: Projection | OutboxItem): Promise<void> {
  const { store, log, lag, now, workspace } = context;
  try {
    if ("write" in work) {
      await deliver(context, work);
      return lag.written(workspace, work, "message", now());
    }
    const shown = await show(context, work);
    const wrote = shown === undefined || shown !== work.shown;
    if (wrote) lag.written(workspace, work, kindOf(work), now());
    await store.projections.finish(work, shown, wrote ? now() + (await spacingOf(context, work)) : 0);
  } catch (error) {
    const withdraws = !("write" in work) && work.urgency === "withdrawal";
    const { until, reason, failed, attempts } = retryOfWrite(error, work, now(), withdraws);
    const before = { attempts: attempts - Number(failed) };
    const message = until === undefined ? "Parked a write" : "Will try a write again";
    const isRoutine = error instanceof Postponed || hasStatus(error, 404, 422);
    if (failed)
      log[until === undefined ? "error" : isRoutine ? "info" : "warn"]({ workspace, write: work.key, reason }, message);
    // Now and not only once it is posted, or the deadline could pass between two tries.
    if ("write" in work) await store.clocks.restartIfLate(workspace, work.write, until ?? now());
    const gaveWay = error instanceof BudgetSpent && error.priority === "lagging";
    if (gaveWay && !("write" in work) && work.urgency !== "lagging") await store.projections.demote(work);
    await ("write" in work
      ? store.outbox.postpone({ ...work, ...before }, until, reason, failed)
      : store.projections.postpone({ ...work, ...before }, until, reason, failed));
  }
}

/** A task's first card goes before its own call, but not before those of older tasks. */
function goesBefore(message: OutboxItem, { key, urgency }: Projection): boolean {
  const subject = parseProjectionKey(key);
  return urgency === "lagging" || ("task" in subject && message.task !== undefined && message.task < subject.task);
}

/** Writes all that is due in one lane of a workspace, the most urgent first. The caller holds that lane's lock. */
export async function publish(
  publisher: Publisher,
  workspace: number,
  lane: ProjectionLane,
  fence: () => void | Promise<void>,
  stopped: AbortSignal,
): Promise<void> {
  const { store, github, now } = publisher;
  const clientFor = async (work: Projection | OutboxItem, id: number): ReturnType<PublishContext["repo"]> => {
    const record = await store.repos.get(id);
    if (!record) throw new Blocked(`The App is not installed on the repository with id ${id}.`);
    const sort = kindOf(work);
    if (sort === "check") return github.repo(record, fence);
    return new PausingClient(publisher, record, fence, lane === "records" ? "records" : "comments", sort);
  };
  while (!stopped.aborted) {
    const projection = await store.projections.next(workspace, lane, now());
    const mayYield = lane === "publish" && (!projection || ["call", "lagging"].includes(projection.urgency));
    const message = mayYield ? await store.outbox.next(workspace, now()) : undefined;
    const work = message && (!projection || goesBefore(message, projection)) ? message : projection;
    if (!work) return;
    const repo: PublishContext["repo"] = (id) => clientFor(work, id);
    try {
      await attempt({ ...publisher, workspace, state: store.state(workspace), repo }, work);
    } catch (error) {
      // Another replica may have taken over and written a later verdict, which this one's write may have covered.
      if (kindOf(work) === "check") await publisher.unfenced.projections.doubt({ workspace, key: work.key }, now());
      throw error;
    }
  }
}
