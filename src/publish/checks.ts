import type { Priority } from "../github/budget.ts";
import { checkName, readCheckRuns } from "../github/queries.ts";
import { ifPresent, Postponed } from "../github/trouble.ts";
import type { Pull } from "../protocol/pull.ts";
import { threadKey } from "../protocol/values.ts";
import { type Verdict, worstOf } from "../protocol/verdict.ts";
import { type CheckOutput, renderCheck } from "../render/check.ts";
import type { View } from "../store/views.ts";
import type { PublishContext } from "./context.ts";
import { digest } from "./markers.ts";

interface Run {
  run: number;
  digest: string;
  state: Verdict["conclusion"];
}

export interface ShownCheck extends Run {
  /** When a write was last found to have had no clear answer. */
  doubtedAt?: number;
}

type Commit = { repo: number; head: string };

const annotationsPerWrite = 50;
const passRecheckMs = 50;
const looksAfterDoubtMs = [30_000, 120_000, 300_000];

async function verdictsOn({ state }: PublishContext, repo: number, head: string): Promise<Verdict[]> {
  const pulls: (Pull | undefined)[] = await state.find("pull", { equal: [`head:${repo}:${head}`] });
  const group = await state.get("group", `${repo}:${head}`);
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

/** A pass waits while any news of its threads has yet to be applied: that may be an objection, an unlock or a new base. */
async function holdPass(context: PublishContext, view: View, verdicts: Verdict[]): Promise<void> {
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
  // An objection that was applied while this was being put together has changed the view's version.
  if (!(await store.views.isCurrent(view))) throw new Postponed("The verdict may have changed.", now());
}

async function write(
  context: PublishContext,
  view: View<ShownCheck>,
  { repo, head }: Commit,
  check: CheckOutput,
  shown: Run | undefined,
  mayBeSent: () => Promise<void>,
): Promise<number> {
  const client = await context.repo(repo);
  const { status, conclusion, title, summary, text, annotations } = check;
  const priority: Priority =
    conclusion !== "success" &&
    shown?.state !== "in_progress" &&
    shown?.state !== "failure" &&
    (shown || view.urgency === "withdrawal")
      ? "withdrawal"
      : "check";
  const output = (from: number) => ({
    title,
    summary,
    text,
    annotations: annotations.slice(from, from + annotationsPerWrite),
  });
  const external_id = `${view.version}:${digest(check)}`;
  const content = { status, conclusion, external_id, output: output(0) };
  const begin = async (): Promise<void> => {
    // Asked again, since a budget that replicas share can keep a write waiting.
    await mayBeSent();
    await context.store.views.begin(view, external_id);
  };
  // A completed run can't be reopened, and its annotations can't be taken back, so it is followed by a new one.
  const updated =
    shown?.state === "in_progress"
      ? await ifPresent(
          client.write(
            // New words on a run that stays in progress open and shut nothing, so they leave the gates' reserve alone.
            conclusion === undefined ? "lagging" : priority,
            (rest, where) => rest.checks.update({ ...where, check_run_id: shown.run, ...content }),
            begin,
          ),
        )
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
    if (!(error instanceof Postponed)) throw error;
  }
  return id;
}

/** What GitHub really shows, when the fate of the last write is unknown. */
async function recover(context: PublishContext, { repo, head }: Commit): Promise<Run | undefined> {
  const runs = await readCheckRuns(await context.repo(repo), head, { check_name: checkName, filter: "all" });
  const [last] = runs.filter(({ app }) => app?.id === context.github.credentials.appId).sort((a, b) => b.id - a.id);
  if (!last) return undefined;
  const state = last.status !== "completed" ? "in_progress" : last.conclusion === "success" ? "success" : "failure";
  return { run: last.id, digest: last.external_id?.split(":")[1] ?? "", state };
}

async function update(
  context: PublishContext,
  view: View<ShownCheck>,
  commit: Commit,
  shown?: Run,
): Promise<Run | undefined> {
  const { state, store } = context;
  const { repo, head } = commit;
  const [workspace, verdicts] = [await state.get("workspace", ""), await verdictsOn(context, repo, head)];
  const verdict = worstOf(verdicts);
  const keeper = (await store.repos.get(repo))?.workspace ?? context.workspace;
  const isAnothers = keeper !== context.workspace && (await store.state(keeper).get("workspace", ""));
  if (!workspace || !verdict || isAnothers) return shown;
  const task = verdict.task === undefined ? undefined : await state.get("task", verdict.task);
  const check = renderCheck({ workspace, verdict, task, head, others: verdicts.filter((other) => other !== verdict) });
  if (shown?.digest === digest(check)) return shown;
  const mayBeSent = async (): Promise<void> => {
    if (verdict.conclusion === "success") await holdPass(context, view, verdicts);
  };
  await mayBeSent();
  return {
    run: await write(context, view, commit, check, shown, mayBeSent),
    digest: digest(check),
    state: verdict.conclusion,
  };
}

/**
 * A write that had no clear answer may yet land, on top of a later one. So for some minutes after it, what GitHub shows
 * is read back, and put right if it differs.
 */
export async function publishCheck(context: PublishContext, view: View<ShownCheck>): Promise<ShownCheck | undefined> {
  const [, repo, head = ""] = view.key.split(":");
  const commit = { repo: Number(repo), head };
  const now = context.now();
  const isUnsure = view.sending !== undefined;
  const doubtedAt = isUnsure ? now : view.shown?.doubtedAt;
  let shown = await update(context, view, commit, isUnsure ? await recover(context, commit) : view.shown);
  if (doubtedAt === undefined || !shown) return shown;
  const found = isUnsure ? undefined : await recover(context, commit);
  // An older run would only mean that GitHub's list lags.
  if (found && found.run >= shown.run) shown = (await update(context, view, commit, found)) ?? shown;
  const lookAt = looksAfterDoubtMs.map((ms) => doubtedAt + ms).find((at) => at > now);
  await context.store.clocks.setTimer(context.workspace, view.key, lookAt);
  return { ...shown, doubtedAt: lookAt === undefined ? undefined : doubtedAt };
}
