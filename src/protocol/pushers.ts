import type { Draft } from "./draft.ts";
import type { BranchUpdate } from "./facts.ts";
import { lookAgainLater } from "./look-timers.ts";
import type { Pull } from "./pull.ts";
import { entriesOf } from "./speaker.ts";

/** Whether one of the change's commits was first pushed, to any branch, by somebody other than the author. */
function isCutFromOthers({ author, change }: Pull, newestFirst: BranchUpdate[]): boolean {
  const firstPushers = new Map(newestFirst.map(({ commit, by }) => [commit, by]));
  return change.commits.some((commit) => firstPushers.has(commit) && firstPushers.get(commit)?.id !== author.id);
}

/** Whether GitHub shows that the pull request's author, and nobody else, put its commits there. */
export async function isAuthorsOwn(draft: Draft, pull: Pull): Promise<boolean> {
  const { repo, head, headRef, author } = pull;
  const workspace = await draft.workspace();
  const byAnotherAgent = pull.change.authors?.some(
    (account) => account.id !== author.id && entriesOf(workspace, account).length > 0,
  );
  // The App can't see who pushes to a fork.
  if (pull.pushedByOthers || pull.fork || byAnotherAgent) return false;
  const [own, anywhere] =
    headRef === undefined ? [] : await Promise.all([draft.facts.pushes(repo, headRef), draft.facts.pushes(repo)]);
  if (own?.some(({ by }) => by?.id !== author.id)) return false;
  if (own?.[0]?.commit === head && anywhere) return !isCutFromOthers(pull, anywhere);
  lookAgainLater(draft, pull);
  return false;
}
