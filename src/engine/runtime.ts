import type { Logger } from "pino";
import type { GitHub, RepoClient } from "../github/client/client.ts";
import { Blocked } from "../github/client/errors.ts";
import type { Git } from "../github/read/git.ts";
import type { Due } from "../store/backlog.ts";
import type { Store } from "../store/store.ts";
import type { Backpressure } from "./intake/backpressure.ts";
import type { GitHubClock } from "./schedule/clock.ts";
import type { Latency } from "./schedule/latency.ts";

export type LaneName = keyof Due;

/** What the engine works with. */
export interface Runtime {
  store: Store;
  github: GitHub;
  git: Git;
  log: Logger;
  lag: Latency;
  backpressure: Backpressure;
  clock: GitHubClock;
  /** GitHub's time, as `clock` keeps it. */
  now: () => number;
  sweepMs: number;
  /** With --poll, the interval between the quick sweeps that are made while somebody's turn is open. */
  pollMs?: number;
  /** Says that a lane has work for a workspace or, for a sweep, a repository. */
  wake(lane: LaneName, id: number): void;
  /** Says that a decision has been stored, for those who wait on one. */
  announce(workspace: number): void;
}

export async function clientFor(
  { store, github }: Pick<Runtime, "store" | "github">,
  repo: number,
): Promise<RepoClient> {
  const record = await store.repos.get(repo);
  if (!record) throw new Blocked(`The App is not installed on the repository with id ${repo}.`);
  return github.repo(record);
}
