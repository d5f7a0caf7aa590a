import { expect, test } from "vitest";
import { operations } from "../../src/sandbox/api/operations.ts";
import { peopleHandlers } from "../../src/sandbox/api/people.ts";
import { description, schemaViolations } from "../support/openapi.ts";
import { jwt, setup } from "./setup.ts";

test("each operation has the method and path that GitHub gives it", () => {
  const served = Object.entries(operations).map(([id, [method, path]]) => [id, method, path.replaceAll("+", "")]);
  const described = Object.entries(description.operations).map(([id, { method, path }]) => [id, method, path]);
  expect(served.sort()).toEqual(described.sort());
});

test("every operation succeeds, and its request and answer fit GitHub's schemas", async () => {
  const { sandbox, repo, installation, lead, worker, propose, api, as } = await setup();
  repo.setRole(lead, "admin");
  const issue = lead.openIssue(repo, { title: "任务", labels: ["task"] });
  const pull = propose("work", { "README.md": null, "moved.md": "hello\n", "new.md": "new" });
  lead.label(pull, "@lock");
  lead.dismiss(lead.approve(pull));
  lead.push(repo, "main", { link: { content: "nowhere", mode: "120000" } });
  lead.push(repo, "release", { "release.md": "1" });
  worker.rebase(repo, "work");
  worker.editPull(pull, { base: "release", title: "Work", draft: true });
  lead.close(issue, "not_planned");
  lead.reopen(issue);
  lead.merge(propose("done"));
  lead.reportStatus(repo, "work", "ci", "success");
  const note = lead.commentOnDiff(pull, "这里");
  worker.commentOnDiff(pull, "改了", { replyTo: note });
  const [app, admin] = [as(jwt(sandbox)), as(lead.token())];

  const manifest = {
    url: sandbox.url,
    hook_attributes: { url: sandbox.url },
    default_permissions: sandbox.app.permissions,
  };
  await as("")(`POST /app-manifests/${sandbox.manifestCode(manifest)}/conversions`);
  for (const path of [
    "/app",
    "/app/installations",
    `/app/installations/${installation.id}`,
    "/app/hook/config",
    "installation",
  ]) {
    await app(`GET ${path}`);
  }
  await app(`POST /app/installations/${installation.id}/access_tokens`);

  const blob = (await api("POST git/blobs", { content: "x" })).json.sha;
  const items = [{ path: "a/b", mode: "100644", type: "blob", sha: blob }];
  const tree = (await api("POST git/trees", { base_tree: repo.log()[0]?.tree, tree: items })).json.sha;
  const sha = (await api("POST git/commits", { message: "m", tree, parents: [repo.head()] })).json.sha;
  await api("POST git/refs", { ref: "refs/heads/a/b", sha: repo.head() });
  await api("PATCH git/refs/heads%2Fa%2Fb", { sha });
  const run = (await api("POST check-runs", { name: "paidan", head_sha: pull.headSha, status: "in_progress" })).json.id;
  await api(`PATCH check-runs/${run}`, {
    status: "completed",
    conclusion: "failure",
    output: { title: "t", summary: "s" },
  });
  await api("POST issues", { title: "t", body: "b", labels: ["x"] });
  await api("PATCH issues/4", { state: "closed", state_reason: "not_planned" });
  const comment = (await api("POST issues/1/comments", { body: "一" })).json.id;
  await api(`PATCH issues/comments/${comment}`, { body: "二" });
  await api(`POST issues/comments/${comment}/reactions`, { content: "eyes" });
  await api("POST issues/1/reactions", { content: "+1" });
  await api(`POST pulls/comments/${note.id}/reactions`, { content: "eyes" });
  await api("PUT contents/a/new.md", { message: "m", content: "eA==", branch: "release" });
  await api("POST dispatches", { event_type: "paidan", client_payload: { task: 1 } });
  await api("POST labels", { name: "stalled", color: "ff0000" });
  await api("PUT issues/1/labels", { labels: ["stalled"] });
  await api("POST issues/1/labels", { labels: ["stage:A"] });
  await api("DELETE issues/1/labels/stage%3AA");
  const ruleset = (await admin("POST rulesets", { name: "r", enforcement: "active" })).json.id;
  await admin(`PUT rulesets/${ruleset}`, { rules: [{ type: "deletion" }] });
  await admin("GET /user");
  await admin("GET /repos/acme/hub");
  repo.requireCheck("paidan");
  repo.requireCheck("ci", { classic: true, pinned: false });

  const reads = `/installation/repositories /users/paidan%5Bbot%5D /users/acme /repos/acme/hub collaborators/lead/permission
    branches/main branches/a/b rules/branches/main rulesets rulesets/${ruleset} activity check-runs/${run}
    commits/work/check-runs commits/work/status commits/a/b compare/main...work contents contents/docs contents/link
    contents/README.md?ref=main git/ref/heads/a/b git/commits/${sha} git/trees/a/b?recursive=1 git/blobs/${blob}
    issues?state=all issues/1 issues/2 issues/comments issues/comments/${comment} issues/events issues/1/comments
    issues/1/events issues/2/events issues/3/events issues/1/labels labels pulls?state=all pulls/2 pulls/3 pulls/2/reviews
    pulls/comments pulls/comments/${note.id} pulls/2/comments commits/work/statuses /user/${lead.id}`;
  for (const path of reads.split(/\s+/)) await api(`GET ${path}`);

  expect(sandbox.calls.filter(({ status }) => status >= 300)).toEqual([]);
  expect(sandbox.calls.flatMap(schemaViolations)).toEqual([]);
  // people.test.ts makes the same check for the rest.
  const own = Object.keys(operations).filter((id) => !(id in peopleHandlers));
  expect(new Set(sandbox.calls.map(({ operation }) => operation))).toEqual(new Set(own));
});

test("the validator finds a wrong operation, query, request or answer", async () => {
  const { sandbox, api } = await setup();
  const violations = async (line: string, body?: object, change = {}) => {
    await api(line, body);
    return schemaViolations({ ...(sandbox.calls.at(-1) ?? expect.unreachable()), ...change }).join("\n");
  };
  expect(await violations("GET stargazers")).toContain("unknown operation");
  expect(await violations("GET issues?state=any")).toContain("query/state");
  expect(await violations("GET issues?per_page=many")).toContain("query/per_page");
  expect(await violations("GET issues?perPage=5")).toContain("perPage");
  expect(await violations("POST issues", { body: "no title" })).toContain("required property 'title'");
  expect(await violations("POST issues", { title: "t", lables: [] })).toContain("unknown field lables");
  expect(await violations("GET issues", undefined, { responseBody: [{ id: 1 }] })).toContain("response/0");
  expect(await violations("GET issues", undefined, { status: 202 })).toContain("undocumented status");
  expect(await violations("GET issues?per_page=5")).toBe("");
});
