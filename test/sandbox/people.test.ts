import { expect, test } from "vitest";
import { peopleHandlers } from "../../src/sandbox/api/people.ts";
import { schemaViolations } from "../support/openapi.ts";
import { listen, setup } from "./setup.ts";

const opening = { title: "Work", head: "work", base: "main" };

/** The worker has pushed a branch, and a reader can see the repository and no more. */
async function people() {
  const context = await setup();
  const { sandbox, repo, as, lead, worker } = context;
  const { sha } = worker.push(repo, "work", { "README.md": null, "moved.md": "hello\n", "a.md": "一\n" });
  repo.setRole(sandbox.user("reader"), "read");
  const [author, reviewer, reader] = [worker, lead, sandbox.user("reader")].map((user) => as(user.token()));
  return { ...context, sha, author, reviewer, reader };
}

test("people take a pull request from opening to merge, in calls that fit GitHub's schemas", async () => {
  const { sandbox, repo, sha, author, reviewer, reader } = await people();
  const { take } = await listen(sandbox);
  expect((await author("POST pulls", opening)).json).toMatchObject({ number: 1, user: { login: "worker" } });
  await author("PATCH pulls/1", { body: "Task: #9" });
  await author("PATCH pulls/1", { state: "closed" });
  await author("PATCH pulls/1", { state: "open" });
  expect((await reader("GET pulls/1/files")).json).toMatchObject([
    { filename: "a.md", status: "added" },
    { filename: "moved.md", previous_filename: "README.md" },
  ]);
  expect((await reader("GET pulls/1/commits")).json).toMatchObject([{ sha }]);
  const comment = (await reader("POST issues/1/comments", { body: "Hello" })).json.id;
  expect((await reader(`DELETE issues/comments/${comment}`)).status).toBe(204);
  expect((await take()).map(({ name }) => name)).toEqual([
    ...["opened", "edited", "closed", "reopened"].map((action) => `pull_request.${action}`),
    ...["issue_comment.created", "issue_comment.deleted"],
  ]);

  const comments = [{ path: "a.md", line: 1, body: "Short" }];
  const review = (await reviewer("POST pulls/1/reviews", { event: "REQUEST_CHANGES", comments })).json.id;
  await reviewer(`PUT pulls/1/reviews/${review}`, { body: "See the diff" });
  await reviewer(`PUT pulls/1/reviews/${review}/dismissals`, { message: "Mended" });
  expect((await reader(`GET pulls/1/reviews/${review}`)).json).toMatchObject({
    state: "DISMISSED",
    body: "See the diff",
  });
  const place = { path: "a.md", line: 1, commit_id: sha };
  const remark = (await reader("POST pulls/1/comments", { ...place, body: "Why?" })).json.id;
  await reader(`PATCH pulls/comments/${remark}`, { body: "Why so?" });
  await author("POST pulls/1/comments", { ...place, in_reply_to: remark, body: "Style" });
  expect((await reader("GET pulls/1/comments")).json).toMatchObject([
    { body: "Short" },
    { body: "Why so?" },
    { body: "Style", in_reply_to_id: remark },
  ]);

  await reviewer(`POST statuses/${sha}`, { state: "success", context: "ci" });
  expect((await reader("GET commits/work/status")).json).toMatchObject({
    state: "success",
    statuses: [{ context: "ci" }],
  });
  const merge = await reviewer("PUT pulls/1/merge", {
    sha,
    merge_method: "squash",
    commit_title: "T",
    commit_message: "M",
  });
  expect(repo.log()[0]).toMatchObject({ sha: merge.json.sha, message: "T\n\nM", parents: { length: 1 } });
  await author("DELETE git/refs/heads/work");
  expect(repo.resolve("work")).toBeUndefined();
  expect(await reader("POST forks")).toMatchObject({ status: 202, json: { full_name: "reader/hub", fork: true } });

  expect(sandbox.calls.filter(({ status }) => status >= 300)).toEqual([]);
  expect(sandbox.calls.flatMap(schemaViolations)).toEqual([]);
  expect(sandbox.calls.map(({ operation }) => operation)).toEqual(expect.arrayContaining(Object.keys(peopleHandlers)));
});

test.each([
  ["author", "POST pulls", opening, 422, "already exists"],
  ["author", "POST pulls", { ...opening, head: "nowhere" }, 422, "does not exist"],
  ["author", "POST pulls", { head: "work", base: "main" }, 422, "title"],
  ["reader", "PATCH pulls/1", { title: "Mine" }, 403, "write role"],
  ["reader", "PATCH pulls/1", { state: "closed" }, 403, "triage role"],
  ["author", "POST pulls/1/reviews", { event: "APPROVE" }, 422, "your own pull request"],
  ["reviewer", "POST pulls/1/reviews", { event: "REQUEST_CHANGES" }, 422, "body is required"],
  ["reviewer", "POST pulls/1/reviews", { event: "APPROVE", commit_id: "1".repeat(40) }, 422, "not part of"],
  ["reviewer", "POST pulls/1/reviews", { event: "COMMENT", comments: [{ path: "b.md", body: "?" }] }, 422, "the diff"],
  ["reviewer", "POST pulls/1/comments", { body: "?", in_reply_to: 1 }, 422, "no such comment"],
  ["reviewer", "PUT pulls/1/merge", {}, 405, "Required status check"],
  ["reviewer", "PUT pulls/1/merge", { sha: "1".repeat(40) }, 409, "Head branch was modified"],
  ["reviewer", "PUT pulls/2/merge", {}, 404, "Not Found"],
  ["reader", "PUT pulls/1/merge", {}, 403, "write role"],
  ["reader", "DELETE git/refs/heads/work", undefined, 403, "write role"],
  ["reader", "POST statuses/work", { state: "success" }, 403, "write role"],
  ["author", "POST statuses/work", { state: "success" }, 422, "No commit found"],
  ["api", "POST forks", {}, 403, "not accessible by integration"],
])("%s is refused %s %j", async (who, line, body, status, words) => {
  const context = await people();
  context.repo.requireCheck("paidan");
  await context.author("POST pulls", opening);
  const answer = await context[who](line, body);
  expect([answer.status, JSON.stringify(answer.json)]).toEqual([status, expect.stringContaining(words)]);
  expect(context.repo.pull(1)).toMatchObject({ state: "open", title: "Work", reviews: [] });
});
