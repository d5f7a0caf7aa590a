import { Postponed } from "../../github/client/errors.ts";
import { patienceMs } from "../../github/client/lag-tolerance.ts";
import { configAt } from "../../github/read/config-at.ts";
import { promptItem } from "../../github/webhooks/inbox-payloads.ts";
import { findLedger } from "../../github/write/commits.ts";
import { type Config, type Roster, sameName } from "../../protocol/identity/roster.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import { openTasks } from "../../protocol/model/lookups.ts";
import type { State } from "../../protocol/model/state.ts";
import type { Repo } from "../../protocol/model/values.ts";
import { repoWithId } from "../../protocol/model/workspace.ts";
import type { RepoRecord } from "../../store/repos.ts";
import { locateRepo } from "../intake/discovery.ts";
import type { Batch } from "./batch.ts";
import { defaultTip } from "./branch-tips.ts";
import { beginCoordination } from "./coordination.ts";

const restoreRecheckMs = 30_000;

export class NeedsRestore extends Postponed {}

function goesBy(repo: RepoRecord, name: string): boolean {
  return [repo.name, ...repo.formerNames].some((each) => sameName(each, name));
}

/** Whether acts in a repository count. While tasks are open there, a missing file is a broken one, and they do. */
export async function isAtWork(state: State, repo: number): Promise<boolean> {
  const workspace = await state.get("workspace", "");
  if (!workspace) return false;
  const isLinked = repoWithId(workspace, repo) !== undefined;
  if (isLinked && !workspace.removed) return true;
  return (await openTasks(state)).some((task) => isLinked || task.repo === repo);
}

export function configOf(batch: Batch, repo: number): Promise<Config> {
  return batch.once(`config ${repo}`, async () => {
    const { git, github, store } = batch.runtime;
    const { commit } = await defaultTip(batch, repo);
    const config = await configAt(git, await batch.client(repo), commit);
    const known = (await store.repos.get(repo))?.config;
    // With no commit, no tree can prove that a file which was there is gone.
    const isUnproven = commit === undefined && config.kind === "absent" && (known ?? "absent") !== "absent";
    const answer = `repository ${repo} shows neither a branch nor a roster`;
    if (isUnproven) github.tolerance.waitOut(answer, patienceMs.stepBack);
    else github.tolerance.drop(answer);
    if (known !== config.kind) await store.repos.update(repo, { config: config.kind });
    return config;
  });
}

/** Sends a repository's inbox items to another workspace from now on, and has that one look at it. */
async function route(batch: Batch, repo: RepoRecord, workspace: number): Promise<void> {
  const { store, now, wake } = batch.runtime;
  if (repo.workspace === workspace) return;
  await store.transaction(async ({ repos, inbox }) => {
    await repos.update(repo.id, { workspace, sweep_at: now() });
    await inbox.move(repo.id, repo.workspace, workspace);
    await inbox.add([promptItem(repo.id, 0, { kind: "config" })], now());
  });
  wake("decide", workspace);
}

/** A linked repository keeps its place through a rename, until the roster catches up. */
async function listed(batch: Batch, name: string, linked: Repo[]): Promise<RepoRecord | undefined> {
  const records = await Promise.all(linked.map(({ id }) => batch.runtime.store.repos.get(id)));
  return records.find((record) => record && goesBy(record, name)) ?? locateRepo(batch.runtime, name);
}

async function linksOf(
  batch: Batch,
  changeset: Changeset,
  hub: RepoRecord,
  roster: Roster,
): Promise<{ content: Repo[]; memory?: Repo }> {
  const before = await changeset.get("workspace", "");
  const namesHub = async (repo: RepoRecord): Promise<boolean> => {
    // What can't be read now stays as it was.
    if (!repo.active) return before?.content.some(({ id }) => id === repo.id) ?? false;
    const config = await configOf(batch, repo.id);
    return config.kind === "pointer" && goesBy(hub, config.hub);
  };
  const found = await Promise.all(
    roster.repositories.map(async (name) => {
      const repo = await listed(batch, name, before?.content ?? []);
      return repo && repo.id !== hub.id && (await namesHub(repo)) ? [repo] : [];
    }),
  );
  const content = [...new Map(found.flat().map((repo) => [repo.id, repo])).values()];
  const memory =
    roster.memory === null ? undefined : await listed(batch, roster.memory, before?.memory ? [before.memory] : []);
  // Another account's repository is written to only if it asks for that.
  const mayWrite = memory && (memory.installation === hub.installation || (await namesHub(memory)));
  const brief = ({ id, name }: RepoRecord): Repo => ({ id, name });
  return { content: content.map(brief), memory: mayWrite ? brief(memory) : undefined };
}

async function refuseToOverwrite(batch: Batch, hub: RepoRecord, config: Config): Promise<void> {
  const { log, now } = batch.runtime;
  const chosen = config.kind === "roster" ? (config.roster.records.branch ?? []) : [];
  if (!(await findLedger(await batch.client(hub.id), [hub.defaultBranch, chosen, "paidan-records"].flat()))) return;
  const message = `${hub.name} holds a ledger that this database lacks. Run: paidan restore --repo ${hub.name}`;
  log.error({ workspace: hub.id }, message);
  throw new NeedsRestore(message, now() + restoreRecheckMs);
}

/** Brings the ledger's roster and repositories up to date with the default branches. */
export async function refreshConfig(batch: Batch, changeset: Changeset): Promise<void> {
  const { store } = batch.runtime;
  const [config, hub] = await Promise.all([configOf(batch, batch.workspace), store.repos.get(batch.workspace)]);
  if (!hub) return;
  const before = await changeset.get("workspace", "");
  if (config.kind === "absent" || config.kind === "pointer") {
    if (before && !before.removed) await changeset.emit({ type: "RosterRemoved" });
    const named = config.kind === "pointer" ? await locateRepo(batch.runtime, config.hub) : undefined;
    const theirs = named?.active && named.id !== hub.id ? await configOf(batch, named.id) : undefined;
    if (named && theirs?.kind === "roster" && theirs.roster.repositories.some((name) => goesBy(hub, name)))
      await route(batch, hub, named.id);
    return;
  }
  if (!before) await refuseToOverwrite(batch, hub, config);
  // The pull requests that are already open need their checks.
  if (!before || before.removed) await store.repos.update(hub.id, { sweep_at: batch.runtime.now() });
  const kept = { content: before?.content ?? [], memory: before?.memory };
  const links = {
    hub: { id: hub.id, name: hub.name },
    ...(config.kind === "roster" ? await linksOf(batch, changeset, hub, config.roster) : kept),
  };
  const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
  if (!same(links, { hub: before?.hub, ...kept })) await changeset.emit({ type: "RepositoriesLinked", ...links });
  if (config.kind === "broken") {
    if (!same(config.fault, before?.fault)) await changeset.emit({ type: "RosterBroken", fault: config.fault });
  } else if (before?.fault || !same(config.roster, before?.roster)) {
    await changeset.emit({ type: "RosterChanged", roster: config.roster });
    if (config.roster.plans && (!before?.roster?.plans || before.removed)) await beginCoordination(batch, changeset);
  }
  const members = [hub.id, ...links.content.map(({ id }) => id)];
  const named = (await changeset.workspace()).roster?.repositories ?? [];
  for (const repo of await store.repos.list({ workspace: hub.id })) {
    const lostItsFile =
      (repo.config === "absent" || repo.config === "broken") && named.some((name) => goesBy(repo, name));
    if (!members.includes(repo.id) && !(lostItsFile && (await isAtWork(changeset, repo.id))))
      await route(batch, repo, repo.id);
  }
  for (const id of members) {
    const repo = await store.repos.get(id);
    if (repo) await route(batch, repo, hub.id);
  }
}
