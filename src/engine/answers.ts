import { createHash } from "node:crypto";
import type { Outcome } from "../protocol/decide.ts";
import type { Draft } from "../protocol/draft.ts";
import { homeThread, taskOfThread } from "../protocol/lookups.ts";
import type { Notice } from "../protocol/notices.ts";
import type { Request } from "../protocol/requests.ts";
import { type Act, entriesOf } from "../protocol/speaker.ts";
import { currentAttempt, pullOf } from "../protocol/task.ts";
import { threadKey } from "../protocol/values.ts";
import { languageOf } from "../protocol/workspace.ts";
import { renderAlert, renderCall, renderHelp, renderOrphanTitle, renderStatus } from "../render/notices.ts";
import { renderRefusal } from "../render/refusals.ts";
import { sceneOf } from "../render/scene.ts";
import { callSlot } from "../store/clocks.ts";
import type { Intent, Write } from "../store/outbox.ts";
import type { Decision } from "./decision.ts";
import type { Round } from "./round.ts";
import { sessionIntent } from "./session-writes.ts";

async function writeFor(draft: Draft, notice: Notice): Promise<Write | undefined> {
  if (notice.kind === "call") {
    const scene = await sceneOf(draft, draft.facts.hasToken, await draft.get("task", notice.task));
    const [body, { task, workspace }] = [renderCall(notice, scene), scene];
    const thread = task && (await homeThread(draft, task));
    if (thread) return { kind: "comment", thread, body, otherwise: pullOf(task) };
    return {
      kind: "issue",
      repo: workspace.hub.id,
      title: renderOrphanTitle(notice.task, languageOf(workspace)),
      body,
      labels: [],
    };
  }
  if (notice.kind !== "alert" && notice.kind !== "status" && notice.kind !== "help") return undefined;
  const { thread } = notice;
  const scene = await sceneOf(draft, draft.facts.hasToken, await taskOfThread(draft, thread), thread);
  if (notice.kind === "alert") return { kind: "comment", thread, body: renderAlert(notice, scene) };
  return {
    kind: "comment",
    thread,
    body: notice.kind === "status" ? renderStatus(scene) : renderHelp(languageOf(scene.workspace)),
  };
}

/** The comments that a decision calls for. `id` tells this decision from every other. */
export async function noticesOf({ draft }: Decision, id: string): Promise<Intent[]> {
  const calls = [...draft.turns].flatMap(([task, turn]): Notice[] => (turn ? [{ kind: "call", task, turn }] : []));
  const intents: Intent[] = [];
  for (const [index, notice] of [...draft.notices, ...calls].entries()) {
    if (notice.kind === "session") intents.push(await sessionIntent(draft, notice, `notice:${id}:${index}`));
    const write = await writeFor(draft, notice);
    if (write)
      intents.push({
        key: `notice:${id}:${index}`,
        write,
        slot: notice.kind === "call" ? callSlot(notice.task) : undefined,
      });
  }
  return intents;
}

/** Refusals that only say who the speaker is not, which anybody can provoke. */
async function isStranger({ draft }: Decision, act: Act): Promise<boolean> {
  if (draft.speaker !== undefined || !("account" in act.from)) return false;
  return entriesOf(await draft.workspace(), act.from.account).length === 0;
}

/** Whether a comment, or a change to the card of the thread's own task, shows that the command was taken. */
async function isShown({ draft }: Decision, { thread }: Act): Promise<boolean> {
  if (draft.notices.length > 0) return true;
  const task = await taskOfThread(draft, thread);
  if (task?.repo === undefined || task.stalls.includes("issue-deleted")) return false;
  return draft.events.some((event) => {
    const subject = event.type === "ForceUnlock" ? event.what : event;
    return event.type !== "LessonNoted" && "task" in subject && subject.task === task.number;
  });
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
const mostRefusals = 25;

function keyFor(kind: string, occasion: unknown[]): string {
  return `${kind}:${createHash("sha256").update(JSON.stringify(occasion)).digest("base64url")}`;
}

/** Takes `/status` and `/help` out of the notices, and answers each unless it has been answered so often enough. */
async function answerAsking(round: Round, { draft, intents, cause }: Decision, sender: unknown): Promise<void> {
  for (const notice of draft.notices.filter(({ kind }) => kind === "status" || kind === "help")) {
    const write = await writeFor(draft, notice);
    const slot = keyFor("answers", [sender, write]);
    if (write && (await round.runtime.store.outbox.count(round.workspace, slot)) < mostAnswersToAsking) {
      intents.push({ key: `${notice.kind}:${cause}`, slot, write });
    }
    draft.notices.splice(draft.notices.indexOf(notice), 1);
  }
}

/** Every command gets an answer: the card or a reaction if it is accepted, a reply if it is refused. */
export async function answer(
  round: Round,
  decision: Decision,
  { act, requests, comment }: Asked,
  outcome: Outcome,
): Promise<void> {
  const { draft, cause, intents } = decision;
  const { thread } = act;
  const react = (content: "+1" | "confused"): void => {
    const write = { kind: "reaction", thread, comment: comment?.id, onDiff: comment?.onDiff, content } as const;
    intents.push({ key: `reaction:${cause}`, write });
  };
  const { refusal, accepted, skipped, objected } = outcome;
  const account = "account" in act.from ? act.from.account : undefined;
  const intentsBefore = intents.length;
  await answerAsking(round, decision, account?.id);
  if (!refusal) {
    const shown = intents.length > intentsBefore || (await isShown(decision, act));
    if (!shown && comment && accepted.some((kind) => kind !== "ack")) react("+1");
    return;
  }
  const task = await taskOfThread(draft, thread);
  const stranger = await isStranger(decision, act);
  const attempt = [task?.number ?? threadKey(thread), task && currentAttempt(task)?.number];
  const objects = objected && draft.events.some(({ type }) => type === "Objected");
  const occasion = [...attempt, draft.speaker ?? account?.login, refusal, ...(objects ? [cause] : [])];
  const key = stranger ? `stranger:${threadKey(thread)}` : keyFor("refusal", occasion);
  const isRepeat = await round.runtime.store.outbox.has(round.workspace, key);
  if (isRepeat && stranger) {
    // A stranger must not be able to make the bot spend calls.
    if (draft.events.length === 0) for (const wanted of Object.values(draft.reread)) wanted.clear();
    return;
  }
  const slot = keyFor("refusals", [...attempt, account?.id]);
  // A new objection's reply is also its call, so it is always written.
  if (isRepeat || (!objects && (await round.runtime.store.outbox.count(round.workspace, slot)) >= mostRefusals)) {
    return react("confused");
  }
  const scene = await sceneOf(draft, draft.facts.hasToken, task, thread);
  const reply = { to: account?.login, accepted, skipped, objected, speaker: draft.speaker, requests };
  const body = renderRefusal(refusal, scene, reply);
  intents.push({ key, slot, write: { kind: "comment", thread, body } });
}
