import { createHash } from "node:crypto";
import type { Outcome } from "../protocol/decide.ts";
import { homeThread, pullOfTask, taskOfThread } from "../protocol/lookups.ts";
import type { Notice } from "../protocol/notices.ts";
import type { Refusal } from "../protocol/refusals.ts";
import type { Request } from "../protocol/requests.ts";
import { type Act, entriesOf } from "../protocol/speaker.ts";
import type { State } from "../protocol/state.ts";
import { currentAttempt, pullOf, type Task } from "../protocol/task.ts";
import { type Thread, threadKey } from "../protocol/values.ts";
import { languageOf } from "../protocol/workspace.ts";
import { requestText } from "../render/commands.ts";
import { renderAlert, renderCall, renderHelp, renderOrphanTitle, renderStatus } from "../render/notices.ts";
import { renderRefusal } from "../render/refusals.ts";
import type { Scene } from "../render/view.ts";
import { callSlot } from "../store/clocks.ts";
import type { Intent, Write } from "../store/outbox.ts";
import type { Decision } from "./decision.ts";
import type { Round } from "./round.ts";
import { sessionIntent } from "./session-writes.ts";

export async function sceneOf(state: State, task: Task | undefined, thread?: Thread): Promise<Scene> {
  const workspace = await state.get("workspace", "");
  if (!workspace) throw new Error("There is no workspace to speak about.");
  const pull = (task && (await pullOfTask(state, task))) ?? (thread && (await state.get("pull", threadKey(thread))));
  return { workspace, task, pull };
}

async function writeFor(state: State, notice: Notice): Promise<Write | undefined> {
  if (notice.kind === "call") {
    const scene = await sceneOf(state, await state.get("task", notice.task));
    const [body, { task, workspace }] = [renderCall(notice, scene), scene];
    const thread = task && (await homeThread(state, task));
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
  const scene = await sceneOf(state, await taskOfThread(state, thread), thread);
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

/** A command that only lacks its `as` is handed back whole, so that it can be posted as it stands. */
function withOwnWords(refusal: Refusal, requests: Request[], { accepted }: Outcome, { workspace }: Scene): Refusal {
  const request = requests.filter(({ kind }) => kind !== "dispatch")[
    accepted.filter((kind) => kind !== "dispatch").length
  ];
  const isMeant = refusal.code === "say-who" && refusal.command === `/${request?.kind}` && request?.kind !== "bifrost";
  return isMeant && request ? { ...refusal, command: requestText(request, languageOf(workspace)) } : refusal;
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
  comment?: number;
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
    intents.push({ key: `reaction:${cause}`, write: { kind: "reaction", thread, comment, content } });
  };
  const { refusal, accepted, skipped } = outcome;
  if (!refusal) {
    const shown = await isShown(decision, act);
    if (!shown && comment !== undefined && requests.some(({ kind }) => kind !== "ack")) react("+1");
    return;
  }
  const task = await taskOfThread(draft, thread);
  const login = "account" in act.from ? act.from.account.login : undefined;
  const stranger = await isStranger(decision, act);
  const occasion = [
    task?.number ?? threadKey(thread),
    task && currentAttempt(task)?.number,
    draft.speaker ?? login,
    refusal,
  ];
  const key = stranger
    ? `stranger:${threadKey(thread)}`
    : `refusal:${createHash("sha256").update(JSON.stringify(occasion)).digest("base64url")}`;
  if (await round.runtime.store.outbox.has(round.workspace, key)) {
    if (!stranger) return react("confused");
    // A stranger must not be able to make the bot spend calls.
    if (draft.events.length === 0) for (const wanted of Object.values(draft.reread)) wanted.clear();
    return;
  }
  const scene = await sceneOf(draft, task, thread);
  const body = renderRefusal(withOwnWords(refusal, requests, outcome, scene), scene, { to: login, accepted, skipped });
  intents.push({ key, write: { kind: "comment", thread, body } });
}
