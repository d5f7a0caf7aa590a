import { join } from "node:path";
import type { InboxItem } from "../api/outputs.ts";
import { Refused } from "../client/transport.ts";
import type { Display } from "./display.ts";
import { type AgentFolder, folderName } from "./folders.ts";
import { removeFolder } from "./git/checkout.ts";
import { type JobContext, type Member, titleOf } from "./jobs/context.ts";
import { doJob } from "./jobs/do-job.ts";
import { Progress } from "./jobs/progress.ts";
import { patiently } from "./jobs/requests.ts";
import type { Places } from "./places.ts";
import type { Repositories } from "./repositories.ts";

/** What all the jobs of one agent share. */
export interface Workplace {
  member: Member;
  root: string;
  folder: AgentFolder;
  places: Places;
  repositories: Repositories;
  display: Display;
  /** Called when a job's `activity` has changed. */
  onActivity(): void;
  /** Whether the agent's loop is ending. */
  isClosing(): boolean;
}

const lostNote = "ends here: the work has moved on, or another runner has it";

/** `unavailable`: another runner has it, or the agent is paused. `lost`: it ended or moved on while it was under way. */
export type JobEnd = "ended" | "unavailable" | "lost";

/** One job, from waiting for a place to clearing up. */
export class JobRun {
  activity = "waiting for a place";
  /** Set once the job is claimed. */
  context: JobContext | undefined;
  readonly #stopping = new AbortController();
  #givePlaceBack = (): void => {};

  constructor(
    private readonly workplace: Workplace,
    readonly id: string,
    readonly item: InboxItem,
  ) {}

  stop(): void {
    this.#stopping.abort();
  }

  /** Throws what is no part of a job's ordinary course, such as a revoked token or a full disk. */
  async run(): Promise<JobEnd> {
    const { member, places, folder } = this.workplace;
    const { signal } = this.#stopping;
    const jobFolder = join(folder.jobs, folderName(this.id));
    let isWorthKeeping = true;
    try {
      this.#givePlaceBack = await places.take(signal);
      const context = this.#contextWith(jobFolder, await Progress.open(jobFolder));
      await patiently(context, () => member.client.work.claim(this.id, folder.runner));
      this.context = context;
      context.note(context.progress.data.ended ? "goes on after its last run" : `started (${this.item.job?.kind})`);
      context.show("starting");
      isWorthKeeping = (await doJob(context, this.item)) && context.progress.holdsWork;
      return "ended";
    } catch (error) {
      const code = error instanceof Refused ? error.code : undefined;
      const isUnavailable = code === "job-taken" || code === "agent-paused";
      if (!signal.aborted && !isUnavailable && code !== "job-over") throw error;
      this.context?.note(this.workplace.isClosing() ? "was cut off, and goes on at the runner's next start" : lostNote);
      // A stall or an objection takes a job away only for a while, so what was paid for stays.
      isWorthKeeping = (await Progress.open(jobFolder)).holdsWork;
      return isUnavailable ? "unavailable" : "lost";
    } finally {
      this.#givePlaceBack();
      const wasClaimed = this.context !== undefined;
      this.context = undefined;
      this.activity = "";
      this.workplace.onActivity();
      // If this does not get through, the claim runs out by itself.
      if (wasClaimed) await member.client.work.release(this.id, folder.runner).catch(() => {});
      if (!isWorthKeeping) await removeFolder(jobFolder);
    }
  }

  #contextWith(jobFolder: string, progress: Progress): JobContext {
    const { member, root, folder, places, repositories, display, onActivity } = this.workplace;
    const { signal } = this.#stopping;
    const context: JobContext = {
      id: this.id,
      member,
      runner: folder.runner,
      root,
      folder: jobFolder,
      progress,
      signal,
      repository: (name, url) => repositories.open(member, name, url),
      confirmClaim: async () => {
        // Claiming again would be refused while the agent is paused, although finished work needs no quota.
        const { lost } = await member.client.work.heartbeat({ runner: folder.runner, quiet: [this.id] });
        if (lost.includes(this.id)) this.stop();
        signal.throwIfAborted();
      },
      withoutPlace: async (wait) => {
        this.#givePlaceBack();
        const result = await wait();
        this.#givePlaceBack = await places.take(signal);
        return result;
      },
      show: (activity) => {
        this.activity = activity;
        onActivity();
      },
      note: (event) => display.event(member.agent, `${titleOf(this.item)} ${event}`),
    };
    return context;
  }
}
