import type { BranchUpdate } from "../../protocol/model/facts.ts";
import { perPage, type RepoClient } from "../client/client.ts";
import { unlessStatus } from "../client/errors.ts";

const maxPages = { branch: 10, repository: 3 };

/**
 * Newest first: every push to a branch or, with none named, the repository's latest. Undefined if GitHub withholds the
 * list, or a branch's is too long to read whole.
 */
export async function readPushes(client: RepoClient, branch?: string): Promise<BranchUpdate[] | undefined> {
  const ref = branch === undefined ? undefined : `refs/heads/${branch}`;
  const pushes: BranchUpdate[] = [];
  let after: string | undefined;
  for (let page = 0; page < (ref ? maxPages.branch : maxPages.repository); page++) {
    // This list is paged by a cursor, which only its Link header holds.
    const reading = client.read(async (rest, where) => ({
      data: await rest.repos.listActivities({
        ...where,
        per_page: perPage,
        ...(ref && { ref }),
        ...(after && { after }),
      }),
    }));
    const answer = await unlessStatus(reading, 403, 404, 422);
    if (!answer) return undefined;
    for (const { activity_type, actor, after: commit, timestamp } of answer.data) {
      if (activity_type === "branch_deletion") continue;
      pushes.push({ commit, at: Date.parse(timestamp), by: actor ? { id: actor.id, login: actor.login } : undefined });
    }
    const next = /<([^>]+)>; rel="next"/.exec(answer.headers.link ?? "")?.[1];
    if (next === undefined) return pushes;
    after = new URL(next).searchParams.get("after") ?? undefined;
    if (after === undefined) break;
  }
  return ref ? undefined : pushes;
}
