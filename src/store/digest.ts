import type { Activity } from "../protocol/digest.ts";
import type { EventOf } from "../protocol/model/events.ts";
import type { Spending } from "../protocol/model/runner-events.ts";
import type { Failure, Instant } from "../protocol/model/values.ts";
import type { WorkspaceState } from "./documents.ts";
import type { Store } from "./store.ts";

const digestTypes = ["Merged", "FailureRecorded", "RunReported"] as const;
type DigestEvent = EventOf<(typeof digestTypes)[number]>;

async function activityOf(state: WorkspaceState, events: DigestEvent[]): Promise<Activity> {
  const merged: Activity["merged"] = [];
  const failures: Failure[] = [];
  const spent = new Map<string, Spending>();
  for (const event of events.sort((a, b) => a.at - b.at)) {
    if (event.type === "FailureRecorded") {
      failures.push(event.failure);
    } else if (event.type === "Merged") {
      merged.push({ task: event.task, title: (await state.get("task", event.task))?.title ?? "", at: event.at });
    } else {
      const { agent } = event.by;
      const sum = spent.get(agent) ?? { agent, runs: 0, seconds: 0, tokens: 0, usd: 0 };
      sum.runs += 1;
      sum.seconds += event.run.seconds;
      sum.tokens += event.run.tokens ?? 0;
      sum.usd += event.run.usd ?? 0;
      spent.set(agent, sum);
    }
  }
  return { merged, failures, spent: [...spent.values()] };
}

/** The ledger has no index by time, so this starts from the tasks and failures that have changed since. */
export async function readActivitySince(
  { db, ledger }: Store,
  state: WorkspaceState,
  since: Instant,
): Promise<Activity> {
  const changed = db.selectFrom("documents").where("workspace", "=", state.workspace).where("updated_at", ">=", since);
  const tasks = (await changed.select("key").where("kind", "=", "task").execute()).map(({ key }) => Number(key));
  const failures = (await changed.select("body").where("kind", "=", "failure").execute()).map(
    ({ body }): DigestEvent => {
      const failure: Failure = JSON.parse(body);
      return { type: "FailureRecorded", at: failure.at, failure };
    },
  );
  const events = [...(await ledger.ofTasks(state.workspace, tasks, ["Merged", "RunReported"])), ...failures];
  return activityOf(
    state,
    events.filter(({ at }) => at >= since),
  );
}

/** By position in the ledger, so that an act that was caught up late still falls into exactly one daily digest. */
export async function readActivityBetween(
  { db }: Store,
  state: WorkspaceState,
  afterSeq: number,
  lastSeq: number,
): Promise<Activity> {
  const entries = db.selectFrom("ledger").select("body").where("workspace", "=", state.workspace);
  const span = entries.where("seq", ">", afterSeq).where("seq", "<=", lastSeq);
  const rows = await span.where("type", "in", digestTypes).orderBy("seq").execute();
  return activityOf(
    state,
    rows.map(({ body }) => JSON.parse(body).event),
  );
}
