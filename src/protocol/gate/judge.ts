import { prerequisitesOf } from "../holds/dependencies.ts";
import { claimsOf, holdFinder, holdsOf } from "../holds/holds.ts";
import { entriesOf, formerEntriesOf } from "../identity/accounts.ts";
import { isAuthorsOwn } from "../identity/pushers.ts";
import { needsTask, rosterPath } from "../identity/roster.ts";
import type { Changeset } from "../model/changeset.ts";
import { taskOfPull, tasksOver } from "../model/lookups.ts";
import { foldPath, matcher, sameFiles } from "../model/paths.ts";
import type { Grants, Pull } from "../model/pull.ts";
import { botFolder } from "../model/record-files.ts";
import { looksDelivered } from "../model/runner-events.ts";
import { isFinal, stageNames } from "../model/stages.ts";
import { finalSignature, isInDoubt, stagesOf, type Task } from "../model/task.ts";
import { turnOf } from "../model/turn.ts";
import { type Attestation, threadKey } from "../model/values.ts";
import { repoWithId, type Workspace } from "../model/workspace.ts";
import { brokenLock, outsideScope } from "./content.ts";
import { lapsedChecks, unmetChecks } from "./required-checks.ts";
import { stackOf } from "./stacks.ts";
import type { Reason, Verdict } from "./verdict.ts";

const isBotsOwn = matcher([botFolder]);

export function isProtected(workspace: Workspace, repo: number, path: string): boolean {
  return foldPath(path) === rosterPath || (repo === workspace.hub.id && isBotsOwn(path));
}

/** Whether an attestation on the whole change still describes the pull request. */
export function coversChange(attestation: Attestation | undefined, pull: Pull): boolean {
  return (
    attestation !== undefined &&
    pull.change.whole &&
    attestation.base === pull.base &&
    sameFiles(attestation.files, pull.change.files)
  );
}

function pathsOf(pull: Pull): string[] {
  return pull.change.files.map(([path]) => path);
}

function faultsOfAnyPull(workspace: Workspace, pull: Pull): Reason[] {
  const { whole, leaks, rosterFault } = pull.change;
  const reasons: Reason[] = leaks.map((commit) => ({ code: "secret-in-commit", commit }));
  if (!repoWithId(workspace, pull.repo)) reasons.push({ code: "unlinked-repository" });
  else if (!whole) reasons.push({ code: "facts-unreadable" });
  const mends = pull.repo === workspace.hub.id && rosterFault === null;
  if (rosterFault) reasons.push({ code: "roster-broken", fault: rosterFault, proposed: true });
  else if (workspace.fault && !mends) reasons.push({ code: "roster-broken", fault: workspace.fault, proposed: false });
  return reasons;
}

async function heldByOthers(
  changeset: Changeset,
  pull: Pull,
  grants: Grants | undefined,
  own?: Task,
): Promise<Reason[]> {
  const others = (await tasksOver(changeset, pull.repo, pathsOf(pull))).filter(({ number }) => number !== own?.number);
  const released = new Set(grants?.released.map(({ holder, path }) => `${holder} ${path}`));
  // A done task may still merge what it signed, although a later task has since been given those files.
  const signedFirst = matcher(
    own?.phase === "done" ? [...own.ceded, ...claimsOf(own)].map(({ pattern }) => pattern) : [],
  );
  // A task that has yet to begin may share outputs with those before it.
  const isOwn = holdFinder(own ? claimsOf(own) : []);
  return others.flatMap((holder) => {
    const comesLater = prerequisitesOf(holder).length > 0;
    const holdOn = holdFinder(holdsOf(holder));
    return pathsOf(pull).flatMap((path): Reason[] => {
      const hold = holdOn(path);
      if (!hold || released.has(`${holder.number} ${path}`)) return [];
      if (holder.phase !== "merged" && signedFirst(path)) return [];
      if (comesLater && isOwn(path)) return [];
      return [{ code: "held-by-task", path, holder: holder.number, hold: hold.kind }];
    });
  });
}

async function faultsInTask(changeset: Changeset, workspace: Workspace, pull: Pull, task: Task): Promise<Reason[]> {
  if (task.phase === "cancelled") return [{ code: "task-cancelled", task: task.number }];
  if (task.pull !== pull.number) return [{ code: "superseded", task: task.number, by: task.pull }];
  if (!pull.change.whole || !repoWithId(workspace, pull.repo)) return [];
  const tree = await changeset.facts.tree(pull.repo, pull.head);
  if (!tree) return [{ code: "facts-unreadable" }];
  const byPath = new Map<string, Reason>();
  for (const path of outsideScope(task, pull, tree)) byPath.set(path, { code: "outside-outputs", path });
  for (const path of pathsOf(pull)) {
    if (isProtected(workspace, pull.repo, path)) byPath.set(path, { code: "protected-file", path });
  }
  for (const stage of stageNames.toReversed()) {
    for (const path of brokenLock(task, stage, pull, tree))
      byPath.set(path, { code: "locked-file-changed", path, stage });
  }
  return [...byPath.values()];
}

async function faultsWithoutTask(changeset: Changeset, workspace: Workspace, pull: Pull): Promise<Reason[]> {
  const roles = entriesOf(workspace, pull.author).map(({ role }) => role);
  const reasons: Reason[] = [];
  // The stored login may be from before a rename that the roster has since followed.
  const former = roles.length > 0 ? [] : formerEntriesOf(workspace, pull.author, pull.heads[0]?.pushedBy ?? 0);
  const isWorkers = [...roles, ...former.map(({ role }) => role)].some(needsTask);
  if (isWorkers || looksDelivered(pull)) reasons.push({ code: "no-task", named: pull.names[0] });
  if (roles.length === 0 && workspace.roster?.outsiders === "block") reasons.push({ code: "outsider" });
  const guarded = pathsOf(pull).filter((path) => isProtected(workspace, pull.repo, path));
  if (guarded.length === 0) return reasons;
  // Until a roster has been valid there is no controller, and the proposed text can't be trusted to name one.
  const inCharge = workspace.roster
    ? roles.join() === "controller"
    : await changeset.facts.isMaintainer(workspace.hub.id, pull.author);
  if (inCharge && (await isAuthorsOwn(changeset, pull))) return reasons;
  return [...reasons, ...guarded.map((path): Reason => ({ code: "protected-file", path }))];
}

function isComplete(task: Task, pull: Pull): boolean {
  const attempts = stagesOf(task).map((stage) => task.stages[stage].attempt);
  return (
    !isInDoubt(task) &&
    attempts.every((attempt) => attempt?.signature && attempt.lock) &&
    coversChange(finalSignature(task), pull)
  );
}

function progressOf(task: Task): Pick<Verdict, "task" | "stage" | "signatures" | "locks"> {
  const attempts = stageNames.map((stage) => ({ stage, ...task.stages[stage].attempt }));
  return {
    task: task.number,
    stage: task.current,
    signatures: attempts.flatMap(({ stage, signature }) =>
      signature ? [{ ...signature.by, stage, commit: signature.commit, at: signature.at }] : [],
    ),
    locks: attempts.flatMap(({ stage, lock }) => (lock ? [{ stage, patterns: lock.patterns }] : [])),
  };
}

/** The gate. The check, the card, the API and the board all show this one value. */
export async function judge(changeset: Changeset, pull: Pull): Promise<Verdict> {
  const workspace = await changeset.workspace();
  const [task, grants] = await Promise.all([taskOfPull(changeset, pull), changeset.get("grants", threadKey(pull))]);
  const subject = { pull: { repo: pull.repo, number: pull.number }, head: pull.head };
  const stack = await stackOf(changeset, pull);
  if (stack) {
    // Its files are judged once they are on the task's branch. A secret is out already.
    const leaks = faultsOfAnyPull(workspace, pull).filter(({ code }) => code === "secret-in-commit");
    return { ...subject, conclusion: "failure", reasons: [stack, ...leaks], signatures: [], locks: [] };
  }
  const held = await heldByOthers(changeset, pull, grants, task);
  const reasons = [...faultsOfAnyPull(workspace, pull), ...held];
  if (!task) {
    // The hub's roster and locks can change while a content repository is out of reach.
    const isElsewhere = pull.repo !== workspace.hub.id && reasons.length === 0;
    if (isElsewhere && !(await changeset.facts.tree(pull.repo, pull.head))) reasons.push({ code: "facts-unreadable" });
    const approvedBy = coversChange(grants?.approval, pull) ? grants?.approval?.by : undefined;
    if (!approvedBy) reasons.push(...(await faultsWithoutTask(changeset, workspace, pull)));
    const conclusion = reasons.length > 0 ? "failure" : "success";
    return { ...subject, conclusion, reasons, signatures: [], locks: [], approvedBy };
  }
  const heldPaths = new Set(held.flatMap((reason) => ("path" in reason ? [reason.path] : [])));
  const own = await faultsInTask(changeset, workspace, pull, task);
  const all = [...reasons, ...own.filter((reason) => reason.code !== "outside-outputs" || !heldPaths.has(reason.path))];
  const unmet =
    all.length === 0 && isFinal(task.current)
      ? [...(await unmetChecks(changeset, pull)), ...(await lapsedChecks(changeset, task, pull))]
      : [];
  const complete = isComplete(task, pull);
  if (complete) all.push(...unmet.map((check): Reason => ({ code: "check-not-green", ...check })));
  const conclusion = all.length > 0 ? "failure" : complete ? "success" : "in_progress";
  return {
    ...subject,
    ...progressOf(task),
    conclusion,
    reasons: all,
    next: workspace.roster && task.pull === pull.number ? turnOf(task, workspace.roster) : undefined,
    signedFiles: conclusion === "success" ? pull.change.files : undefined,
    unmetChecks: !complete && unmet.length > 0 ? unmet : undefined,
  };
}
