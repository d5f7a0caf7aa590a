import { expect, test } from "vitest";
import { listen, setup } from "./setup.ts";

test("statuses name their creator, and reach only an App that may read them", async () => {
  const { sandbox, api, repo, installation, lead, worker } = await setup();
  const { take } = await listen(sandbox);
  lead.reportStatus(repo, "main", "ci", "failure");
  worker.reportStatus(repo, "main", "ci", "success");
  expect((await api("GET commits/main/statuses")).json).toMatchObject([
    { state: "success", creator: { login: "worker" } },
    { state: "failure", creator: { login: "lead" } },
  ]);
  expect((await api("GET commits/main/status")).json).toMatchObject({ state: "success", total_count: 1 });
  expect((await take())[0]).toMatchObject({ name: "status", payload: { sha: repo.head(), context: "ci" } });

  installation.accept({ permissions: { metadata: "read", issues: "write" }, events: ["status"] });
  lead.reportStatus(repo, "main", "ci", "error");
  lead.openIssue(repo, { title: "t" });
  expect((await api("GET commits/main/statuses")).status).toBe(403);
  expect((await take()).map(({ name }) => name)).toEqual(["installation.new_permissions_accepted"]);
});

test("each workflow's run of one name counts, a re-run replaces its own, and old runs go", async () => {
  const { sandbox, clock, api, repo } = await setup();
  const { take } = await listen(sandbox);
  const actions = sandbox.user("github-actions[bot]");
  const results = async () =>
    (await api("GET commits/main/check-runs")).json.check_runs.map((run: { conclusion: string }) => run.conclusion);
  actions.reportCheck(repo, "main", "test", { workflow: "a", conclusion: "failure" });
  actions.reportCheck(repo, "main", "test", { workflow: "b", conclusion: "success" });
  expect(await results()).toEqual(["success", "failure"]);
  await take();
  clock.now += 86_400_000;
  const rerun = actions.reportCheck(repo, "main", "test", { workflow: "a", status: "in_progress" });
  expect(await results()).toEqual([null, "success"]);
  actions.finishCheck(rerun, "skipped");
  expect((await take()).map(({ name }) => name)).toEqual(["check_run.created", "check_run.completed"]);
  repo.deleteOldChecks(1);
  expect(await results()).toEqual(["skipped"]);
});

test("a comment on the diff comes with an empty review, and both kinds of text can be edited", async () => {
  const { sandbox, api, lead, propose } = await setup();
  const pull = propose("work");
  const { take } = await listen(sandbox);
  const note = lead.commentOnDiff(pull, "one");
  lead.editComment(note, "two");
  lead.editReview(note.review, "summary");
  expect(await take()).toMatchObject([
    { name: "pull_request_review.submitted", payload: { review: { state: "commented", body: null } } },
    { name: "pull_request_review_comment.created", payload: { comment: { pull_request_review_id: note.review.id } } },
    { name: "pull_request_review_comment.edited", payload: { changes: { body: { from: "one" } } } },
    { name: "pull_request_review.edited", payload: { review: { body: "summary" } } },
  ]);
  expect((await api("GET pulls/1/comments")).json).toMatchObject([{ body: "two", path: "work.md" }]);
  expect((await api("GET issues/1/comments")).json).toEqual([]);
  expect(() => lead.commentOnDiff(pull, "x", { path: "README.md" })).toThrow("Validation Failed");
});

test("a renamed account keeps its id, and frees its login", async () => {
  const { api, worker, propose } = await setup();
  propose("work");
  worker.rename("fresh");
  expect((await api("GET pulls/1")).json.user).toMatchObject({ login: "fresh", id: worker.id });
  expect((await api("GET activity?ref=work")).json[0].actor).toMatchObject({ login: "fresh", id: worker.id });
  expect((await api("GET /users/worker")).status).toBe(404);
});

test("a transferred issue redirects to the other repository, where its number may be the same", async () => {
  const { sandbox, api, repo, lead } = await setup();
  const other = sandbox.createRepo("acme/other");
  const issue = lead.openIssue(repo, { title: "t" });
  lead.comment(issue, "hello");
  const { take } = await listen(sandbox);
  lead.transferIssue(issue, other);
  const { status, headers } = await api("GET issues/1/comments");
  const there = `/repositories/${other.id}/issues/1/comments`;
  expect([status, headers.get("location")]).toEqual([301, sandbox.url + there]);
  expect((await api(`GET ${there}`)).json).toMatchObject([{ body: "hello" }]);
  expect((await api("GET issues?state=all")).json).toEqual([]);
  expect((await take()).map(({ name }) => name)).toEqual(["issues.transferred", "issues.opened"]);
});

test("only the contents call can make a repository's first commit", async () => {
  const { sandbox, api } = await setup();
  const memory = sandbox.createRepo("acme/memory", { files: null });
  const put = (fields = {}) =>
    api("PUT /repos/acme/memory/contents/a.md", { message: "m", content: "eA==", ...fields });
  expect((await api("GET /repos/acme/memory/git/ref/heads/main")).status).toBe(409);
  expect((await api("POST /repos/acme/memory/git/blobs", { content: "x" })).status).toBe(409);
  const { status, json } = await put();
  expect([status, json.commit.parents, memory.read("a.md")]).toEqual([201, [], "x"]);
  const again = [await put(), await put({ sha: "0".repeat(40) }), await put({ sha: json.content.sha })];
  expect(again.map((answer) => answer.status)).toEqual([422, 409, 200]);
});

test("a pull request from a fork follows the fork's branch, and no push webhook tells of it", async () => {
  const { sandbox, api, repo, lead, worker } = await setup();
  const fork = worker.fork(repo);
  const { take } = await listen(sandbox);
  worker.push(fork, "main", { "a.md": "one" });
  const pull = worker.openPull(repo, { head: "worker:main" });
  const { sha } = worker.push(fork, "main", { "a.md": "two" });
  expect((await take()).map(({ name }) => name)).toEqual(["pull_request.opened", "pull_request.synchronize"]);
  lead.push(repo, "main", { "b.md": "b" });
  expect((await api("GET pulls/1")).json.head).toMatchObject({ sha, repo: { full_name: "worker/hub", fork: true } });
  expect((await api(`GET contents/a.md?ref=${sha}`)).status).toBe(200);
  expect((await api("GET /repos/worker/hub/git/ref/heads/main")).status).toBe(404);
  expect([lead.merge(pull).merged, repo.read("a.md")]).toEqual([true, "two"]);
});

test("an API version that is not served is refused", async () => {
  const { api } = await setup();
  const ask = async (version: string) =>
    (await api("GET issues", undefined, { "x-github-api-version": version })).status;
  expect([await ask("2022-11-28"), await ask("2020-01-01")]).toEqual([200, 400]);
});
