import { findLedger } from "../github/commits.ts";
import { configAt } from "../github/config-at.ts";
import { news, ranks } from "../github/signals.ts";
import { Postponed } from "../github/trouble.ts";
import type { Draft } from "../protocol/draft.ts";
import { type Config, type Roster, sameName } from "../protocol/roster.ts";
import type { State } from "../protocol/state.ts";
import type { Repo } from "../protocol/values.ts";
import { repoWithId } from "../protocol/workspace.ts";
import type { RepoRecord } from "../store/repos.ts";
import { locateRepo } from "./discovery.ts";
import type { Round } from "./round.ts";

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
  return (await state.find("task", { equal: ["open"] })).some((task) => isLinked || task.repo === repo);
}

export function configOf(round: Round, repo: number): Promise<Config> {
  return round.once(`config ${repo}`, async () => {
    const { git, store } = round.runtime;
    const config = await configAt(git, await round.client(repo), (await round.defaultTip(repo)).commit);
    if ((await store.repos.get(repo))?.config !== config.kind) await store.repos.update(repo, { config: config.kind });
    return config;
  });
}

/** Sends a repository's news to another workspace from now on, and has that one look at it. */
async function route(round: Round, repo: RepoRecord, workspace: number): Promise<void> {
  const { store, now, wake } = round.runtime;
  if (repo.workspace === workspace) return;
  await store.transaction(async ({ repos, inbox }) => {
    await repos.update(repo.id, { workspace, sweep_at: now() });
    await inbox.move(repo.id, repo.workspace, workspace);
    await inbox.add([news(repo.id, 0, { kind: "config" }, undefined, ranks.fact)], now());
  });
  wake("decide", workspace);
}

/** A linked repository keeps its place through a rename, until the roster catches up. */
async function listed(round: Round, name: string, linked: Repo[]): Promise<RepoRecord | undefined> {
  const records = await Promise.all(linked.map(({ id }) => round.runtime.store.repos.get(id)));
  return records.find((record) => record && goesBy(record, name)) ?? locateRepo(round.runtime, name);
}

async function linksOf(
  round: Round,
  draft: Draft,
  hub: RepoRecord,
  roster: Roster,
): Promise<{ content: Repo[]; memory?: Repo }> {
  const before = await draft.get("workspace", "");
  const namesHub = async (repo: RepoRecord): Promise<boolean> => {
    // What can't be read now stays as it was.
    if (!repo.active) return before?.content.some(({ id }) => id === repo.id) ?? false;
    const config = await configOf(round, repo.id);
    return config.kind === "pointer" && goesBy(hub, config.hub);
  };
  const found = await Promise.all(
    roster.repositories.map(async (name) => {
      const repo = await listed(round, name, before?.content ?? []);
      return repo && repo.id !== hub.id && (await namesHub(repo)) ? [repo] : [];
    }),
  );
  const content = [...new Map(found.flat().map((repo) => [repo.id, repo])).values()];
  const memory =
    roster.memory === null ? undefined : await listed(round, roster.memory, before?.memory ? [before.memory] : []);
  // Another account's repository is written to only if it asks for that.
  const mayWrite = memory && (memory.installation === hub.installation || (await namesHub(memory)));
  const brief = ({ id, name }: RepoRecord): Repo => ({ id, name });
  return { content: content.map(brief), memory: mayWrite ? brief(memory) : undefined };
}

async function refuseToOverwrite(round: Round, hub: RepoRecord, config: Config): Promise<void> {
  const { log, now } = round.runtime;
  const chosen = config.kind === "roster" ? (config.roster.records.branch ?? []) : [];
  if (!(await findLedger(await round.client(hub.id), [hub.defaultBranch, chosen, "paidan-records"].flat()))) return;
  const message = `${hub.name} holds a ledger that this database lacks. Run: paidan restore --repo ${hub.name}`;
  log.error({ workspace: hub.id }, message);
  throw new NeedsRestore(message, now() + restoreRecheckMs);
}

/** Brings the ledger's roster and repositories up to date with the default branches. */
export async function refreshConfig(round: Round, draft: Draft): Promise<void> {
  const { store } = round.runtime;
  const [config, hub] = await Promise.all([configOf(round, round.workspace), store.repos.get(round.workspace)]);
  if (!hub) return;
  const before = await draft.get("workspace", "");
  if (config.kind === "absent" || config.kind === "pointer") {
    if (before && !before.removed) await draft.emit({ type: "RosterRemoved" });
    const named = config.kind === "pointer" ? await locateRepo(round.runtime, config.hub) : undefined;
    const theirs = named?.active && named.id !== hub.id ? await configOf(round, named.id) : undefined;
    if (named && theirs?.kind === "roster" && theirs.roster.repositories.some((name) => goesBy(hub, name)))
      await route(round, hub, named.id);
    return;
  }
  if (!before) await refuseToOverwrite(round, hub, config);
  // The pull requests that are already open need their checks.
  if (!before || before.removed) await store.repos.update(hub.id, { sweep_at: round.runtime.now() });
  const kept = { content: before?.content ?? [], memory: before?.memory };
  const links = {
    hub: { id: hub.id, name: hub.name },
    ...(config.kind === "roster" ? await linksOf(round, draft, hub, config.roster) : kept),
  };
  const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
  if (!same(links, { hub: before?.hub, ...kept })) await draft.emit({ type: "RepositoriesLinked", ...links });
  if (config.kind === "broken") {
    if (!same(config.fault, before?.fault)) await draft.emit({ type: "RosterBroken", fault: config.fault });
  } else if (before?.fault || !same(config.roster, before?.roster)) {
    await draft.emit({ type: "RosterChanged", roster: config.roster });
  }
  const members = [hub.id, ...links.content.map(({ id }) => id)];
  const named = (await draft.workspace()).roster?.repositories ?? [];
  for (const repo of await store.repos.list({ workspace: hub.id })) {
    const lostItsFile =
      (repo.config === "absent" || repo.config === "broken") && named.some((name) => goesBy(repo, name));
    if (!members.includes(repo.id) && !(lostItsFile && (await isAtWork(draft, repo.id))))
      await route(round, repo, repo.id);
  }
  for (const id of members) {
    const repo = await store.repos.get(id);
    if (repo) await route(round, repo, hub.id);
  }
}
