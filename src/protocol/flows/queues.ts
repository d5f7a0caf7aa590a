import { type Agent, folded } from "../identity/roster.ts";
import type { Changeset } from "../model/changeset.ts";
import { queueOrder, terms } from "../model/keys.ts";
import type { State } from "../model/state.ts";
import { inHandOf, type Queued, queuedOf, type Task } from "../model/task.ts";

/** Places beyond this are not counted, so that no act costs more for a longer queue. */
export const placesCounted = 20;
/** Only these cards are rewritten as the queue moves up, since each costs a write. */
export const placesKeptCurrent = 3;

function orderOf(task: Task): string {
  const queued = queuedOf(task);
  return queued ? queueOrder(task.number, queued) : "";
}

/** The first of an agent's queue. `changed` is how many of the stored ones a decision may have taken out. */
async function frontOf(state: State, agent: string, count: number, changed = 0): Promise<Task[]> {
  const found = await state.find("task", { prefix: [terms.task.queue(agent)], limit: count + changed });
  return found.toSorted((a, b) => (orderOf(a) < orderOf(b) ? -1 : 1)).slice(0, count);
}

/** The task's place, from 1, in the queue where it stands best. Undefined if it is further back than is counted. */
export async function placeOf(state: State, task: Task): Promise<number | undefined> {
  const places: number[] = [];
  for (const agent of queuedOf(task)?.agents ?? []) {
    const front = await frontOf(state, agent, placesCounted);
    places.push(front.findIndex(({ number }) => number === task.number) + 1 || Number.POSITIVE_INFINITY);
  }
  return Math.min(...places) <= placesCounted ? Math.min(...places) : undefined;
}

export function frontOfQueue(changeset: Changeset, agent: string, count: number): Promise<Task[]> {
  // Rounded up, so that a decision of many tasks asks the store the same few questions.
  return frontOf(changeset, agent, count, 2 ** Math.ceil(Math.log2(changeset.changed("task").length + 1)));
}

/** The agent with room that has the fewest stages in hand, and the first listed on a tie. */
export async function leastBusy(
  changeset: Changeset,
  task: Task,
  agents: Agent[],
  place: Pick<Queued, "rework" | "at">,
): Promise<Agent | undefined> {
  let best: { agent: Agent; load: number } | undefined;
  for (const agent of agents) {
    if (agents.length === 1 && agent.capacity === undefined) return agent;
    const inHand = await changeset.find("task", { equal: [terms.task.inHand(agent.id)] });
    const load = inHand.filter(({ number }) => number !== task.number).length;
    if (best && best.load <= load) continue;
    if (agent.capacity !== undefined) {
      if (load >= agent.capacity) continue;
      const [first] = await frontOfQueue(changeset, agent.id, 1);
      if (first && first.number !== task.number && orderOf(first) < queueOrder(task.number, place)) continue;
    }
    best = { agent, load };
  }
  return best?.agent;
}

/** The agents that this decision has given room, or whose queues it has changed. */
export async function agentsToServe(changeset: Changeset): Promise<string[]> {
  const agents = new Set<string>();
  for (const task of changeset.changed("task")) {
    const before = await changeset.stored.get("task", task.number);
    const freed = before && inHandOf(before) !== inHandOf(task) ? (inHandOf(before) ?? []) : [];
    const [was, is] = [before, task].map((each) => each && queuedOf(each));
    const moved = JSON.stringify(was) === JSON.stringify(is) ? [] : [was?.agents ?? [], is?.agents ?? []].flat();
    for (const agent of [freed, moved].flat()) agents.add(folded(agent));
  }
  return [...agents];
}

/** Has the cards at the front of each queue that has moved up written again. */
export async function refreshPlaces(changeset: Changeset): Promise<void> {
  const agents = new Set<string>();
  for (const task of changeset.changed("task")) {
    const before = await changeset.stored.get("task", task.number);
    const [was, is] = [before && queuedOf(before), queuedOf(task)];
    const moved = was ? !is && was : is?.rework && is;
    for (const agent of moved ? moved.agents : []) agents.add(agent);
  }
  for (const agent of agents) {
    for (const task of await frontOfQueue(changeset, agent, placesKeptCurrent + 1))
      changeset.put({ kind: "task", key: `${task.number}`, document: task });
  }
}
