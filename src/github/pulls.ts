import type { PullSnapshot } from "../protocol/pull.ts";
import type { RepoClient } from "./client.ts";
import { pullSchema } from "./payloads.ts";
import { snapshotOf } from "./signals.ts";
import { ifPresent } from "./trouble.ts";

export async function readPull(client: RepoClient, pull_number: number): Promise<PullSnapshot | undefined> {
  const pull = await ifPresent(client.read((rest, where) => rest.pulls.get({ ...where, pull_number })));
  return pull && snapshotOf(client.address.id, pullSchema.parse(pull));
}

export function snapshotsOf(client: RepoClient, pulls: unknown[]): Promise<PullSnapshot[]> {
  return Promise.all(pulls.map((pull) => snapshotOf(client.address.id, pullSchema.parse(pull))));
}

export async function readOpenPulls(client: RepoClient): Promise<PullSnapshot[]> {
  return snapshotsOf(client, await client.list((rest, page) => rest.pulls.list({ ...page, state: "open" })));
}
