import type { Repo } from "../model/repo.ts";
import type { Account, Permission } from "../model/values.ts";
import { repoJson, userJson } from "../shapes/accounts.ts";

const sentUnasked = ["check_run", "check_suite"];

/** An installation receives an event only if it may read what the event is about. */
const permissionToReceive: Record<string, Permission> = {
  check_run: "checks",
  check_suite: "checks",
  issue_comment: "issues",
  issues: "issues",
  merge_group: "merge_queues",
  pull_request: "pull_requests",
  pull_request_review: "pull_requests",
  pull_request_review_comment: "pull_requests",
  push: "contents",
  status: "statuses",
};

/** Sends a repository's webhook, if the App is there to receive it. */
export function announce(repo: Repo, sender: Account, event: string, fields: () => object): void {
  const { installation } = repo;
  if (!installation || installation.suspendedAt) return;
  if (!installation.events.includes(event) && !sentUnasked.includes(event)) return;
  const needed = permissionToReceive[event];
  if (needed && !installation.permissions[needed]) return;
  repo.world.webhooks.send(event, () => ({
    repository: repoJson(repo),
    sender: userJson(repo.world, sender),
    installation: { id: installation.id, node_id: `I_${installation.id}` },
    ...fields(),
  }));
}
