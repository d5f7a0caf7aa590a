import { checkNoDispatch, discuss } from "../bifrost/rules.ts";
import { approve } from "./approvals.ts";
import { acknowledge } from "./attempts.ts";
import { dispatch } from "./dispatching.ts";
import type { Draft } from "./draft.ts";
import { lock } from "./locking.ts";
import { taskOfThread } from "./lookups.ts";
import { withoutProse } from "./near-misses.ts";
import { type Doubt, object, objectToApproval, withdrawObjection } from "./objections.ts";
import type { Problem } from "./problems.ts";
import { observePull } from "./pulls.ts";
import type { Refusal, RefusalCode, Ruling } from "./refusals.ts";
import { codeOf } from "./refusals.ts";
import type { DispatchRequest, Request, RequestKind, RequestOf } from "./requests.ts";
import { cancel, reject, reportFailure } from "./setbacks.ts";
import { advance, settle } from "./settle.ts";
import { sign } from "./signing.ts";
import { type Act, authorise, isRefusal, pinLogin, writesFrom } from "./speaker.ts";
import { isOver, ownerOf, type Task } from "./task.ts";
import { turnOf } from "./turn.ts";
import { forceUnlock } from "./unlocking.ts";
import { threadKey } from "./values.ts";
import type { Reason } from "./verdict.ts";

export interface Outcome {
  accepted: RequestKind[];
  refusal?: Refusal;
  /** Requests that were not tried, because of the refusal. */
  skipped: RequestKind[];
  /** What was refused read like a rejection, and stands as an objection. */
  objected?: true;
}

/** Requests that grant something. They are held back when the comment or the roster can't be read whole. */
const granting: RequestKind[] = ["dispatch", "sign", "stage-block", "lock", "unlock", "withdraw"];

/** What an author may add by editing its comment. A `/sign` that is added so can only hand in. */
const editable: RequestKind[] = ["ack", "sign", "stage-block", "fail", "reject"];

/** Refusals that an earlier act, whose webhook has yet to arrive, would have prevented. */
const orderDependent: RefusalCode[] = [
  "no-task",
  "not-started",
  "not-acknowledged",
  "not-allowed",
  "not-on-roster",
  "not-signed",
  "not-your-agent",
  "no-pull-request",
  "nothing-locked",
  "replaced",
  "say-who",
  "stage-locked",
  "unknown-agent",
  "unknown-repository",
  "wrong-stage",
  "cannot-reject-forward",
  "overlap",
];

export function dependsOnOrder({ refusal }: Outcome): boolean {
  return refusal !== undefined && orderDependent.includes(refusal.code);
}

async function ask(
  draft: Draft,
  act: Act,
  task: Task | undefined,
  request: RequestOf<"status" | "help">,
): Promise<Ruling> {
  const by = await authorise(draft, act, { act: request.kind, as: request.as, likely: [] });
  if (isRefusal(by)) return by;
  draft.notices.push({ kind: request.kind, thread: act.thread, task: task?.number });
  return undefined;
}

async function noteLesson(draft: Draft, act: Act, task: Task, { as, text }: RequestOf<"lesson">): Promise<Ruling> {
  const likely = [turnOf(task, await draft.roster())?.agent, ownerOf(task, task.current)];
  const by = await authorise(draft, act, { act: "lesson", as, likely }, task);
  if (isRefusal(by)) return by;
  const isNew = !task.lessons.some((lesson) => lesson.text === text);
  if (isNew) await draft.emit({ type: "LessonNoted", task: task.number, by, text });
  return undefined;
}

const needNoTask: RequestKind[] = ["status", "help", "bifrost", "summary", "cancel"];

async function stackingOf(draft: Draft, { thread }: Act): Promise<Reason | undefined> {
  return (await draft.get("pull", threadKey(thread)))?.verdict?.reasons.find(({ code }) => code === "stacked");
}

async function rule(draft: Draft, act: Act, request: Request, dispatches: DispatchRequest[]): Promise<Ruling> {
  const { fault, roster } = await draft.workspace();
  const task = await taskOfThread(draft, act.thread);
  if (act.edit === "foreign") return { code: "edited-comment" };
  if (act.edit && !editable.includes(request.kind)) return { code: "edited-comment", command: `/${request.kind}` };
  if (request.kind === "reject" && !task && (await objectToApproval(draft, act))) return undefined;
  const stacked = task || act.review || needNoTask.includes(request.kind) ? undefined : await stackingOf(draft, act);
  if (stacked) return { code: "gate-broken", reasons: [stacked] };
  // An approval is how a pull request that mends the roster gets through.
  if (request.kind === "sign" && !task && act.isPull) return approve(draft, act, request);
  if (fault && (!roster || granting.includes(request.kind))) return { code: "roster-broken", fault };
  switch (request.kind) {
    case "dispatch":
      return dispatch(draft, act, dispatches);
    case "status":
    case "help":
      return ask(draft, act, task, request);
    case "unlock":
      return forceUnlock(draft, act, task, request);
    case "cancel":
      return cancel(draft, act, task, request);
    case "bifrost":
    case "summary":
      return discuss(draft, act, request);
  }
  if (!task) return act.review ? undefined : { code: "no-task" };
  const elsewhere = act.isPull && task.pull !== act.thread.number && task.formerPulls.includes(act.thread.number);
  if (elsewhere && !isOver(task) && granting.includes(request.kind)) {
    return { code: "gate-broken", reasons: [{ code: "superseded", task: task.number, by: task.pull }] };
  }
  switch (request.kind) {
    case "ack":
      return acknowledge(draft, act, task, request);
    case "sign":
    case "stage-block":
      return sign(draft, act, task, request);
    case "lock":
      return lock(draft, act, task, request);
    case "reject":
      return reject(draft, act, task, request);
    case "withdraw":
      return withdrawObjection(draft, act, task, request);
    case "fail":
      return reportFailure(draft, act, task, request);
    case "lesson":
      return noteLesson(draft, act, task, request);
  }
}

/** The first thing in a comment that reads like a rejection, unless one was obeyed. */
function doubtIn(requests: Request[], problems: Problem[], { accepted, refusal }: Outcome): Doubt | undefined {
  if (accepted.includes("reject")) return undefined;
  const request = requests.find((each) => each.kind === "reject");
  if (request) return { why: refusal ? codeOf(refusal) : "skipped", text: request.reason, as: request.as };
  const problem = problems.find(({ kind }) => kind === "reject");
  const isCommand = problem?.code === "near-miss" || problem?.code === "misplaced-command";
  const text = isCommand ? (problem.detail ?? "").replace(/^\/reject\s*/i, "") : "";
  return problem && { why: problem.code, text, as: problem.as };
}

/** Doubt goes against the pass: a rejection that was not obeyed stands as an objection. */
async function heed(draft: Draft, act: Act, doubt: Doubt, outcome: Outcome): Promise<void> {
  const task = await taskOfThread(draft, act.thread);
  if (!task) return void (await objectToApproval(draft, act));
  if (!(await draft.workspace()).roster) return;
  const by = await object(draft, act, task, doubt);
  // The `/ack` or the dispatch that would let it count may have yet to be heard.
  if (!by) return void (outcome.refusal && !isOver(task) && draft.reread.tasks.add(task.number));
  const isSpeakers = "agent" in act.from || writesFrom(await draft.workspace(), by.agent, act.from.account);
  const isAnswered = isSpeakers && outcome.refusal !== undefined;
  // An objector that gets no reply must be called.
  draft.speaker = isAnswered ? by.agent : undefined;
  if (isAnswered) outcome.objected = true;
}

/** Whether a request must wait because another part of its comment could not be read. */
function isHeldBack({ kind }: Request, problems: Problem[]): boolean {
  const unclear = problems.filter((problem) => problem.code !== "near-miss" || problem.kind === "reject");
  return unclear.length > 0 && (granting.includes(kind) || kind === "cancel");
}

/** Rules on the requests of one comment, review, label or API call, in order, stopping at the first refusal. */
export async function decide(draft: Draft, act: Act, asked: Request[], unread: Problem[] = []): Promise<Outcome> {
  if ("account" in act.from) await pinLogin(draft, act.from.account);
  if (act.isPull && !(await draft.get("pull", threadKey(act.thread)))?.verdict) {
    await observePull(draft, act.thread);
    await settle(draft);
  }
  const { requests, problems } = await withoutProse(draft, act, asked, unread);
  const dispatches = requests.filter((request) => request.kind === "dispatch");
  const outcome: Outcome = { accepted: [], skipped: [], refusal: await checkNoDispatch(draft, act, requests) };
  const rejects = requests.some(({ kind }) => kind === "reject");
  for (const request of requests) {
    if (request.kind === "dispatch" && request !== dispatches[0]) continue;
    if (outcome.refusal || isHeldBack(request, problems)) {
      outcome.skipped.push(request.kind);
      continue;
    }
    outcome.refusal = await rule(draft, act, request, dispatches);
    if (!outcome.refusal) outcome.accepted.push(request.kind);
    // A stage must not slip past a rejection further down in the same comment.
    if (!rejects || outcome.accepted.includes("reject")) await advance(draft);
  }
  if (dependsOnOrder(outcome)) {
    const task = await taskOfThread(draft, act.thread);
    if (task) draft.reread.tasks.add(task.number);
    else draft.reread.threads.add(threadKey(act.thread));
    if (outcome.refusal?.code === "overlap") draft.reread.tasks.add(outcome.refusal.holder);
  }
  if (problems.length > 0)
    outcome.refusal ??= act.edit === "foreign" ? { code: "edited-comment" } : { code: "unreadable", problems };
  // Whoever a dispatch is addressed to may be told in it how to reject.
  const doubt = doubtIn(requests, dispatches.length > 0 ? problems : unread, outcome);
  if (doubt) await heed(draft, act, doubt, outcome);
  await settle(draft);
  return outcome;
}
