import { patienceMs } from "../../github/client/lag-tolerance.ts";
import { branchDigest } from "../../github/webhooks/inbox-payloads.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import { openPulls } from "../../protocol/model/lookups.ts";
import type { Pull } from "../../protocol/model/pull.ts";
import type { State } from "../../protocol/model/state.ts";
import { threadKey } from "../../protocol/model/values.ts";
import { observePull } from "../../protocol/observe/pulls.ts";
import type { Batch } from "./batch.ts";
import { comparisonOf, freshTip, isBehind } from "./branch-tips.ts";

/** The open pull requests that go into a branch other than the default one. A stacked one can't pass, so it is left out. */
export async function pullsIntoOtherBases(state: State, repo: number, defaultBranch: string): Promise<Pull[]> {
  return (await openPulls(state, repo)).filter(
    ({ base, change, verdict }) =>
      base !== defaultBranch && change.whole && !verdict?.reasons.some(({ code }) => code === "stacked"),
  );
}

/** Whether the base only gained commits that are not the pull request's own, which leaves its change as it was. */
async function keepsChange(batch: Batch, { repo, base, change }: Pull, tip: string): Promise<boolean> {
  const { against, commits } = change;
  if (against === undefined) return false;
  const { pushes, tolerance } = batch.runtime.github;
  const wasHeardOf = pushes.endedWith({ repo, branch: branchDigest(base) }, against, tip);
  if (!wasHeardOf && (await isBehind(batch, repo, tip, against)))
    tolerance.waitOut(`a base branch shows ${tip} after ${against}`, patienceMs.stepBack);
  const since = await comparisonOf(batch, repo, against, tip);
  return since?.forward === true && !since.commits.some(({ sha }) => commits.includes(sha));
}

/** When a base drops commits, or takes in a pull request's own, the same head brings another change. `branch` is a digest. */
export async function followOtherBase(batch: Batch, changeset: Changeset, repo: number, branch: string): Promise<void> {
  const pulls = await pullsIntoOtherBases(changeset, repo, await changeset.facts.defaultBranch(repo));
  const into = pulls.filter(({ base }) => branchDigest(base) === branch);
  const tip = into[0] && (await freshTip(batch, repo, into[0].base));
  if (tip === undefined) return;
  const changed: Pull[] = [];
  for (const pull of into.filter(({ change }) => change.against !== tip)) {
    const document = { ...pull, change: { ...pull.change, against: tip } };
    if (await keepsChange(batch, pull, tip)) changeset.put({ kind: "pull", key: threadKey(pull), document });
    else changed.push(pull);
  }
  for (const pull of changed) await observePull(changeset, pull, { baseMoved: true });
}
