import { checkNoDispatch } from "./bifrost/rules.ts";
import { approve } from "./commands/approvals.ts";
import { type Handler, handlers } from "./commands/handlers.ts";
import { withoutProse } from "./commands/near-misses.ts";
import { objectToApproval, raiseObjection, type UnclearRejection } from "./commands/objections.ts";
import { commandOf, hasFlag } from "./commands/table.ts";
import { advance, finishDecision } from "./finish-decision.ts";
import type { Reason } from "./gate/verdict.ts";
import { acceptStale } from "./holds/stale.ts";
import { pinLogin, writesFrom } from "./identity/accounts.ts";
import type { Act } from "./identity/speaker.ts";
import type { Changeset } from "./model/changeset.ts";
import { taskOfThread } from "./model/lookups.ts";
import type { Problem } from "./model/problems.ts";
import { codeOf, type Refusal, type RefusalCode, type Ruling } from "./model/refusals.ts";
import type { Request, RequestKind } from "./model/requests.ts";
import { isOver, type Task } from "./model/task.ts";
import { threadKey } from "./model/values.ts";
import { observePull } from "./observe/pulls.ts";

export interface Outcome {
  accepted: RequestKind[];
  refusal?: Refusal;
  /** Requests that were not tried, because of the refusal. */
  skipped: RequestKind[];
  /** What was refused read like a rejection, and stands as an objection. */
  objected?: true;
}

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

async function stackingOf(changeset: Changeset, { thread }: Act): Promise<Reason | undefined> {
  return (await changeset.get("pull", threadKey(thread)))?.verdict?.reasons.find(({ code }) => code === "stacked");
}

async function rule(changeset: Changeset, act: Act, request: Request, all: Request[]): Promise<Ruling> {
  const [grants, isTaskOptional] = [hasFlag(request.kind, "grants"), hasFlag(request.kind, "taskOptional")];
  const { fault, roster } = await changeset.workspace();
  const task = await taskOfThread(changeset, act.thread);
  if (act.edit === "foreign") return { code: "edited-comment" };
  if (act.edit && !hasFlag(request.kind, "editable")) return { code: "edited-comment", command: `/${request.kind}` };
  if (request.kind === "reject" && !task && (await objectToApproval(changeset, act))) return undefined;
  const stacked = task || act.review || (isTaskOptional && !grants) ? undefined : await stackingOf(changeset, act);
  if (stacked) return { code: "gate-broken", reasons: [stacked] };
  // An approval is how a pull request that mends the roster gets through.
  if (request.kind === "sign" && !task && act.isPull) return approve(changeset, act, request);
  if (fault && (!roster || grants)) return { code: "roster-broken", fault };
  // The type of `handlers` pairs each command with its request, and the table says which may lack a task.
  const handle = handlers[commandOf(request.kind)] as Handler<Request, Task | undefined>;
  if (isTaskOptional) return handle(changeset, act, task, request, all);
  if (!task) return act.review ? undefined : { code: "no-task" };
  if (request.kind === "sign" && task.merge && task.stale && !act.review)
    return acceptStale(changeset, act, task, request.as);
  const elsewhere = act.isPull && task.pull !== act.thread.number && task.formerPulls.includes(act.thread.number);
  if (elsewhere && !isOver(task) && grants) {
    return { code: "gate-broken", reasons: [{ code: "superseded", task: task.number, by: task.pull }] };
  }
  return handle(changeset, act, task, request, all);
}

/** The first thing in a comment that reads like a rejection, unless one was obeyed. */
function unclearRejectionIn(
  requests: Request[],
  problems: Problem[],
  { accepted, refusal }: Outcome,
): UnclearRejection | undefined {
  if (accepted.includes("reject")) return undefined;
  const request = requests.find((each) => each.kind === "reject");
  if (request) return { why: refusal ? codeOf(refusal) : "skipped", text: request.reason, as: request.as };
  // A block's `@reason` belongs to a rejection, so a block that is no hand-in may be meant as one.
  const block = requests.find((each) => each.kind === "stage-block");
  if (block?.reason && !block.lock && (refusal?.code === "not-allowed" || refusal?.code === "name-stage"))
    return { why: refusal.code, text: block.reason, as: block.as };
  const problem = problems.find(({ kind }) => kind === "reject");
  const isCommand = problem?.code === "near-miss" || problem?.code === "misplaced-command";
  const text = isCommand ? (problem.detail ?? "").replace(/^\/reject\s*/i, "") : "";
  return problem && { why: problem.code, text, as: problem.as };
}

/** Doubt goes against the pass: a rejection that was not obeyed stands as an objection. */
async function objectIfUnclear(
  changeset: Changeset,
  act: Act,
  unclear: UnclearRejection,
  outcome: Outcome,
): Promise<void> {
  const task = await taskOfThread(changeset, act.thread);
  if (!task) {
    // The approval that it takes back may have yet to be heard.
    const isEarly = !(await objectToApproval(changeset, act)) && act.isPull && outcome.refusal;
    if (isEarly) changeset.reread.threads.add(threadKey(act.thread));
    return;
  }
  if (!(await changeset.workspace()).roster) return;
  const by = await raiseObjection(changeset, act, task, unclear);
  // The `/ack` or the dispatch that would let it count may have yet to be heard.
  if (!by) return void (outcome.refusal && !isOver(task) && changeset.reread.tasks.add(task.number));
  const isSpeakers = "agent" in act.from || writesFrom(await changeset.workspace(), by.agent, act.from.account);
  const isAnswered = isSpeakers && outcome.refusal !== undefined;
  // An objector that gets no reply must be called.
  changeset.speaker = isAnswered ? by.agent : undefined;
  if (isAnswered) outcome.objected = true;
}

/** Whether a request must wait because another part of its comment could not be read. */
function isHeldBack({ kind }: Request, problems: Problem[]): boolean {
  const unclear = problems.filter((problem) => problem.code !== "near-miss" || problem.kind === "reject");
  return unclear.length > 0 && !hasFlag(kind, "obeyedInDoubt") && commandOf(kind) !== "bifrost";
}

/** A comment has one writer, so an `as` also covers its bare commands: those below it, and any above the first. */
async function withSpeakers(changeset: Changeset, { from }: Act, requests: Request[]): Promise<Request[]> {
  if (!("account" in from)) return requests;
  const workspace = await changeset.workspace();
  const namesOwnAgent = ({ as }: Request): boolean => writesFrom(workspace, as, from.account);
  let speaker = requests.find(namesOwnAgent)?.as;
  return requests.map((request) => {
    if (namesOwnAgent(request)) speaker = request.as;
    // A dispatch can only be the controller's.
    return request.as !== undefined || request.kind === "dispatch" ? request : { ...request, as: speaker };
  });
}

/** Rules on the requests of one comment, review, label or API call, in order, stopping at the first refusal. */
export async function decide(
  changeset: Changeset,
  act: Act,
  asked: Request[],
  unread: Problem[] = [],
): Promise<Outcome> {
  if ("account" in act.from) await pinLogin(changeset, act.from.account);
  if (act.isPull && !(await changeset.get("pull", threadKey(act.thread)))?.verdict) {
    await observePull(changeset, act.thread);
    await finishDecision(changeset);
  }
  const { requests, problems } = await withoutProse(changeset, act, asked, unread);
  // The first dispatch stands for them all, since they are all or nothing.
  const firstDispatch = requests.find(({ kind }) => kind === "dispatch");
  const outcome: Outcome = { accepted: [], skipped: [], refusal: await checkNoDispatch(changeset, act, requests) };
  const rejects = requests.some(({ kind }) => kind === "reject");
  for (const request of await withSpeakers(changeset, act, requests)) {
    if (request.kind === "dispatch" && request !== firstDispatch) continue;
    if (outcome.refusal || isHeldBack(request, problems)) {
      outcome.skipped.push(request.kind);
      continue;
    }
    outcome.refusal = await rule(changeset, act, request, requests);
    if (!outcome.refusal) outcome.accepted.push(request.kind);
    // A stage must not slip past a rejection further down in the same comment.
    if (!rejects || outcome.accepted.includes("reject")) await advance(changeset);
  }
  if (dependsOnOrder(outcome)) {
    const task = await taskOfThread(changeset, act.thread);
    if (task) changeset.reread.tasks.add(task.number);
    else changeset.reread.threads.add(threadKey(act.thread));
    if (outcome.refusal?.code === "overlap") changeset.reread.tasks.add(outcome.refusal.holder);
  }
  if (problems.length > 0)
    outcome.refusal ??= act.edit === "foreign" ? { code: "edited-comment" } : { code: "unreadable", problems };
  // A dispatch may tell its signer how to reject. Beside one that was not obeyed, the same words may be a verdict.
  const unclear = unclearRejectionIn(requests, outcome.accepted.includes("dispatch") ? problems : unread, outcome);
  if (unclear) await objectIfUnclear(changeset, act, unclear, outcome);
  await finishDecision(changeset);
  return outcome;
}
