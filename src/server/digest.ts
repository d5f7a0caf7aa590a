import type { Digest } from "../api/digest.ts";
import type { Instant } from "../protocol/model/values.ts";
import { languageOf, type Workspace } from "../protocol/model/workspace.ts";
import { digestReport, reportText } from "../render/digest.ts";
import { digestView, type NeedView, needViews } from "../render/digest-views.ts";
import { readActivitySince } from "../store/digest.ts";
import { readNeeds, withPulls } from "../store/needs.ts";
import type { Store } from "../store/store.ts";

export async function needsOf(store: Store, workspace: Workspace, now: Instant): Promise<NeedView[]> {
  const state = store.state(workspace.hub.id);
  return needViews(await withPulls(state, await readNeeds(store, state, now)), workspace);
}

/** For the API and the command line alike. */
export async function digestOf(store: Store, workspace: Workspace, since: Instant, until: Instant): Promise<Digest> {
  const activity = await readActivitySince(store, store.state(workspace.hub.id), since);
  const view = digestView(workspace, { since, until }, activity, await needsOf(store, workspace, until));
  return { ...view, text: reportText(digestReport(view, languageOf(workspace))) };
}
