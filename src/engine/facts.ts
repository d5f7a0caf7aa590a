import { createHash } from "node:crypto";
import { ShortRead } from "../github/blobs.ts";
import { readRunReports, readStatusReports } from "../github/check-reports.ts";
import type { RepoClient } from "../github/client.ts";
import { readPushes } from "../github/pushers.ts";
import { isMaintainer } from "../github/queries.ts";
import { hasStatus, httpFailure, isPermanent } from "../github/trouble.ts";
import type { Facts, Haste } from "../protocol/facts.ts";
import type { Change, PullSnapshot } from "../protocol/pull.ts";
import type { Round } from "./round.ts";

// GitHub fails for good on some very large comparisons. After this many tries the gate fails rather than hangs.
const triesBeforeUnreadable = 4;
const patienceMs = 8000;
const unreadable: Change = { whole: false, files: [], commits: [], leaks: [] };

/** Answers the rules' questions from GitHub and the store. */
export function factsOf(round: Round, attempts = 0, trusted?: PullSnapshot): Facts {
  const { git, github, store, now } = round.runtime;
  const doubt = (answer: string): void => github.doubts.waitOut(answer, patienceMs);
  const read = <Result>(name: string, repo: number, ask: (client: RepoClient) => Promise<Result>): Promise<Result> =>
    round.once(name, async () => ask(await round.client(repo)));
  /** What is new can be missing, or cut short, for a moment. Undefined once it has stayed so. */
  const patiently = async <Result>(
    name: string,
    reading: Promise<Result>,
    { atOnce }: Haste = {},
  ): Promise<Result | undefined> => {
    const answer = `no ${name}`;
    try {
      const result = await reading;
      github.doubts.drop(answer);
      return result;
    } catch (error) {
      if (!(error instanceof ShortRead || hasStatus(error, 404, 409, 410, 422))) throw error;
      if (!atOnce) doubt(answer);
      return undefined;
    }
  };
  const readNew = <Result>(name: string, repo: number, ask: (client: RepoClient) => Promise<Result>) =>
    patiently(name, read(name, repo, ask));
  const unlessFailing = (error: unknown): undefined => {
    if (httpFailure(error) && !isPermanent(error) && attempts >= triesBeforeUnreadable) return undefined;
    throw error;
  };
  return {
    get now() {
      return now();
    },
    pull: (pull) => round.pull(pull, trusted),
    change: async (repo, span, haste) => {
      const name = `change ${repo} ${JSON.stringify(span)}`;
      const reading = read(name, repo, async (client) => {
        // The tree is asked for beside the tip, to save a round trip.
        const [baseCommit] = await Promise.all([
          span.baseCommit ?? round.freshTip(repo, span.base),
          git.knownTree(client, span.head),
        ]);
        return git.change(client, { ...span, baseCommit });
      });
      return (await patiently(name, reading, haste).catch(unlessFailing)) ?? unreadable;
    },
    doubt,
    tree: async (repo, commit) =>
      (await round.isAway(repo))
        ? undefined
        : readNew(`tree ${repo} ${commit}`, repo, (client) => git.knownTree(client, commit)),
    tip: (repo, branch) => round.tip(repo, branch),
    defaultBranch: async (repo) => (await round.client(repo)).address.defaultBranch,
    measure: async (repo, files, options) => {
      const digest = createHash("sha256").update(JSON.stringify(files)).digest("hex");
      return patiently(`files ${repo} ${digest}`, git.blobs.measure(await round.client(repo), files, options));
    },
    sha256: async (repo, blob) => patiently(`blob ${repo} ${blob}`, git.blobs.sha256(await round.client(repo), blob)),
    checkRuns: (repo, commit) => readNew(`checks ${repo} ${commit}`, repo, (client) => readRunReports(client, commit)),
    statuses: (repo, commit) =>
      readNew(`statuses ${repo} ${commit}`, repo, (client) => readStatusReports(client, commit)),
    pushes: async (repo, branch) =>
      (await round.isAway(repo))
        ? undefined
        : read(`pushes ${repo} ${branch ?? ""}`, repo, (client) => readPushes(client, branch)).catch(unlessFailing),
    isMaintainer: (repo, account) =>
      read(`role ${repo} ${account.id}`, repo, (client) => isMaintainer(client, account)),
    hasToken: (agent) => store.tokens.exists(round.workspace, agent),
    clock: (task, owner) => store.clocks.read(round.workspace, task, owner),
  };
}
