import { scheduleRecheck } from "../gate/recheck-timers.ts";
import type { Changeset } from "../model/changeset.ts";
import type { BranchUpdate } from "../model/facts.ts";
import type { Pull } from "../model/pull.ts";
import { entriesOf } from "./accounts.ts";

/** Whether one of the change's commits was first pushed, to any branch, by somebody other than the author. */
function isCutFromOthers({ author, change }: Pull, newestFirst: BranchUpdate[] = []): boolean {
  const firstPushers = new Map(newestFirst.map(({ commit, by }) => [commit, by]));
  return change.commits.some((commit) => firstPushers.has(commit) && firstPushers.get(commit)?.id !== author.id);
}

/** Whether GitHub shows that the pull request's author, and nobody else, put its commits there. */
export async function isAuthorsOwn(changeset: Changeset, pull: Pull): Promise<boolean> {
  const { repo, head, author } = pull;
  const workspace = await changeset.workspace();
  const byAnotherAgent = pull.change.authors?.some(
    (account) => account.id !== author.id && entriesOf(workspace, account).length > 0,
  );
  if (pull.pushedByOthers || byAnotherAgent) return false;
  // An earlier release stored no name for the branch.
  const { headRef, fork } = (pull.headRef === undefined && (await changeset.facts.pull(pull))) || pull;
  // The App can't see who pushes to a fork, and a branch of the same name here is another branch.
  if (fork || headRef === undefined) return false;
  const [own, anywhere] = await Promise.all([changeset.facts.pushes(repo, headRef), changeset.facts.pushes(repo)]);
  if (own?.some(({ by }) => by?.id !== author.id)) return false;
  const [last, lastAnywhere] = [own?.[0], anywhere?.[0]];
  if (last?.commit === head && lastAnywhere && lastAnywhere.at >= last.at) return !isCutFromOthers(pull, anywhere);
  scheduleRecheck(changeset, pull);
  return false;
}
