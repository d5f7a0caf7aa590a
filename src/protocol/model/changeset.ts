import type { Roster } from "../identity/roster.ts";
import type { Event } from "./events.ts";
import type { Facts } from "./facts.ts";
import type { Notice } from "./notices.ts";
import {
  type Documents,
  type Entry,
  evolve,
  type Found,
  type Kind,
  matches,
  type Query,
  type State,
  type Stored,
} from "./state.ts";
import type { Task } from "./task.ts";
import type { Turn } from "./turn.ts";
import type { Instant } from "./values.ts";
import type { Workspace } from "./workspace.ts";

type Unstamped<E> = E extends unknown ? Omit<E, "at"> : never;

/**
 * A decision in the making: the events that it would append, and the state as it would then be.
 * The rules change nothing but their changeset, so one that is dropped leaves no trace.
 */
export class Changeset implements State {
  readonly events: Event[] = [];
  readonly notices: Notice[] = [];
  /** Tasks whose turn has passed, each with the turn to call somebody to, if a call is needed. */
  readonly turns = new Map<number, Turn | undefined>();
  /** Timers to set, or with undefined to clear, by `timerKeys`. */
  readonly timers = new Map<string, Instant | undefined>();
  /** What must have been read afresh from GitHub for the decision to stand. */
  readonly reread = { tasks: new Set<number>(), threads: new Set<string>(), openPullsIn: new Set<number>() };
  /** The agent whose act this is, once known. It needs no call to learn what it has just done. */
  speaker?: string;
  #changed = new Map<string, Entry>();

  constructor(
    readonly stored: Stored,
    readonly facts: Facts,
    /** When the act was stamped. */
    readonly at: Instant,
  ) {}

  async get<K extends Kind>(kind: K, key: string | number): Promise<Documents[K] | undefined> {
    const changed = this.#changed.get(`${kind} ${key}`);
    return changed ? (changed.document as Documents[K]) : this.stored.get(kind, key);
  }

  async find<K extends Kind>(kind: K, query: Query): Promise<Documents[K][]> {
    const unchanged = (await this.stored.search(kind, query)).filter(({ key }) => !this.#changed.has(`${kind} ${key}`));
    const changed = this.changes().filter((entry) => entry.kind === kind && matches(entry, query));
    return [...unchanged, ...(changed as Found<Kind>[] as Found<K>[])].map(({ document }) => document);
  }

  async workspace(): Promise<Workspace> {
    return present(await this.get("workspace", ""), "the workspace");
  }

  async roster(): Promise<Roster> {
    return present((await this.workspace()).roster, "the roster");
  }

  async task(number: number): Promise<Task> {
    return present(await this.get("task", number), `task ${number}`);
  }

  async emit(unstamped: Unstamped<Event> & { at?: Instant }): Promise<void> {
    const event = { at: this.at, ...unstamped } as Event;
    this.put(await evolve(this, event));
    this.events.push(event);
  }

  /** Stores something observed. What the ledger holds changes through `emit` alone. */
  put(entry: Entry): void {
    this.#changed.set(`${entry.kind} ${entry.key}`, entry);
  }

  changes(): Entry[] {
    return [...this.#changed.values()];
  }

  changed<K extends Kind>(kind: K): Documents[K][] {
    return this.changes().flatMap((entry) => (entry.kind === kind ? [entry.document as Documents[K]] : []));
  }

  /** Returns the way back to the present state, for requests that are all or nothing. */
  savepoint(): () => void {
    const [changed, events, notices] = [new Map(this.#changed), this.events.length, this.notices.length];
    return () => {
      this.#changed = changed;
      this.events.length = events;
      this.notices.length = notices;
    };
  }
}

function present<Value>(value: Value | undefined, name: string): Value {
  if (value === undefined) throw new Error(`A rule needed ${name}, which does not exist.`);
  return value;
}
