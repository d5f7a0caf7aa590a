import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { listen, setup } from "./setup.ts";

test("a pull request shows its old head for a while, while its branch shows the new one", async () => {
  const { sandbox, clock, api, repo, lead, worker, propose } = await setup({ lag: { headsMs: 3000 } });
  const pull = propose("work");
  const old = pull.headSha;
  const { take } = await listen(sandbox);
  const { sha } = worker.push(repo, "work", { "work.md": "new" });
  lead.approve(pull);
  const heads = async () => [
    (await api("GET pulls/1")).json.head.sha,
    (await api("GET pulls")).json[0].head.sha,
    (await api("GET git/ref/pull/1/head")).json.object.sha,
    (await api("GET git/ref/heads/work")).json.object.sha,
  ];
  expect((await take()).slice(1).map(({ name, payload }) => [name, payload.pull_request.head.sha])).toEqual([
    ["pull_request.synchronize", sha],
    ["pull_request_review.submitted", old],
  ]);
  clock.now += 2999;
  expect(await heads()).toEqual([old, old, old, sha]);
  clock.now += 1;
  expect(await heads()).toEqual([sha, sha, sha, sha]);
});

test("refs and files read back stale after a merge, but writes meet the truth", async () => {
  const { sandbox, api, repo, lead, propose } = await setup();
  const pull = propose("work");
  const before = repo.head();
  const { sha } = lead.push(repo, "other", { a: "a" });
  sandbox.setLag({ refsMs: 2000 });
  lead.merge(pull);
  expect((await api("GET git/ref/heads/main")).json.object.sha).toBe(before);
  expect((await api("GET contents/work.md")).status).toBe(404);
  expect((await api(`GET contents/work.md?ref=${repo.head()}`)).status).toBe(200);
  expect((await api("PATCH git/refs/heads/main", { sha })).status).toBe(422);
  sandbox.setLag(false);
  expect((await api("GET contents/work.md")).status).toBe(200);
});

test("lists show a new item late, though it can be read by itself", async () => {
  const { sandbox, clock, api, repo, lead, propose } = await setup();
  const pull = propose("work");
  sandbox.setLag({ listsMs: 2000 });
  const { id } = lead.comment(pull, "hello");
  lead.commentOnDiff(pull, "here");
  lead.label(pull, "x");
  lead.reportStatus(repo, "work", "ci", "failure");
  const lists = "issues/comments issues/1/comments issues/events pulls/1/reviews pulls/comments commits/work/statuses";
  const sizes = () => Promise.all(lists.split(" ").map(async (path) => (await api(`GET ${path}`)).json.length));
  expect(await sizes()).toEqual([0, 0, 0, 0, 0, 0]);
  expect((await api(`GET issues/comments/${id}`)).status).toBe(200);
  clock.now += 2000;
  expect(await sizes()).toEqual([1, 1, 1, 1, 1, 1]);
});

test("what is new answers 404 or 422 for a moment, on the real clock too", async () => {
  const { sandbox, api, repo, lead } = await setup({ now: Date.now, lag: { newMs: 600_000 } });
  lead.openIssue(repo, { title: "t" });
  const { sha } = lead.push(repo, "work", { a: "a" });
  const statuses = async () => [
    (await api("GET issues/1")).status,
    (await api("POST issues/1/comments", { body: "x" })).status,
    (await api(`GET compare/main...${sha}`)).status,
    (await api("POST check-runs", { name: "paidan", head_sha: sha })).status,
    (await api("GET contents/README.md")).status,
  ];
  expect(await statuses()).toEqual([404, 404, 404, 422, 200]);
  sandbox.setLag({ newMs: 1 });
  await sleep(5);
  expect(await statuses()).toEqual([200, 201, 200, 201, 200]);
});

test("a lone 404 never comes twice running, and a seed repeats where they fall", async () => {
  const run = async (seed: number) => {
    const { api } = await setup({ lag: { missing: 0.5, seed } });
    const statuses = [];
    for (let count = 0; count < 16; count++) statuses.push((await api("GET contents/README.md")).status);
    return statuses.join(" ");
  };
  const first = await run(1);
  expect(first).toContain("404");
  expect(first).not.toContain("404 404");
  expect([(await run(1)) === first, (await run(2)) === first]).toEqual([true, false]);
});

test("a comment that nobody edited can be stamped as updated a second later", async () => {
  const { api, repo, lead } = await setup({ lag: { stamps: 1 } });
  lead.comment(lead.openIssue(repo, { title: "t" }), "/ack");
  expect((await api("GET issues/comments")).json).toMatchObject([
    { created_at: "2030-01-01T00:00:00Z", updated_at: "2030-01-01T00:00:01Z" },
  ]);
});

test("an ETag holds for one token only", async () => {
  const { as, lead } = await setup();
  const [first, second] = [as(lead.token()), as(lead.token())];
  const headers = { "if-none-match": `${(await first("GET issues")).headers.get("etag")}` };
  expect((await first("GET issues", undefined, headers)).status).toBe(304);
  expect((await second("GET issues", undefined, headers)).status).toBe(200);
});
