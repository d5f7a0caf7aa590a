import type { SessionEvent } from "../bifrost/events.ts";
import { evolveSession, type Session, sessionIndex, sessionKey } from "../bifrost/session.ts";
import { claimsOf } from "../holds/holds.ts";
import { type CoordinationFile, evolvePlans, isPlanEvent, type PlannedTask, plannedIndex } from "../plans/documents.ts";
import type { Event } from "./events.ts";
import { evolveTask } from "./evolve-task.ts";
import { queueOrder, terms } from "./keys.ts";
import { anchorOf } from "./paths.ts";
import { type Branch, evolveGrants, type Grants, type MergeGroup, type Pull } from "./pull.ts";
import { isFinal } from "./stages.ts";
import { checksOfHandIn, checksOfTask, inHandOf, isOver, missingInputsOf, queuedOf, type Task } from "./task.ts";
import { type Failure, threadKey } from "./values.ts";
import { evolveWorkspace, type Workspace } from "./workspace.ts";

/** A workspace's state, by kind. Pulls, groups and branches are observed; the rest is folded from the ledger. */
export interface Documents {
  /** Keyed by the empty string. */
  workspace: Workspace;
  /** By issue number. */
  task: Task;
  /** By `threadKey`, as are grants. */
  pull: Pull;
  grants: Grants;
  failure: Failure;
  /** By `sessionKey`. */
  session: Session;
  /** By `repo:head`. */
  group: MergeGroup;
  /** By repository id. */
  branch: Branch;
  /** By its id. */
  planned: PlannedTask;
  /** Keyed by the empty string. */
  coordination: CoordinationFile;
}

export type Kind = keyof Documents;
export type Entry = { [K in Kind]: { kind: K; key: string; document: Documents[K] } }[Kind];

/** Index terms to match whole, or by their beginning. */
export interface Query {
  equal?: string[];
  prefix?: string[];
  /** For each prefix, this many of the first terms are enough. */
  limit?: number;
}

export interface State {
  get<K extends Kind>(kind: K, key: string | number): Promise<Documents[K] | undefined>;
  find<K extends Kind>(kind: K, query: Query): Promise<Documents[K][]>;
}

function taskIndex(task: Task): string[] {
  const pulls = [...task.formerPulls, ...(task.pull === undefined ? [] : [task.pull])];
  const awaited = (isOver(task) ? [] : Object.values(task.stages)).flatMap(({ dispatch, owner, waits, sources }) => [
    ...((owner === undefined && dispatch?.awaits) || []),
    ...[...waits, ...sources].map((input) => input.task),
  ]);
  const [worker, queued] = [inHandOf(task), queuedOf(task)];
  const checks = isFinal(task.current) && !isOver(task) ? checksOfTask(task) : checksOfHandIn(task);
  return [
    ...(isOver(task) ? [] : [terms.task.open]),
    ...(worker === undefined ? [] : [terms.task.inHand(worker)]),
    ...(queued?.agents.map((agent) => terms.task.queue(agent) + queueOrder(task.number, queued)) ?? []),
    ...(checks.length > 0 ? [terms.task.checked] : []),
    ...claimsOf(task).map(({ pattern }) => terms.task.claim(task.repo, anchorOf(pattern))),
    ...pulls.map((number) => terms.task.pull({ repo: task.repo ?? 0, number })),
    ...(isFinal(task.current) && missingInputsOf(task).length > 0 ? [terms.task.missingInput] : []),
    ...(task.merge && task.stale ? [terms.task.stale] : []),
    ...(task.phase === "cancelled" ? [] : (task.inputs ?? [])).map(({ repo, pattern }) =>
      terms.task.input(repo, anchorOf(pattern)),
    ),
    ...awaited.map(terms.task.awaits),
    ...(task.phase === "cancelled" ? [] : task.ceded.map(({ to }) => terms.task.cededTo(to))),
  ];
}

/** The terms that a document is found by, so that a request loads only what concerns it. */
export function indexOf({ kind, document }: Entry): string[] {
  switch (kind) {
    case "task":
      return [...new Set(taskIndex(document))];
    case "pull": {
      const { repo, head, names, state } = document;
      const passing = document.verdict?.conclusion === "success" ? [terms.pull.passing] : [];
      const failing = document.verdict?.conclusion === "failure" ? [terms.pull.failing] : [];
      return state === "open"
        ? [terms.pull.openIn(repo), terms.pull.head(repo, head), ...passing, ...failing, ...names.map(terms.pull.names)]
        : [];
    }
    case "group":
      return document.members.map((number) => terms.group.member({ repo: document.repo, number }));
    case "failure":
      return document.task === undefined ? [] : [terms.failure.task(document.task)];
    case "session":
      return sessionIndex(document);
    case "planned":
      return plannedIndex(document);
    case "coordination":
    case "workspace":
    case "grants":
    case "branch":
      return [];
  }
}

export function matches(entry: Entry, { equal = [], prefix = [] }: Query): boolean {
  const wanted = new Set(equal);
  return indexOf(entry).some((term) => wanted.has(term) || prefix.some((start) => term.startsWith(start)));
}

function isSessionEvent(event: Event): event is SessionEvent {
  return "session" in event;
}

/** Folds an event into the one document that it concerns. */
export async function evolve(state: Pick<State, "get">, event: Event): Promise<Entry> {
  if (isSessionEvent(event)) {
    const key = sessionKey(event.session);
    return { kind: "session", key, document: evolveSession(await state.get("session", key), event) };
  }
  if (isPlanEvent(event)) return evolvePlans(state, event);
  if (event.type === "FailureRecorded") return { kind: "failure", key: event.failure.id, document: event.failure };
  if (event.type === "ForceUnlock") {
    const key = "task" in event.what ? `${event.what.task}` : threadKey(event.what.pull);
    return "task" in event.what
      ? { kind: "task", key, document: evolveTask(await state.get("task", key), event) }
      : { kind: "grants", key, document: evolveGrants(await state.get("grants", key), event) };
  }
  if ("task" in event) {
    return { kind: "task", key: `${event.task}`, document: evolveTask(await state.get("task", event.task), event) };
  }
  if ("pull" in event) {
    const key = threadKey(event.pull);
    return { kind: "grants", key, document: evolveGrants(await state.get("grants", key), event) };
  }
  return { kind: "workspace", key: "", document: evolveWorkspace(await state.get("workspace", ""), event) };
}

/** The key that a document found through the index is stored under. */
export type Found<K extends Kind> = { key: string; document: Documents[K] };

/** Stored state, as a changeset reads it. */
export interface Stored {
  get: State["get"];
  search<K extends Kind>(kind: K, query: Query): Promise<Found<K>[]>;
}

/** A whole workspace in memory, for replaying a ledger. */
export class MemoryState implements State, Stored {
  readonly #entries = new Map<string, Entry>();

  put(entry: Entry): void {
    this.#entries.set(`${entry.kind} ${entry.key}`, entry);
  }

  async apply(event: Event): Promise<void> {
    this.put(await evolve(this, event));
  }

  entries(): Entry[] {
    return [...this.#entries.values()];
  }

  async get<K extends Kind>(kind: K, key: string | number): Promise<Documents[K] | undefined> {
    return this.#entries.get(`${kind} ${key}`)?.document as Documents[K] | undefined;
  }

  async search<K extends Kind>(kind: K, query: Query): Promise<Found<K>[]> {
    return this.entries().filter(
      (entry) => entry.kind === kind && matches(entry, query),
    ) as Found<Kind>[] as Found<K>[];
  }

  async find<K extends Kind>(kind: K, query: Query): Promise<Documents[K][]> {
    return (await this.search(kind, query)).map(({ document }) => document);
  }
}
