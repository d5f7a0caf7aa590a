import type { EventOf, TaskEvent } from "./events.ts";
import { literalPattern } from "./paths.ts";
import { firstStage, isFinal, type StageName, stageAfter, stageNames, stagesFrom, stageTable } from "./stages.ts";
import type { Attempt, Objection, Stage, Task } from "./task.ts";

const emptyStage: Stage = { waits: [], sources: [] };

function union<Item>(items: Item[], more: Item[]): Item[] {
  return [...new Set([...items, ...more])];
}

function withStage(task: Task, stage: StageName, change: Partial<Stage>): Task {
  const before = task.stages[stage];
  const after = { ...before, ...change };
  if (before.owner !== undefined && before.owner !== after.owner) {
    after.formerOwners = union(before.formerOwners ?? [], [before.owner]);
  }
  return { ...task, stages: { ...task.stages, [stage]: after } };
}

function withAttempt(task: Task, stage: StageName, change: Partial<Attempt>): Task {
  const { attempt } = task.stages[stage];
  if (!attempt) throw new Error(`Task ${task.number} has no attempt at ${stage}.`);
  return withStage(task, stage, { attempt: { ...attempt, ...change } });
}

function withObjection(task: Task, agent: string, change: Partial<Objection>): Task {
  const objections = task.objections?.map((each) => (each.by.agent === agent ? { ...each, ...change } : each));
  return { ...task, objections };
}

function reopened(task: Task, from: StageName): Task {
  const voided = stagesFrom(from).reduce(
    (each, stage) => withStage(each, stage, { attempt: undefined, ...(isFinal(stage) && { waits: [] }) }),
    task,
  );
  return { ...voided, phase: "open", current: from, characters: undefined };
}

function opened({ task, title, at }: EventOf<"TaskOpened">): Task {
  return {
    number: task,
    title,
    phase: "pending",
    openedAt: at,
    current: firstStage,
    stages: Object.fromEntries(stageNames.map((name) => [name, emptyStage])) as Task["stages"],
    attempts: 0,
    formerPulls: [],
    stalls: [],
    scope: [],
    unbounded: [],
    agents: [],
    writers: [],
    ceded: [],
    lessons: [],
  };
}

function dispatched(task: Task, { stage, dispatch, repo, at }: EventOf<"Dispatched">): Task {
  const afresh = { ...emptyStage, owner: undefined, attempt: undefined, latestAttempt: undefined, missing: undefined };
  return {
    ...withStage(task, stage, { ...afresh, dispatch, dispatchedAt: at }),
    phase: "open",
    repo,
    scope: repo === task.repo ? task.scope : [],
    unbounded: task.unbounded.filter((each) => repo === task.repo && (each !== stage || dispatch.anyPath)),
    agents: union(task.agents, [dispatch.owner, dispatch.signer]),
    // What the old dispatch gave up is no concern of the new one, which may even take it back.
    ceded: task.ceded
      .map((ceded) => ({ ...ceded, stages: ceded.stages.filter((each) => each !== stage) }))
      .filter(({ stages }) => stages.length > 0),
  };
}

function started(task: Task, { stage, owner, reason, sources, head, at }: EventOf<"AttemptStarted">): Task {
  const { dispatch, attempt: previous } = task.stages[stage];
  const carried = reason === "retry" || reason === "backup" ? previous : undefined;
  const attempt: Attempt = {
    number: task.attempts + 1,
    owner,
    reason,
    since: at,
    startHead: carried ? carried.startHead : head,
    replaced: union(carried?.replaced ?? [], carried && reason === "backup" ? [carried.owner] : []),
    reminders: [],
  };
  return {
    ...withStage(task, stage, { owner, attempt, latestAttempt: attempt.number, sources, waits: [] }),
    attempts: attempt.number,
    scope: union(task.scope, dispatch?.outputs ?? []),
    unbounded: dispatch?.anyPath ? union(task.unbounded, [stage]) : task.unbounded,
    agents: union(task.agents, [owner]),
    writers: stageTable[stage].owner === "writer" ? union(task.writers, [owner]) : task.writers,
  };
}

function locked(task: Task, { stage, mark: attestation, patterns }: EventOf<"Locked">): Task {
  const changed = task.stages[stage].dispatch?.anyPath ? attestation.files.map(([path]) => literalPattern(path)) : [];
  return {
    ...withAttempt(task, stage, { lock: { ...attestation, patterns } }),
    scope: union(task.scope, changed),
    unbounded: task.unbounded.filter((each) => each !== stage),
  };
}

export function evolveTask(task: Task | undefined, event: TaskEvent): Task {
  if (event.type === "TaskOpened") return opened(event);
  if (!task) throw new Error(`${event.type} came before its task was opened.`);
  switch (event.type) {
    case "Dispatched":
      return dispatched(task, event);
    case "InputsAwaited":
      return {
        ...withStage(task, event.stage, { waits: event.waits }),
        ...(event.waits.length === 0 && { resumedAt: event.at }),
      };
    case "AttemptStarted":
      return started(task, event);
    case "HandedOver": {
      const { to, patterns, stages = [...stageNames] } = event;
      return { ...task, ceded: [...task.ceded, ...patterns.map((pattern) => ({ to, pattern, stages }))] };
    }
    case "HandedBack":
      return {
        ...task,
        ceded: task.ceded.filter(({ to, pattern }) => to !== event.from || !event.patterns.includes(pattern)),
      };
    case "Acknowledged":
      return withAttempt(task, event.stage, { acknowledgedAt: event.at, acknowledgedIn: event.comment });
    case "HandedIn":
      return withAttempt(task, event.stage, { handIn: event.mark, voided: undefined, reminders: [] });
    case "Signed": {
      // A signature that came only after reminders starts the clock once more, for the lock.
      const reminders = task.stages[event.stage].attempt?.reminders.length ? [event.at] : [];
      return withAttempt(task, event.stage, { signature: event.mark, voided: undefined, reminders });
    }
    case "SignatureVoided": {
      const voided = { why: event.why, at: event.at };
      const unlocked = event.why === "base-changed" || event.why === "restored" ? { lock: undefined } : {};
      const unsigned = withAttempt(task, event.stage, { signature: undefined, voided, reminders: [], ...unlocked });
      return { ...unsigned, phase: "open", characters: undefined };
    }
    case "Locked":
      return locked(task, event);
    case "StageCompleted": {
      const next = stageAfter(event.stage);
      const completed = { ...task, setback: task.setback?.stage === event.stage ? undefined : task.setback };
      return next ? { ...completed, current: next } : { ...completed, phase: "done", characters: event.characters };
    }
    case "Rejected": {
      const { stage, to, by, reason, at } = event;
      return { ...reopened(task, to), setback: { kind: "rejected", stage, to, by, reason, at } };
    }
    case "ForceUnlock": {
      if (!("stage" in event.what)) return task;
      const { by, reason, at } = event;
      const { stage } = event.what;
      return { ...reopened(task, stage), setback: { kind: "unlocked", stage, to: stage, by, reason, at } };
    }
    case "Objected": {
      const { comment, ...objection } = event.objection;
      const { at } = event;
      return { ...task, objections: [...(task.objections ?? []), { ...objection, at, latest: { at, comment } }] };
    }
    case "ObjectionRepeated":
      return withObjection(task, event.agent, { latest: { at: event.at, comment: event.comment } });
    case "ObjectionOverdue":
      return withObjection(task, event.agent, { overdue: true });
    case "ObjectionEnded": {
      const objections = task.objections?.filter(({ by }) => by.agent !== event.agent);
      const withdrawal = event.how === "withdrawn" ? { agent: event.by.agent, at: event.at } : task.withdrawal;
      return { ...task, objections, withdrawal, resumedAt: event.at };
    }
    case "InputsMissing":
      return withStage(task, event.stage, { missing: event.inputs });
    case "Reminded": {
      const earlier = task.stages[event.stage].attempt?.reminders ?? [];
      return withAttempt(task, event.stage, { reminders: [...earlier, event.at] });
    }
    case "PullJoined":
      return { ...task, pull: event.pull, formerPulls: task.formerPulls.filter((pull) => pull !== event.pull) };
    case "PullLeft":
      return { ...task, pull: undefined, formerPulls: union(task.formerPulls, [event.pull]) };
    case "Merged": {
      const { commit, base, released } = event;
      return { ...task, phase: "merged", stalls: [], merge: { commit, base, released } };
    }
    case "Stalled":
      return { ...task, stalls: union(task.stalls, [event.cause]) };
    case "Resumed":
      return { ...task, stalls: task.stalls.filter((cause) => cause !== event.cause), resumedAt: event.at };
    case "Cancelled":
      return { ...task, phase: "cancelled", stalls: [] };
    case "LessonNoted":
      return { ...task, lessons: [...task.lessons, { by: event.by, text: event.text, at: event.at }] };
  }
}
