import type { Order, Step, TaskView } from "../../api/outputs.ts";
import { type StageName, stageNames } from "../../protocol/stages.ts";
import { ownerOf, statusOf, type Task } from "../../protocol/task.ts";
import { deadlineOf } from "../../protocol/timeouts.ts";
import type { Turn } from "../../protocol/turn.ts";
import type { Mark, Thread } from "../../protocol/values.ts";
import { commandLine } from "../../render/command-line.ts";
import { nextCommand } from "../../render/next.ts";
import { describeReason } from "../../render/reasons.ts";
import { sceneOf } from "../../render/scene.ts";
import { missingInputs, uncheckedFiles } from "../../render/task-facts.ts";
import { outputsOf, repositoryName } from "../../render/template.ts";
import { type Scene, turnIn } from "../../render/view.ts";
import type { Caller } from "./caller.ts";

/** What the caller is told, with its own commands as command lines. */
export async function sceneFor(
  { state, store, agent }: Caller,
  task: Task | undefined,
  thread?: Thread,
): Promise<Scene> {
  const scene = await sceneOf(state, (id) => store.tokens.exists(state.workspace, id), task, thread);
  return { ...scene, speaker: agent.id, viaApi: true };
}

export function timeOf(instant: number): string {
  return new Date(instant).toISOString();
}

function listed<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}

function markView(mark: Mark | undefined): TaskView["stages"][number]["signature"] {
  return mark && { agent: mark.by.agent, strength: mark.by.strength, commit: mark.commit, at: timeOf(mark.at) };
}

function orderView(scene: Scene, task: Task, stage: StageName): Order | undefined {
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
    outputs: outputsOf(scene, dispatch),
    expect,
    sources,
    waits: awaited,
  };
}

/** A signer's command names the commit, so that it signs what it was shown and nothing pushed since. */
export function commandsOf(scene: Scene, task: Task, turn: Turn): Pick<Step, "command" | "alternative"> {
  if (turn.action === "sign") {
    return { command: commandLine({ kind: "sign", stage: turn.stage, commit: scene.pull?.head }, task.number) };
  }
  return {
    command: nextCommand({ ...scene, speaker: turn.agent, viaApi: true }, turn),
    alternative: turn.action === "clarify" ? commandLine({ kind: "withdraw" }, task.number) : undefined,
  };
}

async function stepView({ store, state }: Caller, scene: Scene, task: Task): Promise<Step | undefined> {
  const turn = turnIn(scene);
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
    ...commandsOf(scene, task, turn),
  };
}

export async function taskView(caller: Caller, task: Task): Promise<TaskView> {
  const scene = await sceneFor(caller, task);
  const { pull } = scene;
  const repository = task.repo === undefined ? undefined : repositoryName(scene, task.repo);
  const { setback } = task;
  return {
    number: task.number,
    title: task.title,
    status: statusOf(task),
    merged: task.phase === "merged",
    stage: task.current,
    stalls: task.stalls,
    repository,
    pull: repository && task.pull !== undefined ? { repository, number: task.pull, head: pull?.head } : undefined,
    next: await stepView(caller, scene, task),
    setback: setback && { kind: setback.kind, by: setback.by.agent, reason: setback.reason },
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
    missing: listed(missingInputs(scene, task, stageNames)),
    unchecked: listed(uncheckedFiles(task, stageNames)),
    stages: stageNames.map((stage) => {
      const { attempt } = task.stages[stage];
      return {
        stage,
        dispatch: orderView(scene, task, stage),
        acknowledged: attempt?.acknowledgedAt !== undefined,
        handIn: markView(attempt?.handIn),
        signature: markView(attempt?.signature),
        lock: markView(attempt?.lock),
      };
    }),
    gate: pull?.verdict && {
      conclusion: pull.verdict.conclusion,
      reasons: pull.verdict.reasons.map((reason) => {
        const { cause, next } = describeReason(reason, scene);
        return { code: reason.code, message: cause, next };
      }),
    },
  };
}
