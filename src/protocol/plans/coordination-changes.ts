import { outputsOf } from "../holds/outputs.ts";
import type { Changeset } from "../model/changeset.ts";
import { tasksNear } from "../model/lookups.ts";
import type { StandingDispatch } from "./coordination-file.ts";
import type { CoordinationFile } from "./documents.ts";
import { foldTitle } from "./documents.ts";
import type { NotedDispatch } from "./events.ts";

/** How the dispatches in COORDINATION.md differ from those that were last read. */
export interface DispatchChanges {
  /** Never seen, or refused before and since given another heading or text. */
  fresh: StandingDispatch[];
  /** Refused before, and the same as they were. */
  refused: StandingDispatch[];
  /** Each is an edited copy of one that has had its turn. */
  edited: { dispatch: StandingDispatch; was: NotedDispatch }[];
  /** They had their turn, were removed, and are back. */
  returned: NotedDispatch[];
  removed: NotedDispatch[];
}

export function changesSince(file: CoordinationFile | undefined, standing: StandingDispatch[]): DispatchChanges {
  const known = new Map(file?.dispatches.map((each) => [each.id, each]));
  const ids = new Set(standing.map(({ id }) => id));
  const removed = [...known.values()].filter((each) => !each.removed && !ids.has(each.id));
  const changes: DispatchChanges = { fresh: [], refused: [], edited: [], returned: [], removed };
  const originals = new Set(removed.filter(({ fate }) => fate !== "refused"));
  for (const dispatch of standing) {
    const same = known.get(dispatch.id);
    if (same?.fate === "refused") changes[same.wording === dispatch.wording ? "refused" : "fresh"].push(dispatch);
    else if (same?.removed) changes.returned.push({ ...same, removed: undefined } as NotedDispatch);
    if (same) continue;
    const likeness = ({ traits }: NotedDispatch): number =>
      traits.filter((trait) => dispatch.traits.includes(trait)).length;
    const [was] = [...originals].filter((each) => likeness(each) > 0).sort((a, b) => likeness(b) - likeness(a));
    if (was && originals.delete(was)) changes.edited.push({ dispatch, was });
    else changes.fresh.push(dispatch);
  }
  return changes;
}

/** Whether it is a copy of one of the bot's own records, which always name their stage. */
export async function isRecord(changeset: Changeset, { written, looksRecorded }: StandingDispatch): Promise<boolean> {
  const request = written?.request;
  if (looksRecorded || !request?.stage) return looksRecorded === true;
  const workspace = await changeset.workspace();
  for (const { id: repo } of [workspace.hub, ...workspace.content]) {
    const outputs = outputsOf(workspace, repo, request);
    const near = Array.isArray(outputs) && outputs.length > 0 ? await tasksNear(changeset, repo, outputs) : [];
    const given = near.flatMap(({ stages }) => (request.stage && stages[request.stage].dispatch) ?? []);
    const isSame = (task: string, patterns: string[]): boolean =>
      foldTitle(task) === foldTitle(request.task) && `${patterns}` === `${outputs}`;
    if (given.some(({ task, outputs }) => isSame(task, outputs))) return true;
  }
  return false;
}
