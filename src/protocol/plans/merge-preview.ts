import { scheduleRecheck } from "../gate/recheck-timers.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Pull } from "../model/pull.ts";
import { recordFiles } from "../model/record-files.ts";
import type { Account } from "../model/values.ts";
import { takeCoordination } from "./coordination.ts";
import type { MergePreview, Origin } from "./coordination-file.ts";

const mostProblems = 10;

/** Who pushed to the pull request's branch, and who first pushed its commits anywhere. */
async function originOf(changeset: Changeset, pull: Pull): Promise<Origin> {
  const { repo, head, headRef, fork, change } = pull;
  if (fork || headRef === undefined) return "unknown";
  const [own, anywhere = []] = await Promise.all([changeset.facts.pushes(repo, headRef), changeset.facts.pushes(repo)]);
  if (own?.[0]?.commit !== head) scheduleRecheck(changeset, pull);
  const firstPushers = new Map(anywhere.map(({ commit, by }) => [commit, by]));
  const pushers = [
    ...(own ?? []).map(({ by }) => by),
    ...change.commits.flatMap((commit) => firstPushers.get(commit) ?? []),
  ];
  return !own?.length || pushers.includes(undefined) ? "unknown" : { pushers: pushers as Account[] };
}

/** Tries the pull request's COORDINATION.md as if it were merged, and undoes that. */
export async function previewMerge(changeset: Changeset, pull: Pull): Promise<MergePreview | undefined> {
  const { hub, roster, fault } = await changeset.workspace();
  if (roster?.plans !== "coordination" || fault || pull.repo !== hub.id) return undefined;
  const blob = pull.change.files.find(([path]) => path === recordFiles.COORDINATION.path)?.[1];
  if (!blob || pull.base !== (await changeset.facts.defaultBranch(hub.id))) return undefined;
  const reading = await changeset.facts.coordination(blob);
  if ("problem" in reading) return { starts: [], problems: [reading.problem] };
  const undo = changeset.savepoint();
  const { starts, problems } = await takeCoordination(changeset, pull.head, reading.dispatches, async (fresh) => {
    const origin = await originOf(changeset, pull);
    return new Map(fresh.map(({ id }) => [id, origin]));
  });
  undo();
  return starts.length + problems.length > 0 ? { starts, problems: problems.slice(0, mostProblems) } : undefined;
}
