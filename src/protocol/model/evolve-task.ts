import type { EventOf, TaskEvent } from "./events.ts";
import { literalPattern } from "./paths.ts";
import { evolveRunnerRecord } from "./runner-events.ts";
import { firstStage, isFinal, type StageName, stageNames, stagesFrom, stageTable } from "./stages.ts";
import { type Attempt, nextStage, type Objection, type Stage, type Task } from "./task.ts";
import type { InputPath } from "./values.ts";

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
    (each, stage) =>
      withStage(each, stage, { attempt: undefined, queued: undefined, ...(isFinal(stage) && { waits: [] }) }),
    task,
  );
  return { ...voided, phase: "open", current: from, characters: undefined, redChecks: undefined };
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
    ...withStage(task, stage, { ...afresh, queued: undefined, dispatch, dispatchedAt: at }),
    ...(stage === task.current && { redChecks: undefined }),
    ...(stage === firstStage && { inputs: undefined, stale: undefined }),
    phase: "open",
    repo,
    scope: repo === task.repo ? task.scope : [],
    unbounded: task.unbounded.filter((each) => repo === task.repo && (each !== stage || dispatch.anyPath)),
    agents: union(task.agents, dispatch.candidates ? [dispatch.signer] : [dispatch.owner, dispatch.signer]),
    // What the old dispatch gave up is no concern of the new one, which may even take it back.
    ceded: task.ceded
      .map((ceded) => ({ ...ceded, stages: ceded.stages.filter((each) => each !== stage) }))
      .filter(({ stages }) => stages.length > 0),
  };
}

function started(task: Task, { stage, owner, reason, sources, head, at }: EventOf<"AttemptStarted">): Task {
  const { dispatch, attempt: previous, queued } = task.stages[stage];
  const carried = reason === "retry" || reason === "backup" ? (previous ?? queued?.takeover) : undefined;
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
    ...withStage(task, stage, { owner, attempt, latestAttempt: attempt.number, sources, waits: [], queued: undefined }),
    attempts: attempt.number,
    scope: union(task.scope, dispatch?.outputs ?? []),
    unbounded: dispatch?.anyPath ? union(task.unbounded, [stage]) : task.unbounded,
    agents: union(task.agents, [owner]),
    writers: stageTable[stage].owner === "writer" ? union(task.writers, [owner]) : task.writers,
  };
}

function queued(task: Task, { stage, agents, takeover, at }: EventOf<"Queued">): Task {
  const { owner, attempt, queued: before } = task.stages[stage];
  const ended = takeover &&
    attempt && { owner: attempt.owner, replaced: attempt.replaced, startHead: attempt.startHead };
  const place = { at, rework: owner !== undefined, ...before, agents, ...(ended && { takeover: ended }) };
  return withStage(task, stage, { queued: place, waits: [], attempt: undefined });
}

function locked(task: Task, { stage, mark: attestation, patterns }: EventOf<"Locked">): Task {
  const changed = task.stages[stage].dispatch?.anyPath ? attestation.files.map(([path]) => literalPattern(path)) : [];
  return {
    ...withAttempt(task, stage, { lock: { ...attestation, patterns } }),
    scope: union(task.scope, changed),
    unbounded: task.unbounded.filter((each) => each !== stage),
  };
}

function inputsFound(task: Task, event: EventOf<"InputsFound">): Task {
  return stageNames.reduce((each, stage) => {
    const { missing = [], sources } = each.stages[stage];
    const found = event.sources.filter(({ path }) => missing.some(({ pattern }) => pattern === path));
    return withStage(each, stage, { sources: [...sources, ...found] });
  }, task);
}

function inputsChanged(task: Task, { changes, at }: EventOf<"InputsChanged">): Task {
  const keyOf = ({ repo, pattern }: InputPath): string => `${repo} ${pattern}`;
  const all = new Map(task.stale?.changes.map((change) => [keyOf(change), change]));
  // The diff is always from what the work was built on.
  for (const change of changes)
    all.set(keyOf(change), { ...change, from: all.get(keyOf(change))?.from ?? change.from });
  const latest = new Map(changes.map((change) => [keyOf(change), change.to]));
  const inputs = task.inputs?.map((input) => {
    const commit = latest.get(keyOf(input));
    return commit === undefined ? input : { ...input, commits: [commit] };
  });
  // A rework reads the new content.
  const renewed = stageNames.reduce((each, stage) => {
    const sources = each.stages[stage].sources.map((source) => ({
      ...source,
      commit: changes.find(({ pattern }) => pattern === source.path)?.to ?? source.commit,
    }));
    return withStage(each, stage, { sources });
  }, task);
  return { ...renewed, inputs, stale: { at, changes: [...all.values()] } };
}

export function evolveTask(task: Task | undefined, event: TaskEvent): Task {
  if (event.type === "TaskOpened") return opened(event);
  if (!task) throw new Error(`${event.type} came before its task was opened.`);
  switch (event.type) {
    case "Dispatched":
      return dispatched(task, event);
    case "TaskRenamed":
      return { ...task, title: event.title };
    case "FlowChosen":
      return { ...task, flow: event.flow };
    case "Queued":
      return queued(task, event);
    case "ChecksAwaited":
    case "ChecksPassed": {
      const checks = { commit: event.commit, at: event.at, passed: event.type === "ChecksPassed" };
      return withAttempt(task, event.stage, { checks, reminders: [] });
    }
    case "ChecksFailed":
      return { ...reopened(task, event.stage), redChecks: event.checks };
    case "InputsAwaited":
      return {
        ...withStage(task, event.stage, { waits: event.waits, queued: undefined }),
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
      return {
        ...withAttempt(task, event.stage, { handIn: event.mark, voided: undefined, reminders: [] }),
        redChecks: undefined,
      };
    case "Signed": {
      // A signature that came only after reminders starts the clock once more, for the lock.
      const reminders = task.stages[event.stage].attempt?.reminders.length ? [event.at] : [];
      return withAttempt(task, event.stage, { signature: event.mark, voided: undefined, reminders });
    }
    case "SignatureVoided": {
      const voided = { why: event.why, at: event.at };
      const unlocked = ["base-changed", "restored", "input-changed"].includes(event.why) ? { lock: undefined } : {};
      const unsigned = withAttempt(task, event.stage, { signature: undefined, voided, reminders: [], ...unlocked });
      return { ...unsigned, phase: "open", characters: undefined };
    }
    case "Locked":
      return locked(task, event);
    case "StageCompleted": {
      const next = nextStage(task, event.stage);
      const completed = {
        ...task,
        redChecks: undefined,
        setback: task.setback?.stage === event.stage ? undefined : task.setback,
      };
      return next
        ? { ...completed, current: next }
        : {
            ...completed,
            phase: "done",
            characters: event.characters,
            size: event.size,
            stale: undefined,
            mergeObstacles: undefined,
          };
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
    case "InputsFound":
      return inputsFound(task, event);
    case "InputsGiven":
      return { ...task, inputs: [...(task.inputs ?? []), ...event.inputs] };
    case "InputsChanged":
      return inputsChanged(task, event);
    case "StaleAccepted":
      return { ...task, stale: undefined };
    case "HotFixed":
      return { ...task, hotFixes: [...(task.hotFixes ?? []), event.fix] };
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
    case "MergeHeld":
      return { ...task, mergeObstacles: event.obstacles };
    case "MergeConflicted": {
      const { to, base, at } = event;
      const by = { agent: "paidan", strength: "account" } as const;
      const reason = `The pull request conflicts with ${base}. Merge that branch into it, and resolve the conflict.`;
      return {
        ...reopened(task, to),
        setback: { kind: "rejected", stage: task.current, to, by, reason, at, conflictWith: base },
      };
    }
    case "Stalled":
      return {
        ...task,
        stalls: union(task.stalls, [event.cause]),
        ...(event.reason && { gaveUpBecause: event.reason }),
      };
    case "Resumed":
      return { ...task, stalls: task.stalls.filter((cause) => cause !== event.cause), resumedAt: event.at };
    case "Cancelled":
      return { ...task, phase: "cancelled", stalls: [], cancelledAt: event.at };
    case "DeliveryBegun":
    case "Delivered":
    case "RunReported":
      return { ...task, ...evolveRunnerRecord(task, event) };
    case "LessonNoted":
      return { ...task, lessons: [...task.lessons, { by: event.by, text: event.text, at: event.at }] };
  }
}
