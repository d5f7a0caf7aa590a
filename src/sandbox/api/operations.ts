import { unescape as unescapeUrl } from "node:querystring";
import type { Permission } from "../model/values.ts";

/** Who may call: anyone, the App's JWT, any token, or a token with this permission (write, unless the call is a GET). */
export type Needs = "nothing" | "jwt" | "token" | Permission;

const repo = "/repos/{owner}/{repo}";

/**
 * Every operation served, under its id in GitHub's OpenAPI description. The first match wins, and `{name+}` may
 * span slashes. After adding one, run scripts/extract-openapi.mjs.
 */
export const operations = {
  "apps/get-authenticated": ["GET", "/app", "jwt"],
  "apps/list-installations": ["GET", "/app/installations", "jwt"],
  "apps/get-installation": ["GET", "/app/installations/{installation_id}", "jwt"],
  "apps/create-installation-access-token": ["POST", "/app/installations/{installation_id}/access_tokens", "jwt"],
  "apps/get-webhook-config-for-app": ["GET", "/app/hook/config", "jwt"],
  "apps/create-from-manifest": ["POST", "/app-manifests/{code}/conversions", "nothing"],
  "apps/list-repos-accessible-to-installation": ["GET", "/installation/repositories", "token"],
  "apps/get-repo-installation": ["GET", `${repo}/installation`, "jwt"],
  "users/get-authenticated": ["GET", "/user", "token"],
  "users/get-by-username": ["GET", "/users/{username}", "nothing"],
  "users/get-by-id": ["GET", "/user/{account_id}", "nothing"],
  "repos/get": ["GET", repo, "metadata"],
  "repos/get-collaborator-permission-level": ["GET", `${repo}/collaborators/{username}/permission`, "metadata"],
  "repos/get-branch": ["GET", `${repo}/branches/{branch+}`, "contents"],
  "repos/get-branch-rules": ["GET", `${repo}/rules/branches/{branch+}`, "metadata"],
  "repos/get-repo-rulesets": ["GET", `${repo}/rulesets`, "metadata"],
  "repos/create-repo-ruleset": ["POST", `${repo}/rulesets`, "administration"],
  "repos/get-repo-ruleset": ["GET", `${repo}/rulesets/{ruleset_id}`, "metadata"],
  "repos/update-repo-ruleset": ["PUT", `${repo}/rulesets/{ruleset_id}`, "administration"],
  "repos/list-activities": ["GET", `${repo}/activity`, "contents"],
  "repos/create-dispatch-event": ["POST", `${repo}/dispatches`, "contents"],
  "repos/create-fork": ["POST", `${repo}/forks`, "metadata"],
  "checks/create": ["POST", `${repo}/check-runs`, "checks"],
  "checks/get": ["GET", `${repo}/check-runs/{check_run_id}`, "checks"],
  "checks/update": ["PATCH", `${repo}/check-runs/{check_run_id}`, "checks"],
  "checks/list-for-ref": ["GET", `${repo}/commits/{ref+}/check-runs`, "checks"],
  "repos/get-combined-status-for-ref": ["GET", `${repo}/commits/{ref+}/status`, "statuses"],
  "repos/list-commit-statuses-for-ref": ["GET", `${repo}/commits/{ref+}/statuses`, "statuses"],
  "repos/create-commit-status": ["POST", `${repo}/statuses/{sha}`, "statuses"],
  "repos/get-commit": ["GET", `${repo}/commits/{ref+}`, "contents"],
  "repos/compare-commits-with-basehead": ["GET", `${repo}/compare/{basehead+}`, "contents"],
  "repos/get-content": ["GET", `${repo}/contents/{path+}`, "contents"],
  "repos/create-or-update-file-contents": ["PUT", `${repo}/contents/{path+}`, "contents"],
  "git/get-ref": ["GET", `${repo}/git/ref/{ref+}`, "contents"],
  "git/create-ref": ["POST", `${repo}/git/refs`, "contents"],
  "git/update-ref": ["PATCH", `${repo}/git/refs/{ref+}`, "contents"],
  "git/delete-ref": ["DELETE", `${repo}/git/refs/{ref+}`, "contents"],
  "git/get-commit": ["GET", `${repo}/git/commits/{commit_sha}`, "contents"],
  "git/create-commit": ["POST", `${repo}/git/commits`, "contents"],
  "git/get-tree": ["GET", `${repo}/git/trees/{tree_sha+}`, "contents"],
  "git/create-tree": ["POST", `${repo}/git/trees`, "contents"],
  "git/get-blob": ["GET", `${repo}/git/blobs/{file_sha}`, "contents"],
  "git/create-blob": ["POST", `${repo}/git/blobs`, "contents"],
  "issues/list-for-repo": ["GET", `${repo}/issues`, "issues"],
  "issues/create": ["POST", `${repo}/issues`, "issues"],
  "issues/list-comments-for-repo": ["GET", `${repo}/issues/comments`, "issues"],
  "issues/get-comment": ["GET", `${repo}/issues/comments/{comment_id}`, "issues"],
  "issues/update-comment": ["PATCH", `${repo}/issues/comments/{comment_id}`, "issues"],
  "issues/delete-comment": ["DELETE", `${repo}/issues/comments/{comment_id}`, "issues"],
  "reactions/create-for-issue-comment": ["POST", `${repo}/issues/comments/{comment_id}/reactions`, "issues"],
  "issues/list-events-for-repo": ["GET", `${repo}/issues/events`, "issues"],
  "issues/get": ["GET", `${repo}/issues/{issue_number}`, "issues"],
  "issues/update": ["PATCH", `${repo}/issues/{issue_number}`, "issues"],
  "issues/list-comments": ["GET", `${repo}/issues/{issue_number}/comments`, "issues"],
  "issues/create-comment": ["POST", `${repo}/issues/{issue_number}/comments`, "issues"],
  "reactions/create-for-issue": ["POST", `${repo}/issues/{issue_number}/reactions`, "issues"],
  "issues/list-events": ["GET", `${repo}/issues/{issue_number}/events`, "issues"],
  "issues/list-labels-on-issue": ["GET", `${repo}/issues/{issue_number}/labels`, "issues"],
  "issues/add-labels": ["POST", `${repo}/issues/{issue_number}/labels`, "issues"],
  "issues/set-labels": ["PUT", `${repo}/issues/{issue_number}/labels`, "issues"],
  "issues/remove-label": ["DELETE", `${repo}/issues/{issue_number}/labels/{name}`, "issues"],
  "issues/list-labels-for-repo": ["GET", `${repo}/labels`, "issues"],
  "issues/create-label": ["POST", `${repo}/labels`, "issues"],
  "pulls/list": ["GET", `${repo}/pulls`, "pull_requests"],
  "pulls/create": ["POST", `${repo}/pulls`, "pull_requests"],
  "pulls/list-review-comments-for-repo": ["GET", `${repo}/pulls/comments`, "pull_requests"],
  "pulls/get-review-comment": ["GET", `${repo}/pulls/comments/{comment_id}`, "pull_requests"],
  "pulls/update-review-comment": ["PATCH", `${repo}/pulls/comments/{comment_id}`, "pull_requests"],
  "reactions/create-for-pull-request-review-comment": [
    "POST",
    `${repo}/pulls/comments/{comment_id}/reactions`,
    "pull_requests",
  ],
  "pulls/get": ["GET", `${repo}/pulls/{pull_number}`, "pull_requests"],
  "pulls/update": ["PATCH", `${repo}/pulls/{pull_number}`, "pull_requests"],
  "pulls/merge": ["PUT", `${repo}/pulls/{pull_number}/merge`, "contents"],
  "pulls/list-commits": ["GET", `${repo}/pulls/{pull_number}/commits`, "pull_requests"],
  "pulls/list-files": ["GET", `${repo}/pulls/{pull_number}/files`, "pull_requests"],
  "pulls/list-review-comments": ["GET", `${repo}/pulls/{pull_number}/comments`, "pull_requests"],
  "pulls/create-review-comment": ["POST", `${repo}/pulls/{pull_number}/comments`, "pull_requests"],
  "pulls/list-reviews": ["GET", `${repo}/pulls/{pull_number}/reviews`, "pull_requests"],
  "pulls/create-review": ["POST", `${repo}/pulls/{pull_number}/reviews`, "pull_requests"],
  "pulls/get-review": ["GET", `${repo}/pulls/{pull_number}/reviews/{review_id}`, "pull_requests"],
  "pulls/update-review": ["PUT", `${repo}/pulls/{pull_number}/reviews/{review_id}`, "pull_requests"],
  "pulls/dismiss-review": ["PUT", `${repo}/pulls/{pull_number}/reviews/{review_id}/dismissals`, "pull_requests"],
} as const satisfies Record<string, readonly [method: string, path: string, needs: Needs]>;

export type OperationId = keyof typeof operations;

export interface Route {
  operation: OperationId;
  needs: Needs;
  params: Record<string, string>;
}

const patterns = Object.entries(operations).map(([id, [method, path, needs]]) => {
  const source = path.replace(/\/\{(\w+)\+\}/g, "(?:/(?<$1>.*))?").replace(/\{(\w+)\}/g, "(?<$1>[^/]+)");
  return { operation: id as OperationId, method, needs, pattern: new RegExp(`^${source}$`) };
});

export function findRoute(method: string, path: string): Route | undefined {
  for (const { operation, needs, pattern, method: served } of patterns) {
    const match = served === method && pattern.exec(path);
    if (!match) continue;
    const params = Object.entries(match.groups ?? {}).map(([name, value]) => [name, unescapeUrl(value ?? "")]);
    return { operation, needs, params: Object.fromEntries(params) };
  }
  return undefined;
}
