import { entriesOf } from "../identity/accounts.ts";
import type { Changeset } from "../model/changeset.ts";
import type { CheckReport } from "../model/facts.ts";
import { terms } from "../model/keys.ts";
import { openPulls, pullsOn } from "../model/lookups.ts";
import type { Pull } from "../model/pull.ts";
import { isFinal, writingStages } from "../model/stages.ts";
import type { State } from "../model/state.ts";
import { checksOfTask, type Task } from "../model/task.ts";
import { threadKey } from "../model/values.ts";
import type { Workspace } from "../model/workspace.ts";
import { recheckIn } from "./recheck-timers.ts";
import type { UnmetCheck } from "./verdict.ts";

// GitHub's lists can trail the webhook that tells of a change.
const recheckMs = 5000;
const unreported: UnmetCheck["state"][] = ["missing", "untrusted", "forbidden"];

/** Anyone who can push can post a status, so the agents whose work is being checked can't vouch for it. */
function isTrusted(workspace: Workspace, { status }: CheckReport): boolean {
  if (!status) return true;
  const { by, at = 0 } = status;
  // Taking an agent off the roster must not make what it had posted count.
  if (!by || workspace.departed?.some((left) => left.id === by.id && at <= left.at)) return false;
  return entriesOf(workspace, by).every(({ role }) => role === "controller");
}

export function stateOf(workspace: Workspace, reports: CheckReport[]): UnmetCheck["state"] | "success" {
  const trusted = reports.filter((report) => isTrusted(workspace, report));
  const lastTrusted = Math.max(0, ...trusted.map(({ status }) => status?.id ?? 0));
  // An agent's red status stands, as GitHub shows it, until a trusted account posts a later one.
  const counted = [...trusted, ...reports.filter(({ status }) => status && status.id > lastTrusted)];
  const worst = (["failed", "skipped", "pending"] as const).find((bad) => counted.some(({ state }) => state === bad));
  if (worst) return worst;
  if (trusted.length > 0) return "success";
  return reports.length > 0 ? "untrusted" : "missing";
}

/** Those of `requireChecks` that are not green on the pull request's head. */
export async function unmetChecks(changeset: Changeset, pull: Pull): Promise<UnmetCheck[]> {
  const required = (await changeset.workspace()).roster?.requireChecks ?? [];
  return (await unmetAmong(changeset, pull, required)).map(({ check, state }) => ({ check, state }));
}

/**
 * The checks that the stages' 期望 named, and that no longer hold on the head. A head needs no new report as long as the
 * last stage that wrote was itself signed on a green one, and the check has not been red since.
 */
export async function lapsedChecks(changeset: Changeset, task: Task, pull: Pull): Promise<UnmetCheck[]> {
  const required = (await changeset.workspace()).roster?.requireChecks ?? [];
  const named = checksOfTask(task).filter((check) => !required.includes(check));
  const proven = writingStages.flatMap((stage) => task.stages[stage].dispatch ?? []).at(-1)?.checks ?? [];
  // The last verdict may be an earlier head's. Without it, any new commit would clear a red check.
  const { reasons = [], unmetChecks: earlier = [] } = pull.verdict ?? {};
  const owed = [...earlier, ...reasons.filter((reason) => reason.code === "check-not-green")]
    .filter(({ state }) => state !== "pending")
    .map(({ check }) => check);
  return (await unmetAmong(changeset, pull, named))
    .filter(({ check, state }) => !(proven.includes(check) && unreported.includes(state) && !owed.includes(check)))
    .map(({ check, state }) => ({ check, state }));
}

/** A red one comes with what its report says. */
type Unmet = UnmetCheck & Pick<CheckReport, "title" | "url">;

export async function unmetAmong(changeset: Changeset, { repo, head }: Pull, required: string[]): Promise<Unmet[]> {
  const workspace = await changeset.workspace();
  if (required.length === 0) return [];
  const [runs, statuses] = await Promise.all([
    changeset.facts.checkRuns(repo, head),
    changeset.facts.statuses(repo, head),
  ]);
  if (!runs) return required.map((check) => ({ check, state: "pending" }));
  return required.flatMap((check): Unmet[] => {
    // GitHub ignores the letter case of a status's context.
    const posted = statuses?.filter(({ name }) => name.toLowerCase() === check.toLowerCase()) ?? [];
    const reports = [...runs.filter(({ name }) => name === check), ...posted];
    const state = stateOf(workspace, reports);
    if (state === "success") return [];
    const { title, url } = reports.findLast((report) => report.state === state) ?? {};
    return [{ check, state: state === "missing" && !statuses ? "forbidden" : state, title, url }];
  });
}

async function pullsAwaitingChecks(state: State, find: () => Promise<Pull[]>): Promise<Pull[]> {
  const isRequired = Boolean((await state.get("workspace", ""))?.roster?.requireChecks.length);
  const checked = new Set((await state.find("task", { equal: [terms.task.checked] })).map(({ number }) => number));
  if (!isRequired && checked.size === 0) return [];
  return (await find()).filter(
    ({ verdict }) => (isRequired && isFinal(verdict?.stage)) || checked.has(verdict?.task ?? 0),
  );
}

/** The heads whose verdict depends on other checks: those of tasks that are at D or done, or have handed in with checks. */
export async function headsAwaitingChecks(state: State, repo: number): Promise<string[]> {
  return [...new Set((await pullsAwaitingChecks(state, () => openPulls(state, repo))).map(({ head }) => head))];
}

/** A check run or a status on this commit may have changed. Its pull requests are judged again when the decision finishes. */
export async function observeChecks(changeset: Changeset, repo: number, head: string): Promise<void> {
  for (const pull of await pullsAwaitingChecks(changeset, () => pullsOn(changeset, repo, head))) {
    changeset.put({ kind: "pull", key: threadKey(pull), document: pull });
    recheckIn(changeset, pull, recheckMs);
  }
}
