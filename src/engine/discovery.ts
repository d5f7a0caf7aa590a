import { installationSchema, type RepositoryData, repositorySchema } from "../github/payloads.ts";
import { news, ranks } from "../github/signals.ts";
import { ifPresent, retryAfter } from "../github/trouble.ts";
import { secondOf } from "../protocol/values.ts";
import type { RepoRecord } from "../store/repos.ts";
import { setAside } from "./reach.ts";
import type { Runtime } from "./runtime.ts";

const perPage = 100;

/** Records a repository as GitHub shows it. One that comes back into reach has its parked work tried again. */
export async function noteRepo(
  runtime: Runtime,
  data: RepositoryData,
  installation: number,
  floor: number,
): Promise<RepoRecord | undefined> {
  const { store, now, wake } = runtime;
  const { id, full_name: name, default_branch: defaultBranch } = data;
  const known = await store.repos.get(id);
  const active = !data.archived;
  if (!known) await store.repos.add({ id, name, installation, defaultBranch, floor: secondOf(floor) * 1000 }, now());
  if (
    known?.name === name &&
    known.installation === installation &&
    known.defaultBranch === defaultBranch &&
    known.active === active
  )
    return known;
  if (known && known.name !== name) await store.repos.rename(known, name);
  if (known?.active && !active) await setAside(runtime, known);
  await store.repos.update(id, {
    installation,
    default_branch: defaultBranch,
    active: Number(active),
    sweep_at: now(),
  });
  if (known && active && !known.active) await store.notes.set(known.workspace, "back-in-reach", now());
  if (known && active) {
    await store.backlog.retry(known.workspace, now());
    await store.inbox.add([news(id, now(), { kind: "config" }, undefined, ranks.fact)], now());
    wake("decide", known.workspace);
  }
  return store.repos.get(id);
}

/** Finds a repository by name, asking GitHub if it has not been seen yet. Undefined where the App is not installed. */
export async function locateRepo(runtime: Runtime, name: string): Promise<RepoRecord | undefined> {
  const { store, github, now } = runtime;
  const known = await store.repos.named(name);
  if (known) return known;
  const [owner = "", repo = ""] = name.split("/");
  const installation = await ifPresent(github.call(0, (rest) => rest.apps.getRepoInstallation({ owner, repo })));
  const found =
    installation && (await ifPresent(github.call(installation.data.id, (rest) => rest.repos.get({ owner, repo }))));
  return found && noteRepo(runtime, repositorySchema.parse(found.data), installation.data.id, now());
}

async function allPages<Item>(read: (page: { page: number; per_page: number }) => Promise<Item[]>): Promise<Item[]> {
  const items: Item[] = [];
  for (let page = 1; items.length === (page - 1) * perPage; page++)
    items.push(...(await read({ page, per_page: perPage })));
  return items;
}

async function listInstallation(
  runtime: Runtime,
  { id, created_at }: { id: number; created_at: number },
): Promise<number[]> {
  const { store, github, now } = runtime;
  const startedAt = now();
  const listedAt = await store.notes.get<number>(0, `listed:${id}`);
  const listed = await allPages(
    async (page) =>
      (await github.call(id, (rest) => rest.apps.listReposAccessibleToInstallation(page))).data.repositories,
  );
  // A repository that is new here came into reach after the last listing or, if there was none, with the installation.
  const floor = secondOf(listedAt ?? created_at) * 1000;
  for (const data of listed.map((repository) => repositorySchema.parse(repository))) {
    const repo = await noteRepo(runtime, data, id, floor);
    // One that a webhook announced first has that webhook's time as its floor, which may have missed earlier acts.
    if (!repo || floor >= repo.floor || (await store.notes.get(0, `listed-repo:${repo.id}`))) continue;
    const keepsFloor = repo.config === "absent" || (await store.notes.get(repo.workspace, "restored"));
    await store.transaction(async ({ notes, repos }) => {
      await notes.set(0, `listed-repo:${repo.id}`, true);
      if (keepsFloor) return;
      await repos.update(repo.id, { floor, sweep_at: now() });
      await notes.set(0, `watermark:${repo.id}`, undefined);
    });
  }
  await store.notes.set(0, `listed:${id}`, startedAt);
  return listed.map((repository) => repository.id);
}

/** Finds every repository that the App can reach, and sets aside those that it no longer can. */
export async function discover(runtime: Runtime): Promise<void> {
  const { store, github, log, now } = runtime;
  const before = await store.repos.list();
  const [listed] = await Promise.all([
    allPages(async (page) => (await github.call(0, (rest) => rest.apps.listInstallations(page))).data),
    github.botLogin(),
  ]);
  const reachable = new Set<number>();
  for (const installation of listed.map((each) => installationSchema.parse(each))) {
    if (installation.suspended_at) continue;
    try {
      for (const id of await listInstallation(runtime, installation)) reachable.add(id);
    } catch (error) {
      log.warn(
        { installation: installation.id, reason: retryAfter(error, 0, now()).reason },
        "Could not list an installation",
      );
      for (const repo of before) if (repo.installation === installation.id) reachable.add(repo.id);
    }
  }
  // Hubs first, so that one that is gone too is not written to about its content repositories.
  const lost = before.filter(({ id, active }) => active && !reachable.has(id));
  const isHub = ({ id, workspace }: RepoRecord): number => Number(id === workspace);
  for (const repo of lost.sort((a, b) => isHub(b) - isHub(a))) await setAside(runtime, repo);
}
