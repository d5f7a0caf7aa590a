import { leastBusy } from "../flows/queues.ts";
import { candidatesFor, checkOwner } from "../identity/eligibility.ts";
import { type Agent, agentNamed, type Roster, sameName } from "../identity/roster.ts";
import type { Changeset } from "../model/changeset.ts";
import { pauseOf } from "../model/runner-events.ts";
import { ownerOf, type Queued, type Task } from "../model/task.ts";
import type { Remedy } from "../model/values.ts";

type Replaced = NonNullable<Queued["takeover"]>;

/** Those who may take the current stage over, in the order in which they are tried. */
export function backupsFor(roster: Roster, task: Task, { owner, replaced }: Replaced): Agent[] {
  const stage = task.current;
  const { dispatch } = task.stages[stage];
  const listed = candidatesFor(roster, task, stage).map(({ id }) => id);
  return [...new Set([dispatch?.backup, ...listed, agentNamed(roster, owner)?.backup])]
    .flatMap((id) => (id === undefined ? [] : (agentNamed(roster, id) ?? [])))
    .filter(
      (agent) => ![owner, ...replaced].some((id) => sameName(id, agent.id)) && !checkOwner(roster, task, stage, agent),
    );
}

/** An agent that is out of quota is passed over while there is any other. */
async function preferUnpaused(changeset: Changeset, agents: Agent[]): Promise<Agent[]> {
  const workspace = await changeset.workspace();
  const unpaused = agents.filter(({ id }) => !pauseOf(workspace, id, changeset.at));
  return unpaused.length > 0 ? unpaused : agents;
}

async function firstWithRoom(changeset: Changeset, task: Task, agents: Agent[]): Promise<Agent | undefined> {
  const place = task.stages[task.current].queued ?? { rework: true, at: changeset.at };
  for (const agent of agents) if (await leastBusy(changeset, task, [agent], place)) return agent;
  return undefined;
}

async function enqueue(changeset: Changeset, task: Task, agents: Agent[], takeover?: true): Promise<void> {
  const ids = agents.map(({ id }) => id);
  if (ids.join() === task.stages[task.current].queued?.agents.join()) return;
  await changeset.emit({ type: "Queued", task: task.number, stage: task.current, agents: ids, takeover });
}

/** Who owns the current stage's next attempt. If nobody has room, the stage is queued and this is undefined. */
export async function nextOwner(changeset: Changeset, task: Task): Promise<string | undefined> {
  const roster = await changeset.roster();
  const stage = task.current;
  const { queued, owner: former } = task.stages[stage];
  if (queued && task.stalls.length > 0) return undefined;
  const backups = queued?.takeover ? backupsFor(roster, task, queued.takeover) : [];
  const named = ownerOf(task, stage);
  const own =
    named === undefined
      ? await preferUnpaused(changeset, candidatesFor(roster, task, stage))
      : [agentNamed(roster, named) ?? []].flat();
  const agents = backups.length > 0 ? backups : own;
  // The task stalls over an owner who has left the roster.
  if (agents.length === 0) return named;
  const place = queued ?? { rework: former !== undefined, at: changeset.at };
  const free = await (backups.length > 0
    ? firstWithRoom(changeset, task, agents)
    : leastBusy(changeset, task, agents, place));
  if (!free) await enqueue(changeset, task, agents);
  return free && (agents === own ? (named ?? free.id) : free.id);
}

/** Gives the running attempt to a backup, queues it for one or, with none left, stalls the task. */
export async function switchToBackup(
  changeset: Changeset,
  task: Task,
  attempt: Replaced,
  /** Runs first, so that the failure is recorded against the attempt that ends. */
  record: (remedy: Remedy) => Promise<void>,
): Promise<void> {
  const stage = task.current;
  const backups = backupsFor(await changeset.roster(), task, attempt);
  const free = await firstWithRoom(changeset, task, backups);
  const backup = free?.id ?? backups.map(({ id }) => id).join(", ");
  await record(backups.length > 0 ? { code: "switched-to-backup", backup } : { code: "stalled" });
  if (backups.length === 0) return changeset.emit({ type: "Stalled", task: task.number, cause: "silent" });
  if (!free) return enqueue(changeset, task, backups, true);
  const { sources } = task.stages[stage];
  await changeset.emit({ type: "AttemptStarted", task: task.number, stage, owner: free.id, reason: "backup", sources });
}
