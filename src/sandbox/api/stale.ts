import { HttpError } from "../errors.ts";
import { NO_COMMIT } from "../git/objects.ts";
import type { Repo } from "../model/repo.ts";
import type { Exchange } from "./exchange.ts";
import type { OperationId } from "./operations.ts";

/** These say 422 where others say 404. */
const commitReads: OperationId[] = ["repos/get-commit", "checks/list-for-ref", "checks/create"];

const refReads: OperationId[] = [
  "git/get-ref",
  "git/get-tree",
  "repos/get-branch",
  "repos/get-commit",
  "repos/get-content",
  "repos/compare-commits-with-basehead",
  "repos/get-combined-status-for-ref",
  "repos/list-commit-statuses-for-ref",
  "checks/list-for-ref",
];

/** The ids of the threads, comments and pushes that a call names. */
function idsNamed(call: Exchange, headSha: string): number[] {
  const { repo, params, world } = call;
  const thread = repo.threads[Number(params.issue_number ?? params.pull_number) - 1];
  const names = [params.ref, params.commit_sha, params.tree_sha, params.basehead, call.query("ref"), headSha].join(" ");
  const pushes = world.lag.recent("newMs", repo.activity).filter(({ after }) => names.includes(after));
  return [thread?.id ?? 0, Number(params.comment_id ?? 0), ...pushes.map(({ id }) => id)];
}

/** Refuses, now and then, a call about something that does exist. */
export function maybeHide(call: Exchange, operation: OperationId, writes: boolean, body: unknown): void {
  const { lag } = call.world;
  const headSha = operation === "checks/create" ? String(Object(body).head_sha) : "";
  const lost = idsNamed(call, headSha).some((id) => lag.misses("newMs", id));
  if (!lost && (writes || !lag.losesRead(call.url.pathname))) return;
  if (!commitReads.includes(operation)) throw new HttpError(404, "Not Found");
  throw new HttpError(422, `No commit found for SHA: ${call.params.ref ?? headSha}`);
}

/** Runs a read on the refs as a replica that is behind has them. */
export function withStaleRefs<T>(repo: Repo | undefined, operation: OperationId, read: () => T): T {
  if (!repo || !refReads.includes(operation)) return read();
  const { lag } = repo.world;
  const moves = lag.recent("refsMs", repo.activity);
  const first = moves.findIndex(({ id }) => lag.misses("refsMs", id));
  if (first < 0) return read();
  const unseen = moves.slice(first);
  const point = (ref: string, sha: string): unknown =>
    sha === NO_COMMIT ? repo.refs.delete(ref) : repo.refs.set(ref, sha);
  for (const { ref, before } of unseen.toReversed()) point(ref, before);
  try {
    return read();
  } finally {
    for (const { ref, after } of unseen) point(ref, after);
  }
}
