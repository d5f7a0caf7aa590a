import { hasStatus, httpFailure, Postponed } from "../../github/client/errors.ts";
import { promptItem } from "../../github/webhooks/inbox-payloads.ts";
import { priorityFor } from "../../github/write/task-priority.ts";
import type { MergeMethod, Obstacle } from "../../protocol/merge/obstacles.ts";
import type { Pull, PullSnapshot } from "../../protocol/model/pull.ts";
import { oneLine } from "../../text/markdown.ts";
import { redact } from "../../text/secrets.ts";
import type { Batch } from "../decide/batch.ts";
import { noteOwnMerge } from "../decide/branch-tips.ts";

/** The rules learn of the merge as of any other, but need not wait for a webhook or a sweep. */
async function announce({ runtime: { store, now } }: Batch, pull: Pull, commit: string): Promise<void> {
  const { change, heads, pushedByOthers, names, verdict, passWithdrawnAt, objectedAt, ...snapshot } = pull;
  const at = now();
  const seen: PullSnapshot = {
    ...snapshot,
    state: "merged",
    updatedAt: Math.max(at, pull.updatedAt),
    merge: { commit, at },
  };
  const prompts = [{ kind: "pull", number: pull.number, seen } as const, { kind: "branch" } as const];
  await store.inbox.add(
    prompts.map((body) => promptItem(pull.repo, at, body)),
    at,
  );
}

/** Merges exactly the commit that passed. `beforeSending` may still call it off, by throwing. */
export async function sendMerge(
  batch: Batch,
  pull: Pull,
  merge_method: MergeMethod,
  beforeSending: () => Promise<void>,
): Promise<"merged" | "unclear" | Obstacle> {
  const client = await batch.client(pull.repo);
  const { github, store } = batch.runtime;
  const priority = await priorityFor(
    { github, state: store.state(batch.workspace), workspace: batch.workspace },
    pull.verdict?.task,
  );
  const request = { pull_number: pull.number, sha: pull.head, merge_method };
  try {
    const { sha, merged } = await client.write(
      priority,
      (rest, where) => rest.pulls.merge({ ...where, ...request }),
      beforeSending,
    );
    if (!merged) return "unclear";
    await noteOwnMerge(batch, pull.repo, pull.base, sha);
    await announce(batch, pull, sha);
    return "merged";
  } catch (error) {
    const failure = error instanceof Postponed ? undefined : httpFailure(error);
    if (!failure) throw error;
    if (!hasStatus(error, 403, 404, 405, 409, 422)) return "unclear";
    return { code: "refused", message: oneLine(await redact(failure.message.replace(/ - https?:\S+$/, "")), 300) };
  }
}
