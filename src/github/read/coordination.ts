import type { Account } from "../../protocol/model/values.ts";
import type { CoordinationReading } from "../../protocol/plans/coordination-file.ts";
import { readCoordination } from "../../syntax/plans/coordination.ts";
import { redactKeepingLines } from "../../syntax/plans/secrets.ts";
import { perPage, type RepoClient } from "../client/client.ts";
import { unlessStatus } from "../client/errors.ts";
import type { Git } from "./git.ts";

// The bot's records keep it near 256 KB, and a plan may add 1 MiB.
const mostCharacters = 2 * 1024 * 1024;
const mostPages = 10;

export async function readCoordinationBlob(git: Git, client: RepoClient, blob: string): Promise<CoordinationReading> {
  const content = await git.blobs.content(client, blob);
  if ("cause" in content) return { problem: { code: "not-text", line: 1 } };
  if (content.text.length > mostCharacters) return { problem: { code: "plan-too-large", line: 1 } };
  return readCoordination(await redactKeepingLines(content.text));
}

/** One move of a branch. `isMerge`: GitHub made it, by merging a pull request. */
export interface BranchMove {
  before: string;
  after: string;
  by?: Account;
  isMerge: boolean;
}

/** Newest first. Pages are read only as they are asked for, since the default branch's list grows with every record. */
export async function* readMoves(client: RepoClient, branch: string): AsyncGenerator<BranchMove> {
  let after: string | undefined;
  for (let page = 0; page < mostPages; page++) {
    const query = { ref: `refs/heads/${branch}`, per_page: perPage, ...(after && { after }) };
    // This list is paged by a cursor, which only its Link header holds.
    const reading = client.read(async (rest, where) => ({
      data: await rest.repos.listActivities({ ...where, ...query }),
    }));
    const answer = await unlessStatus(reading, 403, 404, 422);
    for (const { before, after, actor, activity_type: type } of answer?.data ?? []) {
      const by = actor ? { id: actor.id, login: actor.login } : undefined;
      yield { before, after, by, isMerge: type === "pr_merge" || type === "merge_queue_merge" };
    }
    const next = /<([^>]+)>; rel="next"/.exec(answer?.headers.link ?? "")?.[1];
    after = (next && new URL(next).searchParams.get("after")) || undefined;
    if (after === undefined) return;
  }
}

export interface PullBranch {
  head: string;
  /** Undefined for a fork's, whose pushes the App can't see. */
  branch?: string;
  mergeCommit?: string;
}

/** The pull requests into a branch that changed last. */
export async function readLatestPulls(client: RepoClient, base: string): Promise<PullBranch[]> {
  const query = { base, state: "all", sort: "updated", direction: "desc", per_page: perPage } as const;
  const pulls = await client.read((rest, where) => rest.pulls.list({ ...where, ...query }));
  return pulls.map(({ head, merged_at, merge_commit_sha }) => ({
    head: head.sha,
    branch: head.repo?.id === client.address.id ? head.ref : undefined,
    mergeCommit: (merged_at && merge_commit_sha) || undefined,
  }));
}
