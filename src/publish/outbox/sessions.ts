import type { RepoClient, Rest, Where } from "../../github/client/client.ts";
import { hasStatus, Postponed, unlessStatus } from "../../github/client/errors.ts";
import { ranks, toIncoming } from "../../github/webhooks/inbox-payloads.ts";
import type { Session } from "../../protocol/bifrost/session.ts";
import type { Workspace } from "../../protocol/model/workspace.ts";
import { renderDuplicate, renderSessionIntro } from "../../render/bifrost.ts";
import { slots, workspaceNotes } from "../../store/keys.ts";
import type { OutboxItem, Write } from "../../store/outbox.ts";
import type { PublishContext } from "../context.ts";
import { digest } from "../markers.ts";
import { commentOnce, openIssueOnce } from "../own-writes.ts";

type SessionWrite = Extract<Write, { kind: "session" }>;

const labels = ["bifrost"];
const lostThreadRetryMs = 500;

/** The session's issue, opened now if it has none. A note holds the number until the ledger does. */
async function threadOf(
  context: PublishContext,
  client: RepoClient,
  workspace: Workspace,
  session: Session,
  item: OutboxItem,
): Promise<number> {
  if (session.issue !== undefined) return session.issue;
  const { store, now } = context;
  const key = session.id.toLowerCase();
  const id = digest([key, session.threadsLost]);
  const note = workspaceNotes.thread(id);
  const noted = await store.notes.get(context.workspace, note);
  if (typeof noted === "number") return noted;
  const issue = { title: session.id, labels, body: renderSessionIntro(workspace, session) };
  const begin = (): Promise<void> => store.notes.set(context.workspace, note, "sending");
  const number = await openIssueOnce(context, client, issue, { id, unsure: noted === "sending" || item.unsure, begin });
  await store.transaction(async ({ notes, inbox }) => {
    await notes.set(context.workspace, note, number);
    const payload = { kind: "threaded", session: key, issue: number } as const;
    await inbox.add([toIncoming(context.workspace, 0, payload, undefined, ranks.fact)], now());
  });
  return number;
}

/** Makes one write to a discussion's thread, after all the earlier ones. Each step is safe to repeat. */
export async function writeToSession(context: PublishContext, item: OutboxItem, write: SessionWrite): Promise<void> {
  const { store, state, now } = context;
  const earlier = await store.outbox.earlier(context.workspace, slots.session(write.session), item.id);
  if (earlier) throw new Postponed("An earlier turn comes first.", Math.max(earlier.dueAt, now() + 1));
  const [workspace, session] = [await state.get("workspace", ""), await state.get("session", write.session)];
  if (!workspace || !session) return;
  const client = await context.repo(context.workspace);
  const issue = await threadOf(context, client, workspace, session, item);
  if (write.duplicate === issue) return;
  const issue_number = write.duplicate ?? issue;
  const words = write.duplicate ? renderDuplicate(workspace, { ...session, issue }) : write.body;
  const body = write.commented ? undefined : words;
  const id = digest([item.key, write.session]);
  const begin = async (): Promise<void> => void (await store.outbox.begin(item.id, write));
  try {
    if (body !== undefined)
      await commentOnce(context, client, { issue_number, body }, { id, unsure: item.unsure, begin });
  } catch (error) {
    if (!hasStatus(error, 410)) throw error;
    if (write.duplicate) return;
    const place = { number: issue, isPull: false, title: "", sender: { id: 0, login: "ghost" } };
    await store.inbox.add(
      [toIncoming(context.workspace, now(), { kind: "issue-news", ...place, news: "deleted" })],
      now(),
    );
    throw new Postponed("The thread was deleted, and a new one is needed.", now() + lostThreadRetryMs);
  }
  const change = write.duplicate
    ? ({ state: "closed", state_reason: "not_planned" } as const)
    : write.state && { state: write.state };
  if (body !== undefined && (write.label || change)) await store.outbox.begin(item.id, { ...write, commented: true });
  const send = (request: (rest: Rest, where: Where) => Promise<{ data: unknown }>): Promise<unknown> =>
    unlessStatus(client.write("call", request), 410);
  if (write.label) await send((rest, where) => rest.issues.addLabels({ ...where, issue_number, labels }));
  if (change) await send((rest, where) => rest.issues.update({ ...where, issue_number, ...change }));
}
