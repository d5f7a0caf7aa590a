import type { DispatchView, Step, TaskView } from "../../api/outputs.ts";
import { deadlineOf } from "../../protocol/lifecycle/timeouts.ts";
import { type StageName, stageNames } from "../../protocol/model/stages.ts";
import { isSkipped, ownerOf, statusOf, type Task } from "../../protocol/model/task.ts";
import type { Turn } from "../../protocol/model/turn.ts";
import type { Attestation, Thread } from "../../protocol/model/values.ts";
import { commandLine } from "../../render/command-line.ts";
import { type RenderContext, turnIn } from "../../render/context.ts";
import { outputsOf, repositoryName } from "../../render/dispatch-template.ts";
import { loadContext } from "../../render/load-context.ts";
import { nextCommand } from "../../render/next-step.ts";
import { describeReason } from "../../render/reasons.ts";
import { missingInputs, uncheckedFiles } from "../../render/task-sentences.ts";
import type { Caller } from "./caller.ts";

/** What the caller is told, with its own commands as command lines. */
export async function contextFor(
  { state, store, agent }: Caller,
  task: Task | undefined,
  thread?: Thread,
): Promise<RenderContext> {
  const context = await loadContext(state, (id) => store.tokens.exists(state.workspace, id), task, thread);
  return { ...context, speaker: agent.id, viaApi: true };
}

export function timeOf(instant: number): string {
  return new Date(instant).toISOString();
}

function listed<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}

function markProjection(attestation: Attestation | undefined): TaskView["stages"][number]["signature"] {
  return (
    attestation && {
      agent: attestation.by.agent,
      strength: attestation.by.strength,
      commit: attestation.commit,
      at: timeOf(attestation.at),
    }
  );
}

function dispatchView(context: RenderContext, task: Task, stage: StageName): DispatchView | undefined {
  const { dispatch, sources, waits } = task.stages[stage];
  if (!dispatch) return undefined;
  const { signer, inputs, expect } = dispatch;
  const owner = ownerOf(task, stage) ?? dispatch.owner;
  const awaited = waits.map(({ path, task: holder }) => ({ path, task: holder }));
  return {
    task: dispatch.task,
    owner,
    signer,
    inputs,
    outputs: outputsOf(context, dispatch),
    expect,
    sources,
    waits: awaited,
    after: dispatch.after,
  };
}

/** A signer's command names the commit, so that it signs what it was shown and nothing pushed since. */
export function commandsOf(context: RenderContext, task: Task, turn: Turn): Pick<Step, "command" | "alternative"> {
  if (turn.action === "sign") {
    return { command: commandLine({ kind: "sign", stage: turn.stage, commit: context.pull?.head }, task.number) };
  }
  return {
    command: nextCommand({ ...context, speaker: turn.agent, viaApi: true }, turn),
    alternative: turn.action === "clarify" ? commandLine({ kind: "withdraw" }, task.number) : undefined,
  };
}

async function stepView({ store, state }: Caller, context: RenderContext, task: Task): Promise<Step | undefined> {
  const turn = turnIn(context);
  if (!turn) return undefined;
  // The inbox tells the agent, so it shows the deadline that holds if the call in the thread is not out yet.
  const deadline = await deadlineOf(
    state,
    async (number, owner) => {
      const clock = await store.clocks.read(state.workspace, number, owner);
      return clock.toldAt === "untold" ? { ...clock, toldAt: undefined } : clock;
    },
    task,
  );
  return {
    ...turn,
    deadline: typeof deadline === "number" ? timeOf(deadline) : undefined,
    ...commandsOf(context, task, turn),
  };
}

export async function taskView(caller: Caller, task: Task): Promise<TaskView> {
  const context = await contextFor(caller, task);
  const { pull } = context;
  const repository = task.repo === undefined ? undefined : repositoryName(context, task.repo);
  const { setback } = task;
  return {
    number: task.number,
    title: task.title,
    status: statusOf(task),
    merged: task.phase === "merged",
    stage: task.current,
    stalls: task.stalls,
    flow: task.flow?.name,
    spent: task.spent,
    repository,
    pull: repository && task.pull !== undefined ? { repository, number: task.pull, head: pull?.head } : undefined,
    next: await stepView(caller, context, task),
    setback: setback && {
      kind: setback.kind,
      by: setback.by.agent,
      reason: setback.reason,
      conflictWith: setback.conflictWith,
    },
    objections: listed(
      (task.objections ?? []).map(({ by, why, text, at, overdue }) => ({
        by: by.agent,
        why,
        text,
        at: timeOf(at),
        overdue,
      })),
    ),
    waits: listed(
      stageNames.flatMap((stage) => task.stages[stage].waits).map(({ path, task: holder }) => ({ path, task: holder })),
    ),
    missing: listed(missingInputs(context, task, stageNames)),
    unchecked: listed(uncheckedFiles(task, stageNames)),
    redChecks: task.redChecks,
    stale: task.stale?.changes.map(({ repo, pattern, from, to }) => ({
      repository: repositoryName(context, repo),
      pattern,
      from,
      to,
    })),
    stages: stageNames.map((stage) => {
      const { attempt, queued } = task.stages[stage];
      return {
        stage,
        dispatch: dispatchView(context, task, stage),
        skipped: isSkipped(task, stage) || undefined,
        queued: queued?.agents,
        acknowledged: attempt?.acknowledgedAt !== undefined,
        handIn: markProjection(attempt?.handIn),
        signature: markProjection(attempt?.signature),
        lock: markProjection(attempt?.lock),
      };
    }),
    gate: pull?.verdict && {
      conclusion: pull.verdict.conclusion,
      reasons: pull.verdict.reasons.map((reason) => {
        const { cause, next } = describeReason(reason, context);
        return { code: reason.code, message: cause, next };
      }),
    },
  };
}
