import type { PullSnapshot } from "../../protocol/model/pull.ts";
import type { RepoClient } from "../client/client.ts";
import { branchDigest, snapshotOf } from "../webhooks/inbox-payloads.ts";
import { type PullData, pullSchema, readable } from "../webhooks/schemas.ts";

/** A pull request's own branch. Its name may hold a secret, so this is never stored. */
export interface HeadBranch {
  repo: number;
  repoName: string;
  ref: string;
}

export interface ShownPull {
  snapshot: PullSnapshot;
  /** Absent once its fork has been deleted. */
  source?: HeadBranch;
}

async function shownOf({ address }: RepoClient, pull: PullData): Promise<ShownPull> {
  const { ref, repo: from = { id: address.id, full_name: address.name } } = pull.head;
  const source = from ? { repo: from.id, repoName: from.full_name, ref } : undefined;
  return { snapshot: await snapshotOf(address.id, pull), source };
}

export async function readPull(client: RepoClient, pull_number: number): Promise<ShownPull | undefined> {
  const reading = client.read((rest, where) => rest.pulls.get({ ...where, pull_number }));
  const pull = await client.unlessGone(`pull request ${pull_number}`, reading);
  return pull && shownOf(client, pullSchema.parse(pull));
}

export function shownIn(client: RepoClient, pulls: unknown[], skipped: (what: string) => void): Promise<ShownPull[]> {
  return Promise.all(readable(pullSchema, pulls, skipped).map((pull) => shownOf(client, pull)));
}

export async function readOpenPulls(client: RepoClient, skipped: (what: string) => void): Promise<ShownPull[]> {
  return shownIn(client, await client.list((rest, page) => rest.pulls.list({ ...page, state: "open" })), skipped);
}

/** The commit that the branch is at. Undefined if it is gone, or in a fork that the App may not read. */
export async function readHeadBranch(
  client: RepoClient,
  { repo: id, repoName, ref }: HeadBranch,
): Promise<string | undefined> {
  const [owner = "", repo = ""] = repoName.split("/");
  const isFork = id !== client.address.id;
  const read = (): Promise<{ object: { sha: string } }> =>
    client.read((rest, where) => rest.git.getRef({ ...(isFork ? { owner, repo } : where), ref: `heads/${ref}` }));
  const what = `branch ${branchDigest(ref)} in repository ${id}`;
  return (await (isFork ? client.ifOffered(what, read) : client.unlessGone(what, read())))?.object.sha;
}
