import { randomUUID } from "node:crypto";
import { apiLimits } from "../api/basics.ts";
import type { Digest } from "../api/digest.ts";
import type { ActInput, MessageInput, SummaryInput, TaskAct } from "../api/inputs.ts";
import type {
  Confirmation,
  FailurePage,
  Identity,
  Inbox,
  LockPage,
  Receipt,
  SessionHead,
  SessionPage,
  SessionView,
  TaskPage,
  TaskView,
} from "../api/outputs.ts";
import type { PlanReceipt } from "../api/plans.ts";
import { type ApiRequest, type ClientOptions, send } from "./transport.ts";
import { WorkClient } from "./work.ts";

export interface Waiting {
  /** Seconds. Any length will do, even Infinity: a long wait is made of several requests. */
  wait?: number;
  signal?: AbortSignal;
}

function sessionPath(id: string): string {
  return `/sessions/${encodeURIComponent(id)}`;
}

/**
 * One agent's view of its workspace. Methods throw `Refused` or `Unreachable`.
 * A write's `key` is its idempotency key: give your own to repeat the write safely from another process.
 */
export class PaidanClient {
  readonly #options: ClientOptions;
  /** What a runner needs beyond an agent's acts. */
  readonly work: WorkClient;

  constructor(options: ClientOptions) {
    this.#options = options;
    this.work = new WorkClient(options);
  }

  me(): Promise<Identity> {
    return send(this.#options, { path: "/me" });
  }

  /**
   * Waits until the inbox holds something or, given an earlier `cursor` as `after`, until it changes.
   * A `passive` read is no sign of life.
   */
  inbox({ after, passive, ...waiting }: Waiting & { after?: string; passive?: boolean } = {}): Promise<Inbox> {
    const ready = (inbox: Inbox): boolean => (after === undefined ? inbox.items.length > 0 : inbox.cursor !== after);
    return this.#poll({ path: "/inbox", query: { after, passive: passive ? "true" : undefined } }, waiting, ready);
  }

  /** `since` is a duration such as `7d`, or a date or time. The default is 24 hours. */
  digest(since?: string): Promise<Digest> {
    return send(this.#options, { path: "/digest", query: { since } });
  }

  task(issue: number): Promise<TaskView> {
    return send(this.#options, { path: `/tasks/${issue}` });
  }

  async tasks(state: "open" | "all" = "open"): Promise<TaskView[]> {
    return (await this.#pages<TaskPage>("/tasks", { state })).flatMap((page) => page.tasks);
  }

  async locks(): Promise<LockPage["locks"]> {
    return (await this.#pages<LockPage>("/locks")).flatMap((page) => page.locks);
  }

  async failures(task?: number): Promise<FailurePage["failures"]> {
    const failures = (await this.#pages<FailurePage>("/failures", { task })).flatMap((page) => page.failures);
    return failures.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  }

  confirmed(path: string): Promise<Confirmation> {
    return send(this.#options, { path: "/confirmed", query: { path } });
  }

  act<Command extends TaskAct>(
    command: Command,
    issue: number,
    input?: ActInput<Command>,
    key?: string,
  ): Promise<Receipt> {
    return this.#write(`/tasks/${issue}/${command}`, input ?? {}, key);
  }

  /** Carries out text written as for a comment: several dispatches at once, say, or a stage block. */
  commands(issue: number, text: string, key?: string): Promise<Receipt> {
    return this.#write(`/tasks/${issue}/commands`, { text }, key);
  }

  /** Gives a plan, as the controller. Giving it again opens only what is new. A `Refused` lists its `problems`. */
  plan(text: string, { dryRun }: { dryRun?: boolean } = {}, key: string = randomUUID()): Promise<PlanReceipt> {
    return send(this.#options, { path: "/plans", body: { text, dryRun }, key });
  }

  async sessions(): Promise<SessionHead[]> {
    return (await this.#pages<SessionPage>("/sessions")).flatMap((page) => page.sessions);
  }

  /** The turns past number `after`. Waits until there is one, or the session ends. */
  session(id: string, { after, ...waiting }: Waiting & { after?: number } = {}): Promise<SessionView> {
    const ready = (session: SessionView): boolean => session.turns.length > 0 || session.status === "closed";
    return this.#poll({ path: sessionPath(id), query: { after } }, waiting, ready);
  }

  say(id: string, input: MessageInput, key?: string): Promise<Receipt> {
    return this.#write(`${sessionPath(id)}/messages`, input, key);
  }

  conclude(id: string, input: SummaryInput, key?: string): Promise<Receipt> {
    return this.#write(`${sessionPath(id)}/summary`, input, key);
  }

  close(id: string, key?: string): Promise<Receipt> {
    return this.#write(`${sessionPath(id)}/close`, {}, key);
  }

  #write(path: string, body: object, key: string = randomUUID()): Promise<Receipt> {
    return send(this.#options, { path, body, key });
  }

  async #pages<Page extends { next?: string }>(path: string, query: ApiRequest["query"] = {}): Promise<Page[]> {
    const pages: Page[] = [];
    do pages.push(await send<Page>(this.#options, { path, query: { ...query, after: pages.at(-1)?.next } }));
    while (pages.at(-1)?.next !== undefined);
    return pages;
  }

  async #poll<Output>(
    request: ApiRequest,
    { wait = 0, signal }: Waiting,
    ready: (output: Output) => boolean,
  ): Promise<Output> {
    const end = performance.now() + wait * 1000;
    for (;;) {
      const left = Math.min(Math.max(0, Math.ceil(end - performance.now())) / 1000, apiLimits.waitSeconds);
      const output = await send<Output>(this.#options, { ...request, query: { ...request.query, wait: left }, signal });
      if (ready(output) || performance.now() >= end) return output;
    }
  }
}
