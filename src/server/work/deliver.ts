import type { z } from "zod";
import type { Delivery, deliveryInput } from "../../api/work.ts";
import { clientFor } from "../../engine/runtime.ts";
import type { RepoClient } from "../../github/client/client.ts";
import { ensurePull, fastForward, isAncestor, makeCommit, moveOf, uploadBlob } from "../../github/write/deliveries.ts";
import { priorityFor } from "../../github/write/task-priority.ts";
import { isOver, type Task } from "../../protocol/model/task.ts";
import { languageOf } from "../../protocol/model/workspace.ts";
import { checkDeliverer } from "../../protocol/work/deliveries.ts";
import { ownersJob } from "../../protocol/work/jobs.ts";
import type { WorkRefusal } from "../../protocol/work/refusals.ts";
import { deliveryMessage, deliveryPullBody, deliveryTitle } from "../../render/deliveries.ts";
import { callerFor } from "../api/caller.ts";
import { keyReused, refused } from "../api/errors.ts";
import { cleaned } from "../api/requests.ts";
import { sha256 } from "../api/writes.ts";
import { submitAct, type WorkRequest } from "./acts.ts";
import { draftOf, entriesOf } from "./commit.ts";
import { taskNumbered, workRefused } from "./errors.ts";
import { checkPaths, checkSize, type DeliveredFile, decodeFiles } from "./files.ts";
import { type Head, isDeliveryBranch, readHead } from "./head.ts";

type Input = Omit<z.output<typeof deliveryInput>, "files"> & { files: DeliveredFile[] };

/** How far the delivery with one key has come. Each step is stored before the next is begun. */
interface Progress {
  fingerprint: string;
  uploaded?: string[];
  made?: { commit: string; job: string; files: number; tip?: string };
  done?: Delivery;
}

interface Underway extends WorkRequest {
  task: Task;
  repo: RepoClient;
  input: Input;
  /** Stores a step, and returns all that is stored. Of two servers that made a commit, the first wins. */
  save(step: Partial<Progress>): Promise<Progress>;
}

function refuseIf({ caller }: WorkRequest, refusal: WorkRefusal | undefined | false): void {
  if (refusal) throw workRefused(caller, refusal);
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

/** Makes the commit, unless the delivery would change nothing. No branch holds it yet. */
async function commit(underway: Underway, head: Head, { uploaded = [] }: Progress): Promise<Progress["made"]> {
  const { runtime, caller, repo, task, input, save } = underway;
  await checkParents(underway, head);
  const { parent } = input;
  const merge = input.merge && !(await isAncestor(repo, input.merge, parent)) ? input.merge : undefined;
  const draft = await draftOf(runtime, repo, { ...input, merge });
  if ("code" in draft) throw workRefused(caller, draft);
  if (draft.changes.size === 0 && !merge) return undefined;
  const { state } = caller;
  const priority = await priorityFor({ github: runtime.github, state, workspace: state.workspace }, task.number);
  const entries = await entriesOf(repo, draft, {
    has: (hash) => uploaded.includes(hash),
    async add(bytes) {
      uploaded.push(await uploadBlob(repo, bytes, priority));
      await save({ uploaded });
    },
  });
  // If the work has gone on elsewhere since, the branch's old tip is a parent too, so that it still only moves forward.
  const left = head.tip && !(await isAncestor(repo, head.tip, parent)) ? head.tip : undefined;
  const parents = [parent, merge ?? [], left ?? []].flat();
  const message = deliveryMessage(subjectOf(underway), await cleaned(input.message));
  const sha = await makeCommit(repo, { from: draft.from, entries, parents, message }, priority);
  const job = ownersJob(task)?.id ?? "";
  return (await save({ made: { commit: sha, job, files: input.files.length, tip: head.tip } })).made;
}

/** The ledger names the writer first, so that no commit on the branch is without one. */
async function push(underway: Underway, head: Head, made: NonNullable<Progress["made"]>): Promise<void> {
  const { runtime, repo, task, input, key } = underway;
  const { commit: sha, job, files, tip } = made;
  refuseIf(underway, job !== ownersJob(task)?.id && { code: "job-over" });
  const hasMoved = head.tip !== tip || (head.hasWork && head.commit !== input.parent);
  refuseIf(underway, hasMoved && { code: "stale-parent", head: head.commit });
  const app = await runtime.github.botLogin();
  const act = { kind: "deliver", job, commit: sha, parent: input.parent, files, app } as const;
  await submitAct({ ...underway, key: `${key}:commit` }, task.number, act);
  await fastForward(repo, head.branch, tip, sha);
}

/** Returns once the rules have seen the commit in the task's pull request, so that a hand-in may follow at once. */
async function announce(underway: Underway, head: Head, sha: string, before: string | undefined): Promise<number> {
  const { caller, repo, task, key } = underway;
  const subject = subjectOf(underway);
  const [title, body] = [deliveryTitle(subject), deliveryPullBody(subject, languageOf(caller.workspace))];
  const own = head.isOwnPull ? head.pull?.number : undefined;
  const pull = own ?? (await ensurePull(repo, { head: head.branch, base: head.base, title, body }, head.pull?.number));
  const move = before === undefined ? undefined : moveOf(repo, head.branch, before, sha);
  await submitAct(
    { ...underway, key: `${key}:pull:${pull}` },
    task.number,
    { kind: "pushed", pull, commit: sha },
    move,
  );
  return pull;
}

async function carryOut(underway: Underway, progress: Progress): Promise<Delivery> {
  const { runtime, caller, repo, task, input } = underway;
  if (!progress.made) await checkRights(underway, task, input);
  const head = await readHead(runtime, caller, repo, task);
  const made = progress.made ?? (await commit(underway, head, progress));
  const wasPushed = progress.made && head.tip && (await isAncestor(repo, progress.made.commit, head.tip));
  if (progress.made && !wasPushed) await checkRights(underway, task, input);
  if (made && !wasPushed) await push(underway, head, made);
  refuseIf(underway, isOver(task) && { code: "job-over" });
  const sha = made?.commit ?? input.parent;
  // An earlier delivery may have stopped before it opened the pull request.
  const isUnannounced = made !== undefined || (sha === head.tip && !head.isOwnPull);
  const number = isUnannounced ? await announce(underway, head, sha, made?.tip) : head.pull?.number;
  const pull = number === undefined ? undefined : { repository: repo.address.name, number };
  return { commit: sha, branch: head.branch, pull };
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
      const next = step.done
        ? { fingerprint, done: step.done }
        : { ...stored, ...step, made: stored.made ?? step.made };
      await notes.set(hub, key, next);
      return next;
    });
  const task = await taskNumbered(caller, issue);
  const done = await carryOut(
    { ...given, caller, task, repo: await clientFor(runtime, task.repo), input, save },
    progress,
  );
  await save({ done });
  return done;
}
