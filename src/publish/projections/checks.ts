import { Postponed } from "../../github/client/errors.ts";
import { type OwnRun, readOwnRun } from "../../github/read/own-check.ts";
import { checkName } from "../../github/read/queries.ts";
import type { Priority } from "../../github/write/budget.ts";
import { type Verdict, worstOf } from "../../protocol/gate/verdict.ts";
import { commitKey } from "../../protocol/model/keys.ts";
import { pullsOn } from "../../protocol/model/lookups.ts";
import type { Pull } from "../../protocol/model/pull.ts";
import { threadKey } from "../../protocol/model/values.ts";
import type { Workspace } from "../../protocol/model/workspace.ts";
import { type CheckOutput, renderCheck } from "../../render/check.ts";
import { loadContext } from "../../render/load-context.ts";
import { renderWithdrawal } from "../../render/withdrawn-pass.ts";
import { renderWithheldPass } from "../../render/withheld-pass.ts";
import type { Projection } from "../../store/projections.ts";
import type { PublishContext } from "../context.ts";
import { digest } from "../markers.ts";
import { findOwnWrite } from "../own-writes.ts";
import { isGone } from "../retry.ts";
import { type Commit, fateOfPass } from "./outdated-passes.ts";
import { isWithheld } from "./withheld-passes.ts";

interface Run extends OwnRun {
  /** When its merge group was found to have ended, while it is not known whether that merged. */
  leftAt?: number;
}

export interface ShownCheck extends Run {
  /** When a write was last found to have had no clear answer. */
  doubtedAt?: number;
}

const annotationsPerWrite = 50;
const passRecheckMs = 50;
const mergeWait = { stepMs: 2000, longestMs: 60_000 };
const noRun: Run = { run: 0, digest: "", state: "failure" };
const looksAfterDoubtMs = [30_000, 120_000, 300_000];

async function verdictsOn({ state }: PublishContext, repo: number, head: string): Promise<Verdict[]> {
  const pulls: (Pull | undefined)[] = await pullsOn(state, repo, head);
  const group = await state.get("group", commitKey(repo, head));
  for (const number of group?.members ?? []) pulls.push(await state.get("pull", threadKey({ repo, number })));
  const verdicts = pulls.flatMap((pull) => pull?.verdict ?? []);
  const isWhole = (!group || group.whole) && pulls.every((pull) => pull?.verdict && pull.state !== "closed");
  if (isWhole) return verdicts;
  const pull = { repo, number: group?.members[0] ?? 0 };
  return [
    { conclusion: "failure", pull, head, reasons: [{ code: "facts-unreadable" }], signatures: [], locks: [] },
    ...verdicts,
  ];
}

/** A pass waits while any inbox item of its threads has yet to be applied: that may be an objection, an unlock or a new base. */
async function holdPass(context: PublishContext, projection: Projection, verdicts: Verdict[]): Promise<void> {
  const { store, workspace, now } = context;
  const threads = verdicts.flatMap(({ pull, task }) => [
    pull,
    ...(task === undefined ? [] : [{ repo: workspace, number: task }]),
  ]);
  const [waiting] = await store.inbox.unapplied(workspace, threads.map(threadKey));
  if (waiting)
    throw new Postponed(
      "An act on this pull request has yet to be applied.",
      Math.max(waiting.due_at ?? now() + 60_000, now()) + passRecheckMs,
    );
  // An objection that was applied while this was being put together has changed the projection's version.
  if (!(await store.projections.isCurrent(projection))) throw new Postponed("The verdict may have changed.", now());
}

async function write(
  context: PublishContext,
  projection: Projection<ShownCheck>,
  { repo, head }: Commit,
  check: CheckOutput,
  shown: Run | undefined,
  mayBeSent: () => Promise<void>,
): Promise<number> {
  const client = await context.repo(repo);
  const { status, conclusion, title, summary, text, annotations } = check;
  const withdraws = conclusion !== "success" && shown?.state === "success";
  const withdrawal = projection.urgency === "outdated" ? "outdated" : "withdrawal";
  const priority: Priority = withdraws ? withdrawal : conclusion === undefined ? "progress" : "check";
  const output = (from: number) => ({
    title,
    summary,
    text,
    annotations: annotations.slice(from, from + annotationsPerWrite),
  });
  const external_id = `${projection.version}:${digest(check)}`;
  const content = { status, conclusion, external_id, output: output(0) };
  const begin = async (): Promise<void> => {
    // Asked again, since a budget that replicas share can keep a write waiting.
    await mayBeSent();
    await context.store.projections.begin(projection, `${conclusion ?? status}:${external_id}`);
  };
  // A completed run can't be reopened, and its annotations can't be taken back, so it is followed by a new one.
  const updated =
    shown?.state === "in_progress"
      ? await client
          .write(
            // New words on a run that stays in progress open and shut nothing, so they leave the gates' reserve alone.
            conclusion === undefined ? "lagging" : priority,
            (rest, where) => rest.checks.update({ ...where, check_run_id: shown.run, ...content }),
            begin,
          )
          .catch((error) => (isGone(error, projection) ? undefined : Promise.reject(error)))
      : undefined;
  const { id } =
    updated ??
    (await client.write(
      priority,
      (rest, where) => rest.checks.create({ ...where, name: checkName, head_sha: head, ...content }),
      begin,
    ));
  try {
    for (let from = annotationsPerWrite; from < annotations.length; from += annotationsPerWrite) {
      await client.write("lagging", (rest, where) =>
        rest.checks.update({ ...where, check_run_id: id, output: output(from) }),
      );
    }
  } catch (error) {
    // The verdict is up and its text lists the files, so further annotations are not worth waiting for.
    if (!(error instanceof Postponed))
      context.log.warn({ write: projection.key, reason: `${error}` }, "Left annotations out");
  }
  return id;
}

/** What GitHub really shows. Its list may lag, so a run that is older than the one known says nothing. */
async function recover(context: PublishContext, { repo, head }: Commit, known?: Run): Promise<Run | undefined> {
  const found = await readOwnRun(await context.repo(repo), head);
  if (!found || found.run < (known?.run ?? 0)) return known;
  // The run's own text names only one of its pull requests.
  const isSame = found.run === known?.run && found.digest === known.digest;
  return isSame ? { ...found, pulls: known.pulls ?? found.pulls, leftAt: known.leftAt } : found;
}

/** A new run may not be listed yet. That is waited for, so as not to make it twice, unless a pass has to come off. */
async function recoverUnsure(
  context: PublishContext,
  projection: Projection<ShownCheck>,
  commit: Commit,
): Promise<Run | undefined> {
  const { shown, sending = "", urgency } = projection;
  const mayPass = shown?.state === "success" || /^(success|unknown)/.test(sending);
  const mustNotWait = mayPass && (urgency === "withdrawal" || urgency === "outdated");
  if (mustNotWait || shown?.state === "in_progress") return recover(context, commit, shown);
  const found = await findOwnWrite(context, projection.key, async () => {
    const run = await recover(context, commit, shown);
    return run?.run === shown?.run ? undefined : run;
  });
  return found ?? shown;
}

/** Takes a pass off a commit that nothing open has: a force-push or a reopening would bring it back, bot or no bot. */
async function withdrawOutdated(
  context: PublishContext,
  projection: Projection<ShownCheck>,
  commit: Commit,
  workspace: Workspace,
  known: Run,
): Promise<Run> {
  const shown = known.pulls ? known : ((await recover(context, commit, known)) ?? known);
  const fate = shown.state === "success" ? await fateOfPass(context, commit, shown) : "stays";
  if (fate === "stays") return { ...shown, leftAt: undefined };
  const leftAt = shown.leftAt ?? context.now();
  if (fate === "undecided" && context.now() < leftAt + mergeWait.longestMs) return { ...shown, leftAt };
  const pull = { repo: commit.repo, number: shown.pulls?.at(-1) ?? 0 };
  const check = renderWithdrawal(workspace, commit.head, pull, shown.task);
  const run = await write(context, projection, commit, check, shown, async () => {});
  return { run, digest: digest(check), state: "failure" };
}

/**
 * The verdict as it was before its stage was signed, if that has only left the lock to do. A check that shows it names
 * the right agent, if the signer has stayed the same, and already asks for the lock.
 */
function beforeSigning(verdict: Verdict): Verdict | undefined {
  const { next, conclusion, signatures } = verdict;
  if (conclusion !== "in_progress" || next?.action !== "lock") return undefined;
  const before = signatures.filter(({ stage }) => stage !== next.stage);
  return { ...verdict, next: { ...next, action: "sign" }, signatures: before };
}

async function update(
  context: PublishContext,
  projection: Projection<ShownCheck>,
  commit: Commit,
  shown?: Run,
): Promise<Run | undefined> {
  const { state, store } = context;
  const { repo, head } = commit;
  const [workspace, verdicts] = [await state.get("workspace", ""), await verdictsOn(context, repo, head)];
  const verdict = worstOf(verdicts);
  const owner = (await store.repos.get(repo))?.workspace ?? context.workspace;
  const isAnothers = owner !== context.workspace && (await store.state(owner).get("workspace", ""));
  if (!workspace || isAnothers) return shown;
  if (!verdict)
    return shown?.state === "success" ? withdrawOutdated(context, projection, commit, workspace, shown) : shown;
  const task = verdict.task === undefined ? undefined : await state.get("task", verdict.task);
  const renderContext = await loadContext(state, (agent) => store.tokens.exists(context.workspace, agent), task);
  const others = verdicts.filter((other) => other !== verdict);
  const withheld = await isWithheld(context, verdict);
  const input = { workspace, verdict, task, head, others, context: renderContext };
  const check = withheld ? renderWithheldPass(workspace, verdict) : renderCheck(input);
  const earlier = context.github.budget.pacing ? beforeSigning(verdict) : undefined;
  const pulls = verdicts.map(({ pull }) => pull.number);
  const stillHolds = earlier && shown?.digest === digest(renderCheck({ ...input, verdict: earlier }));
  if (shown && (shown.digest === digest(check) || stillHolds)) {
    const isSame = `${shown.pulls}` === `${pulls}` && shown.leftAt === undefined;
    return isSame ? shown : { ...shown, pulls, leftAt: undefined };
  }
  const mayBeSent = async (): Promise<void> => {
    if (check.conclusion === "success") await holdPass(context, projection, verdicts);
  };
  await mayBeSent();
  return {
    run: await write(context, projection, commit, check, shown, mayBeSent),
    digest: digest(check),
    state: withheld ? "failure" : verdict.conclusion,
    pulls,
    task: verdict.task,
  };
}

/**
 * A write that had no clear answer may yet land, on top of a later one. So for some minutes after it, what GitHub shows
 * is read back, and put right if it differs.
 */
export async function publishCheck(
  context: PublishContext,
  projection: Projection<ShownCheck>,
  commit: Commit,
): Promise<ShownCheck | undefined> {
  const now = context.now();
  const isUnsure = projection.sending !== undefined;
  const doubtedAt = isUnsure ? now : projection.shown?.doubtedAt;
  const known = isUnsure ? await recoverUnsure(context, projection, commit) : projection.shown;
  let shown = await update(context, projection, commit, known);
  if (doubtedAt !== undefined && !isUnsure) {
    shown = await update(context, projection, commit, await recover(context, commit, shown));
  }
  if (doubtedAt === undefined && shown?.leftAt === undefined) return shown;
  const lookAt = looksAfterDoubtMs.map((ms) => (doubtedAt ?? -Infinity) + ms).find((at) => at > now);
  const timer = shown?.leftAt === undefined ? lookAt : now + mergeWait.stepMs;
  await context.store.clocks.setTimer(context.workspace, projection.key, timer);
  return { ...(shown ?? noRun), doubtedAt: lookAt === undefined ? undefined : doubtedAt };
}
