import { hasStatus, isPermanent, Postponed } from "../../github/client/errors.ts";
import { threadKey } from "../../protocol/model/values.ts";
import { slots, taskOfCallSlot } from "../../store/keys.ts";
import type { OutboxItem, Write } from "../../store/outbox.ts";
import type { PublishContext } from "../context.ts";
import { digest, findComment, findMarked, withMarker } from "../markers.ts";
import { findOwnWrite } from "../own-writes.ts";
import { removeLabel } from "../projections/labels.ts";
import { isGone, keepsMissing } from "../retry.ts";
import { writeToSession } from "./sessions.ts";

class Overtaken extends Error {}

const recentIssues = 100;
// Half a minute of tries. A label that is stuck for longer must not keep the task's next agent waiting.
const triesAtLabel = 8;

/** A call waits until the label that led to it is off, or its agent might find that it can't be applied again. */
async function awaitLabel({ store, workspace }: PublishContext, { id, slot }: OutboxItem): Promise<void> {
  const task = taskOfCallSlot(slot);
  const removal = task && (await store.outbox.earlier(workspace, slots.unlabel(task), id));
  if (removal && removal.attempts < triesAtLabel) throw new Postponed("A label comes off first.", removal.dueAt);
}

async function send(context: PublishContext, item: OutboxItem, write: Write): Promise<void> {
  if (write.kind === "session") return writeToSession(context, item, write);
  const client = await context.repo(write.kind === "issue" ? write.repo : write.thread.repo);
  const id = digest([item.key, "body" in write && write.body]);
  const begin = async (): Promise<void> => {
    if (!(await context.store.outbox.begin(item.id, write))) throw new Overtaken();
  };
  if (write.kind === "issue") {
    const { title, labels } = write;
    const creator = await context.github.botLogin();
    const recent = { creator, state: "all", per_page: recentIssues } as const;
    const look = async (): Promise<unknown> =>
      findMarked(client, await client.read((rest, where) => rest.issues.listForRepo({ ...where, ...recent })), id);
    if (item.unsure && (await findOwnWrite(context, id, look))) return;
    await client.write(
      "call",
      (rest, where) => rest.issues.create({ ...where, title, labels, body: withMarker(write.body, id) }),
      begin,
    );
    return;
  }
  const issue_number = write.thread.number;
  if (write.kind === "comment") {
    if (item.unsure && (await findOwnWrite(context, id, () => findComment(client, issue_number, id)))) return;
    await client.write(
      "call",
      (rest, where) => rest.issues.createComment({ ...where, issue_number, body: withMarker(write.body, id) }),
      begin,
    );
  } else if (write.kind === "unlabel") {
    await removeLabel(client, "call", { issue_number, name: write.label });
  } else {
    const { comment: comment_id, content } = write;
    try {
      await client.write("lagging", (rest, where) =>
        comment_id === undefined
          ? rest.reactions.createForIssue({ ...where, issue_number, content })
          : write.onDiff
            ? rest.reactions.createForPullRequestReviewComment({ ...where, comment_id, content })
            : rest.reactions.createForIssueComment({ ...where, comment_id, content }),
      );
    } catch (error) {
      if (!isGone(error, item)) throw error;
      context.log.info({ workspace: context.workspace, write: item.key }, "Left out a reaction to something deleted");
    }
  }
}

/** Makes one write of the outbox. After a crash or an unclear answer, it looks for its marker before sending again. */
export async function deliver(context: PublishContext, item: OutboxItem): Promise<void> {
  const { write } = item;
  await awaitLabel(context, item);
  try {
    await send(context, item, write);
  } catch (error) {
    if (error instanceof Overtaken) return;
    const isShut = hasStatus(error, 404, 422) ? keepsMissing(item) : isPermanent(error);
    const elsewhere = write.kind === "comment" && isShut ? write.otherwise : undefined;
    if (write.kind !== "comment" || !elsewhere || threadKey(elsewhere) === threadKey(write.thread)) throw error;
    return deliver(context, { ...item, write: { kind: "comment", thread: elsewhere, body: write.body } });
  }
  await context.store.outbox.finish(item.id, context.now());
}
