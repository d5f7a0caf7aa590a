import type { CommitStatus } from "../model/values.ts";
import { latestStatuses } from "../rules.ts";
import { repoJson } from "../shapes/accounts.ts";
import { simpleStatusJson, statusJson } from "../shapes/statuses.ts";
import type { Exchange, Handlers } from "./exchange.ts";

function statusesOn(call: Exchange, sha: string): CommitStatus[] {
  return call.listed(call.repo.statuses.get(sha) ?? []);
}

export const statusHandlers: Handlers = {
  "repos/list-commit-statuses-for-ref": (call) => {
    const newestFirst = statusesOn(call, call.repo.head(call.param("ref"))).reverse();
    return call.page(newestFirst).map((status) => statusJson(call.repo, status));
  },

  "repos/get-combined-status-for-ref": (call) => {
    const { repo } = call;
    const sha = repo.head(call.param("ref"));
    const statuses = latestStatuses(statusesOn(call, sha));
    const states = new Set(statuses.map(({ state }) => state));
    const unfailed = states.size === 0 || states.has("pending") ? "pending" : "success";
    return {
      state: states.has("failure") || states.has("error") ? "failure" : unfailed,
      sha,
      url: `${repo.apiUrl}/commits/${sha}/status`,
      commit_url: `${repo.apiUrl}/commits/${sha}`,
      repository: repoJson(repo),
      total_count: statuses.length,
      statuses: call.page(statuses).map((status) => simpleStatusJson(repo, status)),
    };
  },
};
