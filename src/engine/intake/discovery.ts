import type { ZodType } from "zod";
import { ifPresent, retryAfter } from "../../github/client/errors.ts";
import { EtagCursors, type PagedRead, type StoredEtags } from "../../github/read/etag-cursors.ts";
import { promptItem } from "../../github/webhooks/inbox-payloads.ts";
import { installationSchema, type RepositoryData, repositorySchema } from "../../github/webhooks/schemas.ts";
import { secondOf } from "../../protocol/model/values.ts";
import { serverNotes, workspaceNotes } from "../../store/keys.ts";
import type { RepoRecord } from "../../store/repos.ts";
import type { Runtime } from "../runtime.ts";
import { setAside } from "./unreachable-repos.ts";

/** Records a repository as GitHub shows it. One that comes back into reach has its parked work tried again. */
export async function noteRepo(
  runtime: Runtime,
  data: RepositoryData,
  installation: number,
  ignoreBefore: number,
): Promise<RepoRecord | undefined> {
  const { store, now, wake } = runtime;
  const { id, full_name: name, default_branch: defaultBranch } = data;
  const known = await store.repos.get(id);
  const active = !data.archived;
  if (!known)
    await store.repos.add({ id, name, installation, defaultBranch, floor: secondOf(ignoreBefore) * 1000 }, now());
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
  if (known && active && !known.active) await store.notes.set(known.workspace, workspaceNotes.backInReach, now());
  if (known && active) {
    await store.backlog.retry(known.workspace, now());
    await store.inbox.add([promptItem(id, now(), { kind: "config" })], now());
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

/** All of a list that is read at every sweep, as `schema` keeps it. `note` holds its place. */
async function listAll<Item>(
  { store, github }: Runtime,
  installation: number,
  note: string,
  request: PagedRead<unknown>,
  schema: ZodType<Item>,
): Promise<Item[]> {
  const cursors = new EtagCursors(github, installation, await store.notes.get<StoredEtags>(0, note));
  const { summaries } = await cursors.list("list", request, (items) => items.map((item) => schema.parse(item)));
  await store.notes.set(0, note, cursors.etags);
  return summaries.flat();
}

async function listInstallation(
  runtime: Runtime,
  { id, created_at }: { id: number; created_at: number },
): Promise<number[]> {
  const { store, now } = runtime;
  const startedAt = now();
  const listedAt = await store.notes.get(0, serverNotes.listed(id));
  const repositories: PagedRead<unknown> = async (rest, page) => {
    const { data, headers } = await rest.apps.listReposAccessibleToInstallation(page);
    return { data: data.repositories, headers };
  };
  const listed = await listAll(runtime, id, `repositories:${id}`, repositories, repositorySchema);
  // A repository that is new here came into reach after the last listing or, if there was none, with the installation.
  const ignoreBefore = secondOf(listedAt ?? created_at) * 1000;
  for (const data of listed) {
    const repo = await noteRepo(runtime, data, id, ignoreBefore);
    // One that a webhook announced first has that webhook's time as its floor, which may have missed earlier acts.
    if (!repo || ignoreBefore >= repo.floor || (await store.notes.get(0, serverNotes.listedRepo(repo.id)))) continue;
    const keepsFloor = repo.config === "absent" || (await store.notes.get(repo.workspace, workspaceNotes.restored));
    await store.transaction(async ({ notes, repos }) => {
      await notes.set(0, serverNotes.listedRepo(repo.id), true);
      if (keepsFloor) return;
      await repos.update(repo.id, { floor: ignoreBefore, sweep_at: now() });
      await notes.set(0, serverNotes.watermark(repo.id), undefined);
    });
  }
  await store.notes.set(0, serverNotes.listed(id), startedAt);
  return listed.map((repository) => repository.id);
}

/** Finds every repository that the App can reach, and sets aside those that it no longer can. */
export async function discover(runtime: Runtime): Promise<void> {
  const { store, github, log, now } = runtime;
  const before = await store.repos.list();
  const [listed] = await Promise.all([
    listAll(runtime, 0, "installations", (rest, page) => rest.apps.listInstallations(page), installationSchema),
    github.botLogin(),
  ]);
  const reachable = new Set<number>();
  let failure: unknown;
  for (const installation of listed) {
    if (installation.suspended_at) continue;
    try {
      for (const id of await listInstallation(runtime, installation)) reachable.add(id);
    } catch (error) {
      failure ??= error;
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
  if (failure) throw failure;
}
