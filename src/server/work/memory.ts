import type { Job } from "../../api/work.ts";
import { topicsOf } from "../../protocol/bifrost/topics.ts";
import { sameName } from "../../protocol/identity/roster.ts";
import { anchorOf } from "../../protocol/model/paths.ts";
import type { Task } from "../../protocol/model/task.ts";
import { failureWords } from "../../render/failures.ts";
import { textFormatter } from "../../render/formatter.ts";
import type { Caller } from "../api/caller.ts";

const eventsSearched = 200;
const lessonsGiven = 12;

/** The words of a task, and the folders that it writes to. */
function traitsOf({ title, stages, scope }: Task): Set<string> {
  const texts = [title, ...Object.values(stages).map(({ dispatch }) => dispatch?.task ?? "")];
  const folders = scope.slice(0, 50).map((pattern) => anchorOf(pattern).replace(/[^/]*\.[^/]*\/$/, ""));
  return new Set([...texts.flatMap((text) => topicsOf("", text)), ...folders.filter(Boolean)]);
}

/** Lessons and faults of content from this task, and from the recent tasks that are most like it. */
export async function lessonsFor({ store, state, workspace, agent }: Caller, task: Task): Promise<Job["lessons"]> {
  const types = ["LessonNoted", "FailureRecorded"] as const;
  const recent = await store.ledger.latestTasks(state.workspace, [...types], eventsSearched);
  const traits = traitsOf(task);
  const likeness = new Map([[task.number, Number.MAX_SAFE_INTEGER]]);
  for (const number of recent.filter((each) => each !== task.number)) {
    const other = await state.get("task", number);
    const shared = other ? [...traitsOf(other)].filter((trait) => traits.has(trait)).length : 0;
    if (shared > 0) likeness.set(number, shared);
  }
  const events = await store.ledger.ofTasks(state.workspace, [...likeness.keys()], [...types]);
  const found = events.flatMap((event): (Job["lessons"][number] & { at: number; own: boolean })[] => {
    const { at } = event;
    if (event.type === "LessonNoted") return [{ kind: "lesson", task: event.task, text: event.text, at, own: true }];
    const { failure } = event;
    if (failure.kind !== "content" || failure.task === undefined) return [];
    const text = failureWords(failure, textFormatter(workspace)).reason;
    return [{ kind: "failure", task: failure.task, text, at, own: sameName(failure.agent, agent.id) }];
  });
  const weight = ({ task: number, own }: (typeof found)[number]): number => (likeness.get(number) ?? 0) + Number(own);
  const best = found.sort((a, b) => weight(b) - weight(a) || b.at - a.at);
  const distinct = best.filter(({ text }, index) => best.findIndex((each) => each.text === text) === index);
  return distinct.slice(0, lessonsGiven).map(({ kind, task: number, text }) => ({ kind, task: number, text }));
}

/** How often a rejection or a red check has sent the present stage back since its dispatch. */
export async function reworksOf({ store, state }: Caller, task: Task): Promise<number> {
  const events = await store.ledger.ofTasks(state.workspace, [task.number], ["Dispatched", "Rejected", "ChecksFailed"]);
  const own = events.filter((event) => (event.type === "Rejected" ? event.to : event.stage) === task.current);
  return own.length - 1 - own.findLastIndex(({ type }) => type === "Dispatched");
}
