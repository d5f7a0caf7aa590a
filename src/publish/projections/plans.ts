import type { RepoClient } from "../../github/client/client.ts";
import { Postponed } from "../../github/client/errors.ts";
import { promptItem } from "../../github/webhooks/inbox-payloads.ts";
import { sameName } from "../../protocol/identity/roster.ts";
import type { Workspace } from "../../protocol/model/workspace.ts";
import type { PlannedTask } from "../../protocol/plans/documents.ts";
import { awaitedIssues, nextToOpen } from "../../protocol/plans/lookups.ts";
import { renderPlannedIssue } from "../../render/plans.ts";
import { workspaceNotes } from "../../store/keys.ts";
import type { PublishContext } from "../context.ts";
import { withMarker } from "../markers.ts";
import { findOwnWrite } from "../own-writes.ts";

const listsTrailMs = 4000;
// GitHub's clock may be behind the server's.
const clockMarginMs = 3600_000;

/** The bot's own issues, each with the id in its marker. Anybody can copy a marker, so no other issue counts. */
async function markedIssues(client: RepoClient, changedSince?: number): Promise<[id: string, issue: number][]> {
  const creator = await client.github.botLogin();
  const since = changedSince === undefined ? {} : { since: new Date(changedSince).toISOString() };
  const issues = await client.list((rest, page) =>
    rest.issues.listForRepo({ ...page, creator, state: "all", ...since }),
  );
  return issues.flatMap(({ body, user, number }) => {
    const id = /<!-- paidan:v1 plan-([\da-f]+) -->/.exec(body ?? "")?.[1];
    return id !== undefined && sameName(user?.login, creator) ? [[id, number]] : [];
  });
}

/** A lost database may have opened issues that its ledger never showed, even for plans that were lost with it. */
async function recoverAfterRestore({ store, workspace, now }: PublishContext, client: RepoClient): Promise<void> {
  const restored = await store.notes.get(workspace, workspaceNotes.restored);
  if (!restored || (await store.notes.get(workspace, workspaceNotes.plannedIssuesListed)) === restored.at) return;
  const listedFrom = restored.at + listsTrailMs;
  if (now() < listedFrom) throw new Postponed("GitHub's lists may not show the newest issues yet.", listedFrom);
  for (const [id, issue] of await markedIssues(client))
    await store.notes.set(workspace, workspaceNotes.thread(id), issue);
  await store.notes.set(workspace, workspaceNotes.plannedIssuesListed, restored.at);
}

/** The task's issue, opened now unless an earlier try got through. A note holds the number until the ledger does. */
async function issueFor(context: PublishContext, workspace: Workspace, planned: PlannedTask): Promise<number> {
  const { store, state } = context;
  const client = await context.repo(context.workspace);
  await recoverAfterRestore(context, client);
  const note = workspaceNotes.thread(planned.id);
  const noted = await store.notes.get(context.workspace, note);
  if (typeof noted === "number") return noted;
  const look = async (): Promise<number | undefined> =>
    new Map(await markedIssues(client, planned.plannedAt - clockMarginMs)).get(planned.id);
  const found = noted === "sending" ? await findOwnWrite(context, planned.id, look) : undefined;
  if (found !== undefined) return found;
  const body = withMarker(
    renderPlannedIssue(workspace, planned, await awaitedIssues(state, planned)),
    `plan-${planned.id}`,
  );
  const issue = { title: planned.heading, body, labels: ["task"] };
  const begin = (): Promise<void> => store.notes.set(context.workspace, note, "sending");
  // More work can wait: calls and checks for the work in hand go first.
  return (await client.write("lagging", (rest, where) => rest.issues.create({ ...where, ...issue }), begin)).number;
}

/** Opens the issue of one planned task. The decision that takes its number asks for the next. */
export async function publishPlans(context: PublishContext): Promise<undefined> {
  const [workspace, planned] = [await context.state.get("workspace", ""), await nextToOpen(context.state)];
  if (!planned || !workspace || workspace.fault) return;
  const issue = await issueFor(context, workspace, planned);
  await context.store.transaction(async ({ notes, inbox }) => {
    await notes.set(context.workspace, workspaceNotes.thread(planned.id), issue);
    await inbox.add(
      [promptItem(context.workspace, 0, { kind: "planned-issue", id: planned.id, issue })],
      context.now(),
    );
  });
  context.wake("decide", context.workspace);
}
