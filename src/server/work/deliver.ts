import type { z } from "zod";
import type { Delivery, deliveryInput } from "../../api/work.ts";
import { clientFor } from "../../engine/runtime.ts";
import type { RepoClient } from "../../github/client/client.ts";
import type { Priority } from "../../github/write/budget.ts";
import { ensurePull, findCommit, isAncestor, moveOf } from "../../github/write/deliveries.ts";
import { priorityFor } from "../../github/write/task-priority.ts";
import type { StageName } from "../../protocol/model/stages.ts";
import { isOver, type Task } from "../../protocol/model/task.ts";
import { languageOf } from "../../protocol/model/workspace.ts";
import { checkDeliverer } from "../../protocol/work/deliveries.ts";
import { ownersJob } from "../../protocol/work/jobs.ts";
import type { WorkRefusal } from "../../protocol/work/refusals.ts";
import { deliveryMessage, deliveryPullBody, deliveryTitle, deliveryTrailer } from "../../render/deliveries.ts";
import { callerFor } from "../api/caller.ts";
import { keyReused, refused } from "../api/errors.ts";
import { cleaned } from "../api/requests.ts";
import { sha256 } from "../api/writes.ts";
import { submitAct, type WorkRequest } from "./acts.ts";
import { isAnothers } from "./claims.ts";
import { draftOf } from "./draft.ts";
import { taskNumbered, workRefused } from "./errors.ts";
import { checkPaths, checkSize, type DeliveredFile, decodeFiles } from "./files.ts";
import { type Head, isDeliveryBranch, readHead } from "./head.ts";
import { writeDraft } from "./write-draft.ts";

type Input = Omit<z.output<typeof deliveryInput>, "files"> & { files: DeliveredFile[] };

/** How far the delivery with one key has come. Each step is stored before the next is begun. */
interface Progress {
  fingerprint: string;
  uploaded?: string[];
  /** The stage that it is for. From here on the commit may exist, and is looked for before it is written. */
  begun?: StageName;
  done?: Delivery;
}

interface Underway extends WorkRequest {
  task: Task;
  repo: RepoClient;
  input: Input;
  priority: Priority;
  save(step: Partial<Progress>): Promise<void>;
}

function refuseIf({ caller }: WorkRequest, refusal: WorkRefusal | undefined | false): void {
  if (refusal) throw workRefused(caller, refusal);
}

function idOf(key: string): string {
  return sha256(key).slice(0, 22);
}

function subjectOf({ caller, task }: Underway) {
  return { hub: caller.workspace.hub.name, task, stage: task.current, agent: caller.agent.id };
}

async function checkRights(request: WorkRequest, task: Task, { job, files }: Input): Promise<void> {
  const { workspace, roster, agent } = request.caller;
  if (workspace.fault) throw refused({ code: "roster-broken", fault: workspace.fault }, request.caller);
  refuseIf(request, checkDeliverer(task, roster, agent.id, job));
  const { outputs = [], anyPath = false } = task.stages[task.current].dispatch ?? {};
  refuseIf(request, await checkPaths(files, { outputs, anyPath, inHub: task.repo === workspace.hub.id }));
}

async function checkParents(underway: Underway, head: Head): Promise<void> {
  const { caller, repo, task, input } = underway;
  const { tip, branch, base, baseCommit } = head;
  const isForeign = tip !== undefined && !(await isDeliveryBranch(caller, repo, task, tip));
  refuseIf(underway, isForeign && { code: "foreign-branch", branch });
  // The records keep the base moving, so first work may start from anywhere in its history.
  const isHead = head.hasWork ? input.parent === head.commit : await isAncestor(repo, input.parent, baseCommit);
  refuseIf(underway, !isHead && { code: "stale-parent", head: head.commit });
  const isOffBase = input.merge !== undefined && !(await isAncestor(repo, input.merge, baseCommit));
  refuseIf(underway, isOffBase && { code: "not-on-base", base });
}

/** Writes the commit, unless the delivery would change nothing. */
async function commit(underway: Underway, head: Head, { uploaded = [] }: Progress): Promise<string | undefined> {
  const { runtime, caller, repo, task, input, key, priority, save } = underway;
  await checkParents(underway, head);
  const { parent } = input;
  const merge = input.merge && !(await isAncestor(repo, input.merge, parent)) ? input.merge : undefined;
  const draft = await draftOf(runtime, repo, { ...input, merge });
  if ("code" in draft) throw workRefused(caller, draft);
  if (draft.changes.size === 0 && !merge) return undefined;
  // If the work has gone on elsewhere since, the branch's old tip is a parent too, so that it still only moves forward.
  const left = head.tip && !(await isAncestor(repo, head.tip, parent)) ? head.tip : undefined;
  const parents = [parent, merge ?? [], left ?? []].flat();
  const message = deliveryMessage(subjectOf(underway), await cleaned(input.message), idOf(key));
  const [job = "", app] = [ownersJob(task)?.id, await runtime.github.botLogin()];
  // As late as can be, since a delivery may have waited for longer than a claim lasts.
  const isTaken = input.runner !== undefined && (await isAnothers(caller, job, input.runner, runtime.now()));
  refuseIf(underway, isTaken && { code: "job-taken" });
  await submitAct({ ...underway, key: `${key}:${job}` }, task.number, { kind: "deliver", job, parent, app });
  await save({ begun: task.current });
  const uploads = { done: uploaded, keep: () => save({ uploaded }) };
  return writeDraft(repo, draft, { ...head, parents, message, priority, uploads });
}

/** Returns once the rules have seen the commit in the task's pull request, so that a hand-in may follow at once. */
async function announce(underway: Underway, head: Head, sha: string, stage: StageName | undefined): Promise<number> {
  const { runtime, caller, repo, task, key, input, priority } = underway;
  const subject = subjectOf(underway);
  const [title, body] = [deliveryTitle(subject), deliveryPullBody(subject, languageOf(caller.workspace))];
  const wanted = { head: head.branch, base: head.base, title, body };
  // A task that is over gets no new pull request, but its commit is still recorded.
  const known = head.isOwnPull || isOver(task) ? task.pull : undefined;
  const pull = known ?? (await ensurePull(repo, wanted, head.pull?.number ?? 0, priority));
  const { parent, files } = input;
  const written = stage && { stage, parent, files: files.length, app: await runtime.github.botLogin() };
  const move = stage && moveOf(repo, head.branch, parent, sha);
  await submitAct(
    { ...underway, key: `${key}:${pull}` },
    task.number,
    { kind: "pushed", pull, commit: sha, written },
    move,
  );
  return pull;
}

async function carryOut(underway: Underway, progress: Progress): Promise<Delivery> {
  const { runtime, caller, repo, task, input, key } = underway;
  const { begun } = progress;
  if (!begun) await checkRights(underway, task, input);
  const head = await readHead(runtime, caller, repo, task);
  const { branch, tip } = head;
  const found = begun && tip && (await findCommit(repo, input.parent, tip, deliveryTrailer(idOf(key))));
  if (begun && !found) await checkRights(underway, task, input);
  const made = found || (await commit(underway, head, progress));
  const sha = made ?? input.parent;
  // An earlier delivery may have stopped before it opened the pull request.
  const lacksPull = !made && sha === tip && !head.isOwnPull && !(await isAncestor(repo, sha, head.baseCommit));
  const stage = made === undefined ? undefined : found ? begun : task.current;
  const number = made || lacksPull ? await announce(underway, head, sha, stage) : head.pull?.number;
  return { commit: sha, branch, pull: number === undefined ? undefined : { repository: repo.address.name, number } };
}

/** Commits an owner's files to its task's branch. A repeat goes on from where the last try stopped. */
export async function deliver(
  given: WorkRequest,
  issue: number,
  body: z.output<typeof deliveryInput>,
): Promise<Delivery> {
  const { runtime, key } = given;
  const input = { ...body, files: decodeFiles(body.files) };
  refuseIf(given, checkSize(input.files));
  // The body may have been long on its way, or have waited for another delivery.
  const caller = await callerFor(runtime.store, given.caller.token);
  const hub = caller.workspace.hub.id;
  const listed = input.files.map(({ path, entry }) => [path, entry]).sort();
  const fingerprint = sha256([issue, input.parent, input.merge, listed]);
  const progress = (await runtime.store.notes.get<Progress>(hub, key)) ?? { fingerprint };
  if (progress.fingerprint !== fingerprint) throw keyReused();
  if (progress.done) return progress.done;
  const save: Underway["save"] = (step) =>
    runtime.store.transaction(async ({ repos, notes }) => {
      await repos.lock(hub);
      const stored = (await notes.get<Progress>(hub, key)) ?? { fingerprint };
      if (stored.fingerprint !== fingerprint) throw keyReused();
      await notes.set(hub, key, step.done ? { fingerprint, done: step.done } : { ...stored, ...step });
    });
  const task = await taskNumbered(caller, issue);
  const [repo, priority] = await Promise.all([
    clientFor(runtime, task.repo),
    priorityFor({ github: runtime.github, state: caller.state, workspace: hub }, issue),
  ]);
  const done = await carryOut({ ...given, caller, task, repo, input, priority, save }, progress);
  await save({ done });
  return done;
}
