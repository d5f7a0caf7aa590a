import type { RepoClient } from "../github/client.ts";
import { greenChecks, isMaintainer } from "../github/queries.ts";
import { httpFailure, isPermanent } from "../github/trouble.ts";
import type { Facts } from "../protocol/facts.ts";
import type { Change, PullSnapshot } from "../protocol/pull.ts";
import type { Round } from "./round.ts";

// GitHub fails for good on some very large comparisons. After this many tries the gate fails rather than hangs.
const triesBeforeUnreadable = 4;
const unreadable: Change = { whole: false, files: [], commits: [], leaks: [] };

/** Answers the rules' questions from GitHub and the store. */
export function factsOf(round: Round, attempts = 0, trusted?: PullSnapshot): Facts {
  const { git, store, now } = round.runtime;
  const read = <Result>(name: string, repo: number, ask: (client: RepoClient) => Promise<Result>): Promise<Result> =>
    round.once(name, async () => ask(await round.client(repo)));
  const orUnreadable = (error: unknown): Change => {
    const status = httpFailure(error)?.status;
    if (status === 422 || (status !== undefined && !isPermanent(error) && attempts >= triesBeforeUnreadable))
      return unreadable;
    throw error;
  };
  return {
    get now() {
      return now();
    },
    pull: (pull) => round.pull(pull, trusted),
    change: (repo, span) =>
      read(`change ${repo} ${JSON.stringify(span)}`, repo, (client) => git.change(client, span)).catch(orUnreadable),
    tree: async (repo, commit) =>
      (await round.isAway(repo))
        ? undefined
        : read(`tree ${repo} ${commit}`, repo, (client) => git.tree(client, commit)),
    tip: (repo, branch) => read(`tip ${repo} ${branch}`, repo, (client) => git.tip(client, branch)),
    measure: (repo, files, options) =>
      read(`measure ${repo} ${JSON.stringify([files, options])}`, repo, (client) =>
        git.measure(client, files, options),
      ),
    sha256: async (repo, blob) => git.sha256(await round.client(repo), blob),
    greenChecks: (repo, commit) => read(`checks ${repo} ${commit}`, repo, (client) => greenChecks(client, commit)),
    isMaintainer: (repo, account) =>
      read(`role ${repo} ${account.id}`, repo, (client) => isMaintainer(client, account)),
    hasToken: (agent) => store.tokens.exists(round.workspace, agent),
    clock: (task, owner) => store.clocks.read(round.workspace, task, owner),
  };
}
