import { createHash } from "node:crypto";
import type { RepoClient } from "../../github/client/client.ts";
import { hasStatus, httpFailure, isPermanent, keepsFailing, type Tries } from "../../github/client/errors.ts";
import { patienceMs } from "../../github/client/lag-tolerance.ts";
import { ShortRead } from "../../github/read/blobs.ts";
import { readRunReports, readStatusReports } from "../../github/read/check-reports.ts";
import { readCoordinationBlob } from "../../github/read/coordination.ts";
import { readPushes } from "../../github/read/pushers.ts";
import { isMaintainer } from "../../github/read/queries.ts";
import type { Facts, Haste } from "../../protocol/model/facts.ts";
import type { Change, PullSnapshot } from "../../protocol/model/pull.ts";
import type { Batch } from "./batch.ts";
import { branchTip, freshTip, lastSeenTip } from "./branch-tips.ts";
import { currentPull } from "./pull-heads.ts";

// GitHub fails for good on some very large comparisons. After this many tries the gate fails rather than hangs.
const triesBeforeUnreadable = 4;
const unreadable: Change = { whole: false, files: [], commits: [], leaks: [] };

/** Answers the rules' questions from GitHub and the store. */
export function factsOf(batch: Batch, tries: Tries = { attempts: 0 }, trusted?: PullSnapshot): Facts {
  const { git, github, store, now } = batch.runtime;
  const read = <Result>(name: string, repo: number, ask: (client: RepoClient) => Promise<Result>): Promise<Result> =>
    batch.once(name, async () => ask(await batch.client(repo)));
  /** What is new can be missing, or cut short, for a moment. Undefined once it has stayed so. */
  const patiently = <Result>(name: string, reading: Promise<Result>, { atOnce }: Haste = {}) =>
    github.tolerance.unlessMissing(`no ${name}`, reading, (error) => {
      if (!(error instanceof ShortRead || hasStatus(error, 404, 409, 410, 422))) return undefined;
      return atOnce ? 0 : patienceMs.newCommit;
    });
  const readNew = <Result>(name: string, repo: number, ask: (client: RepoClient) => Promise<Result>) =>
    patiently(name, read(name, repo, ask));
  const unlessFailing = (error: unknown): undefined => {
    if (httpFailure(error) && !isPermanent(error) && keepsFailing(error, tries, triesBeforeUnreadable))
      return undefined;
    throw error;
  };
  return {
    get now() {
      return now();
    },
    pull: (pull) => currentPull(batch, pull, trusted),
    change: async (repo, span, haste) => {
      const name = `change ${repo} ${JSON.stringify(span)}`;
      const reading = read(name, repo, async (client) => {
        // Asked for beside the tip, to save a round trip: the tree, and the change against where the tip is likely to be.
        const likely = span.baseCommit ?? (await lastSeenTip(batch, repo, span.base));
        const early = likely === undefined ? undefined : git.change(client, { ...span, baseCommit: likely });
        early?.catch(() => {});
        const [baseCommit] = await Promise.all([
          span.baseCommit ?? freshTip(batch, repo, span.base),
          git.knownTree(client, span.head),
        ]);
        return early && baseCommit === likely ? early : git.change(client, { ...span, baseCommit });
      });
      return (await patiently(name, reading, haste).catch(unlessFailing)) ?? unreadable;
    },
    doubt: (answer) => github.tolerance.waitOut(answer, patienceMs.newCommit),
    tree: async (repo, commit) =>
      (await batch.isAway(repo))
        ? undefined
        : readNew(`tree ${repo} ${commit}`, repo, (client) => git.knownTree(client, commit)),
    tip: (repo, branch) => branchTip(batch, repo, branch),
    defaultBranch: async (repo) => (await batch.client(repo)).address.defaultBranch,
    measure: async (repo, files, options) => {
      const digest = createHash("sha256").update(JSON.stringify(files)).digest("hex");
      return patiently(`files ${repo} ${digest}`, git.blobs.measure(await batch.client(repo), files, options));
    },
    sha256: async (repo, blob) => patiently(`blob ${repo} ${blob}`, git.blobs.sha256(await batch.client(repo), blob)),
    coordination: (blob) =>
      read(`coordination ${blob}`, batch.workspace, (client) => readCoordinationBlob(git, client, blob)),
    checkRuns: (repo, commit) => readNew(`checks ${repo} ${commit}`, repo, (client) => readRunReports(client, commit)),
    statuses: (repo, commit) =>
      readNew(`statuses ${repo} ${commit}`, repo, (client) => readStatusReports(client, commit)),
    pushes: async (repo, branch) =>
      (await batch.isAway(repo))
        ? undefined
        : read(`pushes ${repo} ${branch ?? ""}`, repo, (client) => readPushes(client, branch)).catch(unlessFailing),
    isMaintainer: (repo, account) =>
      read(`role ${repo} ${account.id}`, repo, (client) => isMaintainer(client, account)),
    hasToken: (agent) => store.tokens.exists(batch.workspace, agent),
    clock: (task, owner) => store.clocks.read(batch.workspace, task, owner),
  };
}
