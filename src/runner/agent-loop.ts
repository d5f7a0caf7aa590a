import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Inbox, InboxItem } from "../api/outputs.ts";
import { Unreachable } from "../client/transport.ts";
import { folderName } from "./folders.ts";
import { removeFolder } from "./git/checkout.ts";
import { heartbeatInterval, sendHeartbeat } from "./heartbeat.ts";
import { type JobEnd, JobRun, type Workplace } from "./job-run.ts";
import { titleOf } from "./jobs/context.ts";
import { pauseAfter } from "./jobs/requests.ts";
import { probe } from "./probe.ts";

const pollSeconds = 60;
const retryMs = 5000;
const longestRetryMs = 3_600_000;
const probeEveryMs = 10 * 60_000;
const keepUnlistedMs = 24 * 3_600_000;

export interface LoopRules {
  /** Whether a job that the inbox lists is to be done. */
  takes(item: InboxItem, isFirstRead: boolean): boolean;
  /** Whether a job that has ended, and is still listed, is tried again. */
  retries: boolean;
  /** Called after each read of the inbox, and after each job. */
  onChange(): void;
}

/** Keeps one agent's jobs in step with its inbox. */
export class AgentLoop {
  hasReadInbox = false;
  /** Set if a job met something that is no part of its ordinary course. */
  hasFailed = false;
  readonly #workplace: Workplace;
  readonly #ending = new AbortController();
  readonly #running = new Map<string, { job: JobRun; done: Promise<void> }>();
  /** The jobs that have ended here and that the inbox still lists. */
  readonly #resting = new Map<string, { times: number; timer?: NodeJS.Timeout; isDue?: boolean }>();
  #listed = new Map<string, InboxItem>();
  #pausedUntil: string | undefined;
  #pauseEnd: NodeJS.Timeout | undefined;
  #heart: NodeJS.Timeout | undefined;
  #heartMs = 0;

  constructor(
    workplace: Omit<Workplace, "onActivity" | "isClosing">,
    private readonly rules: LoopRules,
    private readonly signal: AbortSignal,
  ) {
    this.#workplace = {
      ...workplace,
      onActivity: () => this.#showStatus(),
      isClosing: () => this.#ending.signal.aborted,
    };
  }

  get isBusy(): boolean {
    return this.#running.size > 0;
  }

  /** Ends when the signal says so, or throws once the token is refused. Either way no job is left running. */
  async run(): Promise<void> {
    const tending = this.#tend(this.#ending.signal);
    try {
      await this.#followInbox();
    } finally {
      this.#ending.abort();
      this.#listed.clear();
      this.#reconcile();
      clearInterval(this.#heart);
      await Promise.all([tending, ...[...this.#running.values()].map(({ done }) => done)]);
    }
  }

  #say(text: string): void {
    this.#workplace.display.event(this.#workplace.member.agent, text);
  }

  async #followInbox(): Promise<void> {
    const { signal } = this;
    const { client } = this.#workplace.member;
    let [after, misses]: [string | undefined, number] = [undefined, 0];
    while (!signal.aborted) {
      try {
        const inbox: Inbox = await client.inbox({ passive: true, after, wait: after ? pollSeconds : 0, signal });
        if (misses > 0) this.#say("The server is back.");
        [after, misses] = [inbox.cursor, 0];
        this.#take(inbox);
      } catch (error) {
        if (signal.aborted) return;
        if (!(error instanceof Unreachable)) throw error;
        if (misses === 0) this.#say(`${error.message} The runner keeps trying.`);
        // The next read must not wait, or the server's return would be noticed only at the next change.
        after = undefined;
        await sleep(error.retryAfter ?? pauseAfter(misses++), undefined, { signal }).catch(() => {});
      }
    }
  }

  #take({ items, pausedUntil }: Inbox): void {
    if (pausedUntil && pausedUntil !== this.#pausedUntil) this.#say(`is paused until ${pausedUntil}`);
    this.#pausedUntil = pausedUntil;
    const isWanted = (id: string, item: InboxItem) =>
      this.#listed.has(id) || this.rules.takes(item, !this.hasReadInbox);
    const wanted = items.flatMap((item) =>
      item.job && isWanted(item.job.id, item) ? [[item.job.id, item] as const] : [],
    );
    this.#listed = new Map(wanted);
    this.hasReadInbox = true;
    this.#reconcile();
    this.#beatEvery(heartbeatInterval([...this.#listed.values()]));
    this.rules.onChange();
  }

  #beatEvery(ms: number): void {
    // Starting the timer afresh at every change of a busy inbox would keep it from ever firing.
    if (ms > this.#heartMs / 2 && ms < this.#heartMs * 2) return;
    const beat = (): void => {
      const jobs = [...this.#running.values()].map(({ job }) => job);
      // Reading the inbox meets the same outage or refusal, and reports it.
      sendHeartbeat(this.#workplace, jobs).catch(() => {});
    };
    if (this.#heart) beat();
    clearInterval(this.#heart);
    [this.#heart, this.#heartMs] = [setInterval(beat, ms), ms];
  }

  #reconcile(): void {
    for (const [id, { job }] of this.#running) if (!this.#listed.has(id)) job.stop();
    for (const [id, { timer }] of this.#resting) {
      if (this.#listed.has(id)) continue;
      clearTimeout(timer);
      this.#resting.delete(id);
    }
    clearTimeout(this.#pauseEnd);
    const pauseMs = Math.min(Date.parse(this.#pausedUntil ?? "") - Date.now(), longestRetryMs);
    if (pauseMs > 0) this.#pauseEnd = setTimeout(() => this.#reconcile(), pauseMs).unref();
    for (const [id, item] of pauseMs > 0 ? [] : this.#listed) {
      if (!this.#running.has(id) && (this.#resting.get(id)?.isDue ?? true)) this.#start(id, item);
    }
    this.#showStatus();
  }

  #start(id: string, item: InboxItem): void {
    const job = new JobRun(this.#workplace, id, item);
    const done = job
      .run()
      .catch((error: Error): "failed" => {
        this.hasFailed = true;
        this.#say(`${titleOf(item)} failed: ${error.message}`);
        return "failed";
      })
      .then((end) => {
        this.#running.delete(id);
        if (this.#listed.has(id)) this.#rest(id, end);
        this.#showStatus();
        this.rules.onChange();
      });
    this.#running.set(id, { job, done });
  }

  /** Mostly the inbox is only a moment behind. If it is not, the waits grow, so that nothing is paid for without end. */
  #rest(id: string, end: JobEnd | "failed"): void {
    const times = end === "unavailable" ? 0 : (this.#resting.get(id)?.times ?? -1) + 1;
    const wake = (): void => {
      this.#resting.set(id, { times, isDue: true });
      this.#reconcile();
    };
    const timer = this.rules.retries ? setTimeout(wake, Math.min(retryMs * 4 ** times, longestRetryMs)) : undefined;
    this.#resting.set(id, { times, timer, isDue: false });
  }

  #showStatus(): void {
    const { display, member } = this.#workplace;
    const jobs = [...this.#running.values()].map(({ job }) => job).filter(({ activity }) => activity !== "");
    const working = jobs.flatMap((job) => (job.context ? `${titleOf(job.item)} ${job.activity}` : []));
    const waiting = jobs.length > working.length && `${jobs.length - working.length} waiting`;
    const idle = this.#pausedUntil ? `paused until ${this.#pausedUntil}` : "idle";
    display.status(member.agent, [...working, waiting].filter(Boolean).join("; ") || idle);
  }

  /** Now and then, probes a paused agent and removes what is left of jobs that never came back. */
  async #tend(signal: AbortSignal): Promise<void> {
    const { member, folder } = this.#workplace;
    while (!signal.aborted) {
      try {
        await sleep(this.hasReadInbox ? probeEveryMs : 0, undefined, { signal });
        if (this.#pausedUntil && (await probe(member, signal)) === undefined) this.#say("can work again");
        if (!this.hasReadInbox) await sleep(retryMs, undefined, { signal });
        const listed = new Set([...this.#listed.keys()].map(folderName));
        for (const name of this.hasReadInbox ? await readdir(folder.jobs) : []) {
          const path = join(folder.jobs, name);
          if (!listed.has(name) && (await stat(path)).mtimeMs < Date.now() - keepUnlistedMs) await removeFolder(path);
        }
      } catch (error) {
        if (!signal.aborted) this.#say((error as Error).message);
      }
    }
  }
}
