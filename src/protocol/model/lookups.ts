import { terms } from "./keys.ts";
import { anchorOf, anchorsAbove, foldPath } from "./paths.ts";
import type { Pull } from "./pull.ts";
import type { State } from "./state.ts";
import { isOver, pullOf, type Task } from "./task.ts";
import { type Thread, threadKey } from "./values.ts";

/** The task that a pull request belongs to, or else one that it once did. */
export async function taskOfPull(state: State, pull: Thread): Promise<Task | undefined> {
  const tasks = await state.find("task", { equal: [terms.task.pull(pull)] });
  const current = tasks.filter((task) => task.pull === pull.number);
  return current.find((task) => !isOver(task)) ?? current[0] ?? tasks[0];
}

export async function taskOfThread(state: State, thread: Thread): Promise<Task | undefined> {
  const inHub = (await state.get("workspace", ""))?.hub.id === thread.repo;
  return (inHub ? await state.get("task", thread.number) : undefined) ?? taskOfPull(state, thread);
}

export async function pullOfTask(state: State, task: Task): Promise<Pull | undefined> {
  const pull = pullOf(task);
  return pull && state.get("pull", threadKey(pull));
}

/** The anchors of every pattern that could cover any of these files. */
export function anchorsOver(paths: string[]): string[] {
  const anchors = new Set<string>([""]);
  for (const path of paths.map(foldPath)) {
    for (let end = path.indexOf("/"); end !== -1; end = path.indexOf("/", end + 1)) anchors.add(path.slice(0, end + 1));
    anchors.add(`${path}/`);
  }
  return [...anchors];
}

/** The tasks whose claims could cover any of these files. */
export function tasksOver(state: State, repo: number, paths: string[]): Promise<Task[]> {
  return state.find("task", { equal: anchorsOver(paths).map((anchor) => terms.task.claim(repo, anchor)) });
}

/** The tasks whose claims could overlap any of these patterns. */
export function tasksNear(state: State, repo: number, patterns: string[]): Promise<Task[]> {
  return state.find("task", {
    equal: [...new Set(patterns.flatMap(anchorsAbove))].map((anchor) => terms.task.claim(repo, anchor)),
    prefix: [...new Set(patterns.map(anchorOf))].map((anchor) => terms.task.claim(repo, anchor)),
  });
}

export function openTasks(state: State): Promise<Task[]> {
  return state.find("task", { equal: [terms.task.open] });
}

/** The open pull requests whose head is this commit. */
export function pullsOn(state: State, repo: number, head: string): Promise<Pull[]> {
  return state.find("pull", { equal: [terms.pull.head(repo, head)] });
}

export function openPulls(state: State, repo?: number): Promise<Pull[]> {
  return state.find("pull", repo === undefined ? { prefix: [terms.pull.open] } : { equal: [terms.pull.openIn(repo)] });
}

/** Where the bot speaks about a task: its issue or, once that is deleted, its pull request. */
export async function homeThread(state: State, task: Task): Promise<Thread | undefined> {
  const hub = (await state.get("workspace", ""))?.hub;
  if (hub && !task.stalls.includes("issue-deleted")) return { repo: hub.id, number: task.number };
  const pull = await pullOfTask(state, task);
  return pull && { repo: pull.repo, number: pull.number };
}
