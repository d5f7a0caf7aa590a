import { controllerOf, milliseconds, sameName } from "../identity/roster.ts";
import { type Act, authorise, isRefusal } from "../identity/speaker.ts";
import type { Changeset } from "../model/changeset.ts";
import { timerKeys } from "../model/keys.ts";
import type { Refusal, Ruling } from "../model/refusals.ts";
import type { BifrostRequest, Request, SummaryRequest } from "../model/requests.ts";
import type { State } from "../model/state.ts";
import type { Actor, Thread } from "../model/values.ts";
import { copiedFrom } from "./copied-answers.ts";
import { lensFor } from "./lenses.ts";
import { codePointsIn, sessionLimits } from "./limits.ts";
import { relatedConclusions } from "./related-conclusions.ts";
import { route } from "./routing.ts";
import { askerOf, type Session, sessionKey } from "./session.ts";

export async function sessionOfThread(state: State, { repo, number }: Thread): Promise<Session | undefined> {
  if ((await state.get("workspace", ""))?.hub.id !== repo) return undefined;
  return (await state.find("session", { equal: [`issue:${number}`] }))[0];
}

/** With no comment, it is the issue's body that was edited. */
export async function noteEdit(changeset: Changeset, thread: Thread, comment: number | undefined): Promise<void> {
  const session = await sessionOfThread(changeset, thread);
  const turn = session?.turns.findIndex((each) => each.comment === comment) ?? -1;
  const isTurn = comment === undefined ? turn === 0 && session?.turns[0]?.by.strength !== "token" : turn >= 0;
  if (session && isTurn && !session.editedTurns?.includes(turn))
    await changeset.emit({ type: "SessionTurnEdited", session: session.id, turn });
}

async function isOwnThread(changeset: Changeset, act: Act, session: Session): Promise<boolean> {
  return (
    "account" in act.from &&
    act.thread.number === session.issue &&
    act.thread.repo === (await changeset.workspace()).hub.id
  );
}

function speakerIn(
  changeset: Changeset,
  act: Act,
  as: string | undefined,
  likely: (string | undefined)[],
): Promise<Actor | Refusal> {
  return authorise(changeset, act, { command: "bifrost", as, likely });
}

function checkLength(session: string, text: string): Ruling {
  const [length, limit] = [codePointsIn(text), sessionLimits.message];
  return length > limit ? { code: "message-too-long", session, length, limit } : undefined;
}

async function open(changeset: Changeset, id: string, issue?: number): Promise<Session> {
  await changeset.emit({ type: "SessionOpened", session: id, issue });
  return (await changeset.get("session", sessionKey(id))) as Session;
}

/** An issue is titled with a session's id. True if it is the first, and so becomes the session's thread. */
export async function adoptThread(changeset: Changeset, thread: Thread, id: string): Promise<boolean> {
  const session = await changeset.get("session", sessionKey(id));
  if (session) changeset.notices.push({ kind: "session", session: session.id, says: "duplicate", thread });
  else await open(changeset, id, thread.number);
  return !session;
}

async function takeTurn(
  changeset: Changeset,
  act: Act,
  request: BifrostRequest,
  known: Session | undefined,
): Promise<Ruling> {
  const likely = known ? [...known.awaiting.map(({ agent }) => agent), askerOf(known)] : [];
  const by = await speakerIn(changeset, act, request.as, likely);
  if (isRefusal(by)) return by;
  const session = known ?? (await open(changeset, request.session));
  const { id, turns } = session;
  const { message, speaker } = request;
  const question = turns.findLast((turn) => turn.lens !== undefined && turn.message !== "");
  if (message === "" && (!question || request.targets.length === 0)) return { code: "empty-message", session: id };
  if (turns.length >= sessionLimits.turns) return { code: "session-full", session: id, limit: sessionLimits.turns };
  const routed = checkLength(id, message) ?? route(await changeset.roster(), session, by.agent, request.targets);
  if (isRefusal(routed)) return routed;
  const { to, passTo, isQuestion } = routed;
  const passesRound = message === "" || (question?.passTo !== undefined && question.to.includes(by.agent));
  const chosen = passesRound ? question?.lens : lensFor(message, question?.lens);
  const lens = isQuestion ? (request.lens ?? chosen) : undefined;
  const withContext = request.context ?? (passesRound && isQuestion ? question?.context !== undefined : true);
  const related =
    withContext && isQuestion ? await relatedConclusions(changeset, id, message || (question?.message ?? "")) : [];
  const context = withContext ? { related } : undefined;
  await changeset.emit({
    type: "SessionTurnTaken",
    session: id,
    turn: { by, at: changeset.at, comment: act.comment, speaker, message, to, passTo, lens, context },
  });
  const relayed = !(await isOwnThread(changeset, act, session));
  changeset.notices.push({ kind: "session", session: id, says: "turn", turn: turns.length, relayed });
  changeset.timers.set(
    timerKeys.session(sessionKey(id)),
    changeset.at + milliseconds((await changeset.roster()).bifrost.dormantAfter),
  );
  return undefined;
}

async function end(
  changeset: Changeset,
  act: Act,
  session: Session,
  by: Actor,
  conclusion?: Session["endings"][number]["conclusion"],
): Promise<Ruling> {
  await changeset.emit({ type: "SessionEnded", session: session.id, by, conclusion });
  const relayed = !(await isOwnThread(changeset, act, session));
  changeset.notices.push({
    kind: "session",
    session: session.id,
    says: "ending",
    ending: session.endings.length,
    relayed,
  });
  changeset.timers.set(timerKeys.session(sessionKey(session.id)), undefined);
  return undefined;
}

export async function closeSession(changeset: Changeset, act: Act, session: Session, as?: string): Promise<Ruling> {
  const controller = controllerOf(await changeset.roster()).id;
  const asker = askerOf(session);
  const by = await speakerIn(changeset, act, as, [asker, controller]);
  if (isRefusal(by)) return by;
  if (session.status === "closed") return undefined;
  const may = asker === undefined || sameName(by.agent, asker) || sameName(by.agent, controller);
  return may ? end(changeset, act, session, by) : { code: "not-asker", session: session.id, asker };
}

async function conclude(changeset: Changeset, act: Act, request: SummaryRequest): Promise<Ruling> {
  const { agreements, disagreements, judgement } = request;
  const session =
    request.session === undefined
      ? await sessionOfThread(changeset, act.thread)
      : await changeset.get("session", sessionKey(request.session));
  const asker = session && askerOf(session);
  const by = await speakerIn(changeset, act, request.as, [asker]);
  if (isRefusal(by)) return by;
  if (!session || asker === undefined) return { code: "no-session", session: request.session ?? session?.id };
  if (!sameName(by.agent, asker)) return { code: "not-asker", session: session.id, asker };
  // "Close with comment" may deliver the closing first, so a session closed with no summary still takes one.
  if (session.status === "closed" && session.endings.at(-1)?.conclusion)
    return { code: "session-closed", session: session.id };
  const tooLong = checkLength(session.id, agreements + disagreements + judgement);
  if (tooLong) return tooLong;
  const speaker = copiedFrom(judgement, asker, session.turns);
  if (speaker) return { code: "copied-judgement", session: session.id, speaker };
  return end(changeset, act, session, by, { agreements, disagreements, judgement });
}

/** Rules on a message, a closing or a summary. A refused one leaves no session behind. */
export async function discuss(
  changeset: Changeset,
  act: Act,
  request: BifrostRequest | SummaryRequest,
): Promise<Ruling> {
  if (request.kind === "summary") return conclude(changeset, act, request);
  const session = await changeset.get("session", sessionKey(request.session));
  if (request.close) {
    if (!session) return { code: "no-session", session: request.session };
    return request.message
      ? { code: "close-with-message", session: session.id }
      : closeSession(changeset, act, session, request.as);
  }
  const undo = changeset.savepoint();
  const refusal = await takeTurn(changeset, act, request, session);
  if (refusal) undo();
  return refusal;
}

/** A dispatch in a session's thread, or inside a message, refuses all that came with it. */
export async function checkNoDispatch(state: State, act: Act, requests: Request[]): Promise<Ruling> {
  const last = requests.findLastIndex(({ kind }) => kind === "dispatch");
  if (last < 0) return undefined;
  const message = requests.slice(0, last).find((request) => request.kind === "bifrost");
  const session = message?.session ?? (await sessionOfThread(state, act.thread))?.id;
  return session === undefined ? undefined : { code: "dispatch-in-session", session };
}

/** Runs when a session's timer is due. The changeset's time is the present. */
export async function expireSession(changeset: Changeset, key: string): Promise<void> {
  const session = await changeset.get("session", key);
  const due =
    session?.status === "open"
      ? session.activeAt + milliseconds((await changeset.roster()).bifrost.dormantAfter)
      : undefined;
  const isDue = session && due !== undefined && due <= changeset.at;
  if (isDue) await changeset.emit({ type: "SessionWentDormant", session: session.id });
  changeset.timers.set(timerKeys.session(key), isDue ? undefined : due);
}
