import { createHash } from "node:crypto";
import type { Outcome } from "../../protocol/decide.ts";
import { entriesOf, writesFrom } from "../../protocol/identity/accounts.ts";
import type { Act } from "../../protocol/identity/speaker.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import { taskOfThread } from "../../protocol/model/lookups.ts";
import type { Notice } from "../../protocol/model/notices.ts";
import type { Request } from "../../protocol/model/requests.ts";
import { currentAttempt, type Task } from "../../protocol/model/task.ts";
import { turnOf } from "../../protocol/model/turn.ts";
import { type Account, threadKey } from "../../protocol/model/values.ts";
import { languageOf } from "../../protocol/model/workspace.ts";
import { loadContext } from "../../render/load-context.ts";
import { renderAlert, renderHelp, renderStatus } from "../../render/notices.ts";
import { renderRefusal } from "../../render/refusals.ts";
import { renderStale } from "../../render/stale.ts";
import { slots } from "../../store/keys.ts";
import type { Awaiting, Intent, Write } from "../../store/outbox.ts";
import type { Batch } from "../decide/batch.ts";
import type { Decision } from "../decide/decision.ts";
import { callWrite } from "./calls.ts";
import { sessionIntent } from "./session-writes.ts";

async function writeFor(changeset: Changeset, notice: Notice): Promise<Write | undefined> {
  if (notice.kind === "call") return callWrite(changeset, notice);
  if (notice.kind !== "alert" && notice.kind !== "stale" && notice.kind !== "status" && notice.kind !== "help")
    return undefined;
  const { thread } = notice;
  const context = await loadContext(changeset, changeset.facts.hasToken, await taskOfThread(changeset, thread), thread);
  const { task } = context;
  if (notice.kind === "stale") return task && { kind: "comment", thread, body: renderStale({ ...context, task }) };
  if (notice.kind === "alert") return { kind: "comment", thread, body: renderAlert(notice, context) };
  return {
    kind: "comment",
    thread,
    body: notice.kind === "status" ? renderStatus(context) : renderHelp(languageOf(context.workspace)),
  };
}

/** The comments that a decision calls for. `id` tells this decision from every other. */
export async function noticesOf({ changeset }: Decision, id: string): Promise<Intent[]> {
  const calls = [...changeset.turns].flatMap(([task, turn]): Notice[] => (turn ? [{ kind: "call", task, turn }] : []));
  const intents: Intent[] = [];
  for (const [index, notice] of [...changeset.notices, ...calls].entries()) {
    const key = `notice:${id}:${index}`;
    if (notice.kind === "session") intents.push(await sessionIntent(changeset, notice, key));
    const write = await writeFor(changeset, notice);
    if (write) intents.push({ key, write, slot: notice.kind === "call" ? slots.call(notice.task) : undefined });
  }
  return intents;
}

/** Refusals that only say who the speaker is not, which anybody can provoke. */
async function isStranger({ changeset }: Decision, act: Act): Promise<boolean> {
  if (changeset.speaker !== undefined || !("account" in act.from)) return false;
  return entriesOf(await changeset.workspace(), act.from.account).length === 0;
}

/** Whether a comment, or a change to the card of the thread's own task, shows that the command was taken. */
async function isShown({ changeset }: Decision, { thread }: Act): Promise<boolean> {
  if (changeset.notices.length > 0) return true;
  const task = await taskOfThread(changeset, thread);
  if (task?.repo === undefined || task.stalls.includes("issue-deleted")) return false;
  return changeset.events.some((event) => {
    const subject = event.type === "ForceUnlock" ? event.what : event;
    return event.type !== "LessonNoted" && "task" in subject && subject.task === task.number;
  });
}

/** Set if the account has the turn, so that its deadline depends on when the reply is posted. */
async function awaitedBy(changeset: Changeset, task: Task, account: Account): Promise<Awaiting | undefined> {
  const workspace = await changeset.workspace();
  const turn = workspace.roster && turnOf(task, workspace.roster);
  return writesFrom(workspace, turn?.agent, account) ? { task: task.number, since: changeset.at } : undefined;
}

export interface Asked {
  act: Act;
  requests: Request[];
  /** The comment to react to. With none, a reaction goes on the thread. */
  comment?: { id: number; onDiff?: true };
}

// Another bot may answer every reply, so an account gets only so many copies of one answer, and so many refusals in
// one attempt. After that it gets reactions, which nobody answers.
const mostAnswersToAsking = 3;
const mostAlertsForReports = 5;
const mostRefusals = 25;

function keyFor(kind: string, occasion: unknown[]): string {
  return `${kind}:${createHash("sha256").update(JSON.stringify(occasion)).digest("base64url")}`;
}

/** Takes `/status` and `/help` out of the notices, and answers each unless it has been answered so often enough. */
async function answerAsking(batch: Batch, { changeset, intents, cause }: Decision, sender: unknown): Promise<void> {
  for (const notice of changeset.notices.filter(({ kind }) => kind === "status" || kind === "help")) {
    const write = await writeFor(changeset, notice);
    const slot = keyFor("answers", [sender, write]);
    if (write && (await batch.runtime.store.outbox.count(batch.workspace, slot)) < mostAnswersToAsking) {
      intents.push({ key: `${notice.kind}:${cause}`, slot, write });
    }
    changeset.notices.splice(changeset.notices.indexOf(notice), 1);
  }
}

/** Does the same for the alert that follows a `/fail`. The failure is recorded whether or not it is announced. */
async function answerReports(batch: Batch, { changeset, intents, cause }: Decision, attempt: unknown[]): Promise<void> {
  for (const [index, notice] of [...changeset.notices].entries()) {
    if (notice.kind !== "alert" || notice.failure.cause.code !== "reported") continue;
    const write = await writeFor(changeset, notice);
    const slot = keyFor("reports", [...attempt, notice.failure.agent, notice.failure.kind]);
    if (write && (await batch.runtime.store.outbox.count(batch.workspace, slot)) < mostAlertsForReports) {
      intents.push({ key: `report:${cause}:${index}`, slot, write });
    }
    changeset.notices.splice(changeset.notices.indexOf(notice), 1);
  }
}

/** Every command gets an answer: the card or a reaction if it is accepted, a reply if it is refused. */
export async function answer(
  batch: Batch,
  decision: Decision,
  { act, requests, comment }: Asked,
  outcome: Outcome,
): Promise<void> {
  const { changeset, cause, intents } = decision;
  const { thread } = act;
  const react = (content: "+1" | "confused"): void => {
    const write = { kind: "reaction", thread, comment: comment?.id, onDiff: comment?.onDiff, content } as const;
    intents.push({ key: `reaction:${cause}`, write });
  };
  const { refusal, accepted, skipped, objected } = outcome;
  const account = "account" in act.from ? act.from.account : undefined;
  const intentsBefore = intents.length;
  const task = await taskOfThread(changeset, thread);
  const attempt = [task?.number ?? threadKey(thread), task && currentAttempt(task)?.number];
  await answerAsking(batch, decision, account?.id);
  await answerReports(batch, decision, attempt);
  if (!refusal) {
    const shown = intents.length > intentsBefore || (await isShown(decision, act));
    if (!shown && comment && accepted.some((kind) => kind !== "ack")) react("+1");
    return;
  }
  const stranger = await isStranger(decision, act);
  const objects = objected && changeset.events.some(({ type }) => type === "Objected");
  const occasion = [...attempt, changeset.speaker ?? account?.login, refusal, ...(objects ? [cause] : [])];
  const key = stranger ? `stranger:${threadKey(thread)}` : keyFor("refusal", occasion);
  const isRepeat = await batch.runtime.store.outbox.has(batch.workspace, key);
  if (isRepeat && stranger) {
    // A stranger must not be able to make the bot spend calls.
    if (changeset.events.length === 0) for (const wanted of Object.values(changeset.reread)) wanted.clear();
    return;
  }
  const slot = keyFor("refusals", [...attempt, account?.id]);
  // A new objection's reply is also its call, so it is always written.
  if (isRepeat || (!objects && (await batch.runtime.store.outbox.count(batch.workspace, slot)) >= mostRefusals)) {
    return react("confused");
  }
  const context = await loadContext(changeset, changeset.facts.hasToken, task, thread);
  const reply = { to: account?.login, accepted, skipped, objected, speaker: changeset.speaker, requests };
  const body = renderRefusal(refusal, context, reply);
  const awaited = task && account && (await awaitedBy(changeset, task, account));
  intents.push({ key, slot, write: { kind: "comment", thread, body, awaited } });
}
