import { hasStatus, isPermanent, Postponed } from "../../github/client/errors.ts";
import type { Priority } from "../../github/write/budget.ts";
import { priorityFor } from "../../github/write/task-priority.ts";
import { stageNames } from "../../protocol/model/stages.ts";
import { currentAttempt } from "../../protocol/model/task.ts";
import { threadKey } from "../../protocol/model/values.ts";
import { slots, taskOfCallSlot } from "../../store/keys.ts";
import type { OutboxItem, Write } from "../../store/outbox.ts";
import type { PublishContext } from "../context.ts";
import { digest } from "../markers.ts";
import { commentOnce, openIssueOnce } from "../own-writes.ts";
import { removeLabel } from "../projections/labels.ts";
import { isGone, keepsMissing } from "../retry.ts";
import { closeIssue } from "./close-issue.ts";
import { writeToSession } from "./sessions.ts";

type DispatchWrite = Extract<Write, { kind: "dispatch" }>;

class Overtaken extends Error {}

async function begin({ store }: PublishContext, item: OutboxItem, write: Write): Promise<void> {
  if (!(await store.outbox.begin(item.id, write))) throw new Overtaken();
}

// Half a minute of tries. A label that is stuck for longer must not keep the task's next agent waiting.
const triesAtLabel = 8;

/** A call waits until the label that led to it is off, or its agent might find that it can't be applied again. */
async function awaitLabel({ store, workspace }: PublishContext, { id, slot }: OutboxItem): Promise<void> {
  const task = taskOfCallSlot(slot);
  const removal = task && (await store.outbox.earlier(workspace, slots.unlabel(task), id));
  if (removal && removal.attempts < triesAtLabel) throw new Postponed("A label comes off first.", removal.dueAt);
}

/** A task's first call begins more work, so it gives way to the writes that finish what is begun. */
async function priorityOf(context: PublishContext, { slot, write }: OutboxItem): Promise<Priority> {
  if (write.kind === "unlabel") return priorityFor(context, slot ? Number(slot.split(":")[1]) : undefined);
  const number = taskOfCallSlot(slot);
  const task = number === undefined ? undefined : await context.state.get("task", number);
  const attempt = task?.current === stageNames[0] ? currentAttempt(task) : undefined;
  const isFirst = attempt?.number === 1 && attempt.acknowledgedAt === undefined && task?.stalls.length === 0;
  return priorityFor(context, number, isFirst ? "opening" : "call");
}

/** GitHub keeps no list of these events, so one that had no clear answer is sent again, under the same `id`. */
async function sendDispatch(context: PublishContext, item: OutboxItem, write: DispatchWrite): Promise<void> {
  const client = await context.repo(context.workspace);
  const event = {
    event_type: "paidan",
    client_payload: { id: digest([context.workspace, item.key]), ...write.payload },
  };
  await client.write(
    await priorityOf(context, item),
    (rest, where) => rest.repos.createDispatchEvent({ ...where, ...event }),
    () => begin(context, item, write),
  );
}

async function send(context: PublishContext, item: OutboxItem, write: Write): Promise<void> {
  if (write.kind === "inbox") return;
  if (write.kind === "dispatch") return sendDispatch(context, item, write);
  if (write.kind === "session") return writeToSession(context, item, write);
  const client = await context.repo(write.kind === "issue" ? write.repo : write.thread.repo);
  const id = digest([item.key, "body" in write && write.body]);
  const priority = await priorityOf(context, item);
  const once = { id, priority, unsure: item.unsure, begin: () => begin(context, item, write) };
  if (write.kind === "issue") return void (await openIssueOnce(context, client, write, once));
  const issue_number = write.thread.number;
  if (write.kind === "comment") return commentOnce(context, client, { issue_number, body: write.body }, once);
  if (write.kind === "close") return closeIssue(client, issue_number, item);
  if (write.kind === "unlabel") return removeLabel(client, priority, { issue_number, name: write.label });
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

/** Makes one write of the outbox. After a crash or an unclear answer, it looks for its marker before sending again. */
export async function deliver(context: PublishContext, item: OutboxItem): Promise<void> {
  const { write } = item;
  await awaitLabel(context, item);
  try {
    await send(context, item, write);
  } catch (error) {
    if (error instanceof Overtaken) return;
    const takesNoComments = hasStatus(error, 404, 422) ? keepsMissing(item) : isPermanent(error);
    const elsewhere = write.kind === "comment" && takesNoComments ? write.otherwise : undefined;
    if (write.kind !== "comment" || !elsewhere || threadKey(elsewhere) === threadKey(write.thread)) throw error;
    return deliver(context, { ...item, write: { kind: "comment", thread: elsewhere, body: write.body } });
  }
  await context.store.clocks.restartIfLate(context.workspace, write, context.now());
  await context.store.outbox.finish(item.id, context.now());
}
