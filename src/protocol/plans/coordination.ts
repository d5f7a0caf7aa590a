import { controllerOf } from "../identity/roster.ts";
import { authorise, isRefusal } from "../identity/speaker.ts";
import type { Changeset } from "../model/changeset.ts";
import { isOver } from "../model/task.ts";
import type { Actor } from "../model/values.ts";
import { checkPlan } from "./check.ts";
import { changesSince, isRecord } from "./coordination-changes.ts";
import { coordinationTitle, type Origin, type StandingDispatch } from "./coordination-file.ts";
import type { NotedDispatch } from "./events.ts";
import { dispatchOn } from "./open-task.ts";
import type { PlanProblem, WrittenTask } from "./plan.ts";

export interface CoordinationOutcome {
  /** The titles of the tasks that were ordered, or given a later stage. */
  starts: string[];
  problems: PlanProblem[];
  /** Dispatches that were edited after they were carried out, each with its task's issue. */
  edits: { id: string; line: number; issue: number }[];
}

function noteOf(
  { id, traits, wording }: StandingDispatch,
  fate: NotedDispatch["fate"],
  planned?: string,
): NotedDispatch {
  return { id, traits, wording, fate, ...(planned && { planned }) };
}

/** What stands in the file when the roster's key is first read is never dispatched. */
export async function noteEarlierDispatches(
  changeset: Changeset,
  commit: string,
  standing: StandingDispatch[],
): Promise<void> {
  const file = await changeset.get("coordination", "");
  const { fresh, refused, edited, returned, removed } = changesSince(file, standing);
  const earlier = [...fresh, ...refused, ...edited.map(({ dispatch }) => dispatch)];
  const noted = [...returned, ...earlier.map((dispatch) => noteOf(dispatch, "earlier"))];
  await changeset.emit({ type: "CoordinationRead", commit, noted, removed: removed.map(({ id }) => id) });
}

/** The controller, if every push was its own. A shared login counts as it does for a comment. */
async function controllerBehind(
  changeset: Changeset,
  dispatch: StandingDispatch,
  origin: Origin,
): Promise<Actor | PlanProblem> {
  const { line, heading, written } = dispatch;
  const thread = { repo: (await changeset.workspace()).hub.id, number: 0 };
  const hints = {
    command: "dispatch" as const,
    as: written?.request.as,
    likely: [controllerOf(await changeset.roster()).id],
  };
  const { speaker } = changeset;
  let found: Actor | PlanProblem = { code: "not-the-controllers", line, heading };
  for (const account of typeof origin === "string" ? [] : origin.pushers) {
    const by = await authorise(
      changeset,
      { from: { account }, thread, isPull: false, title: heading, late: false },
      hints,
    );
    changeset.speaker = speaker;
    if (isRefusal(by)) {
      const isAnother = ["not-allowed", "not-on-roster", "not-your-agent"].includes(by.code);
      return isAnother
        ? { code: "not-the-controllers", login: account.login, line, heading }
        : { code: "refused", refusal: by, requests: written ? [written.request] : [], line, heading };
    }
    found = by;
  }
  return found;
}

/** The open task that a dispatch would be the next stage of. */
async function taskFollowed(changeset: Changeset, { follows, written }: StandingDispatch) {
  const id = (await changeset.get("coordination", ""))?.dispatches.find((each) => each.id === follows)?.planned;
  const planned = id === undefined ? undefined : await changeset.get("planned", id);
  const task = planned?.issue === undefined ? undefined : await changeset.get("task", planned.issue);
  // Work on the files of a task that is over, or that has had all its stages ordered, is a new task.
  const isFull = task && (isOver(task) || task.flow !== undefined);
  return planned && task && (written?.request.stage || !isFull) ? { ...planned, issue: task.number } : undefined;
}

/** Carries out the controller's dispatches as one plan, all or nothing. Gives the planned task of each. */
async function order(changeset: Changeset, by: Actor, dispatches: StandingDispatch[], outcome: CoordinationOutcome) {
  const undo = changeset.savepoint();
  const [tasks, plannedOf] = [new Map<string, WrittenTask>(), new Map<string, string>()];
  const [problems, starts] = [dispatches.flatMap((each) => each.problems), new Set<string>()];
  for (const dispatch of dispatches) {
    const { id, line, heading, body, wording, follows, written } = dispatch;
    const followed = await taskFollowed(changeset, dispatch);
    const first = tasks.get(follows ?? "") ?? { id, heading, line, body, dispatches: [], digest: wording };
    plannedOf.set(id, followed?.id ?? first.id);
    starts.add(followed?.heading ?? first.heading);
    if (!followed) tasks.set(first.id, { ...first, dispatches: [...first.dispatches, ...(written ? [written] : [])] });
    const refusal = followed && written && (await dispatchOn(changeset, { ...followed, by }, [written.request]));
    if (refusal) problems.push({ code: "refused", refusal, requests: [written.request], line, heading });
  }
  const checked = await checkPlan(changeset, by, { title: coordinationTitle, tasks: [...tasks.values()], problems });
  if ("problems" in checked) {
    undo();
    outcome.problems.push(...checked.problems);
    return undefined;
  }
  for (const each of checked.orders) await changeset.emit({ type: "TaskPlanned", by, order: each });
  outcome.starts.push(...starts);
  return plannedOf;
}

/**
 * Acts on the dispatches that stand in COORDINATION.md at `commit`. Each counts once, and only if it is the
 * controller's. `originsOf` is asked only about those that are new.
 */
export async function takeCoordination(
  changeset: Changeset,
  commit: string,
  standing: StandingDispatch[],
  originsOf: (fresh: StandingDispatch[]) => Promise<Map<string, Origin>>,
): Promise<CoordinationOutcome> {
  const file = await changeset.get("coordination", "");
  const { fresh, refused, edited, returned, removed } = changesSince(file, standing);
  const outcome: CoordinationOutcome = { starts: [], problems: [], edits: [] };
  const noted = new Map(returned.map((each) => [each.id, each]));
  const note = (dispatch: StandingDispatch, fate: NotedDispatch["fate"], planned?: string, by?: Actor): unknown =>
    noted.set(dispatch.id, { ...noteOf(dispatch, fate, planned), ...(by && { by }) });
  for (const { dispatch, was } of edited) {
    const { id, line, heading } = dispatch;
    note(dispatch, was.fate, was.planned);
    const issue = was.planned === undefined ? undefined : (await changeset.get("planned", was.planned))?.issue;
    if (issue !== undefined) outcome.edits.push({ id, line, issue });
    if (was.fate === "foreign") outcome.problems.push({ code: "not-the-controllers", line, heading });
  }
  const unrecorded: StandingDispatch[] = [];
  for (const dispatch of fresh) {
    if (await isRecord(changeset, dispatch)) note(dispatch, "earlier");
    else unrecorded.push(dispatch);
  }
  const origins = unrecorded.length > 0 ? await originsOf(unrecorded) : new Map<string, Origin>();
  const own = new Map<StandingDispatch, Actor>();
  for (const dispatch of unrecorded) {
    const origin = origins.get(dispatch.id) ?? "unknown";
    const wasRecord = origin === "markers" && dispatch.written?.request.stage !== undefined;
    const by = wasRecord ? undefined : await controllerBehind(changeset, dispatch, origin);
    if (!by) note(dispatch, "earlier");
    else if (!("code" in by)) own.set(dispatch, by);
    else {
      outcome.problems.push(by);
      // One that only lacks its `as` is new again once that is added.
      note(dispatch, by.code === "refused" ? "refused" : "foreign");
    }
  }
  // Those that were refused with another get a new try when that one is mended or removed.
  const isGone = ({ id, fate }: NotedDispatch): boolean =>
    fate === "refused" && (noted.has(id) || removed.some((each) => each.id === id));
  const isRetry = own.size > 0 || file?.dispatches.some(isGone);
  const controller = controllerOf(await changeset.roster()).id;
  for (const dispatch of isRetry ? refused : []) {
    const by = file?.dispatches.find(({ id }) => id === dispatch.id)?.by;
    if (by?.agent === controller) own.set(dispatch, by);
  }
  const dispatches = [...own.keys()].sort((one, other) => one.line - other.line);
  const [by] = own.values();
  const plannedOf = by && (await order(changeset, by, dispatches, outcome));
  for (const [dispatch, by] of own) {
    if (plannedOf) note(dispatch, "ordered", plannedOf.get(dispatch.id));
    else note(dispatch, "refused", undefined, by);
  }
  if (noted.size + removed.length > 0)
    await changeset.emit({
      type: "CoordinationRead",
      commit,
      noted: [...noted.values()],
      removed: removed.map(({ id }) => id),
    });
  return { ...outcome, problems: outcome.problems.sort((one, other) => one.line - other.line) };
}
