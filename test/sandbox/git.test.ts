import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { setup } from "./setup.ts";

test("trees and blobs have the hashes that git gives them", async () => {
  const { sandbox } = await setup();
  const files = { "a.b": "1", "a/b": "2\r\n", a0: "", "章/一.md": "内容" };
  const folder = mkdtempSync(join(tmpdir(), "sandbox-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  const git = (...args: string[]) =>
    `${execFileSync("git", ["-c", "core.autocrlf=false", ...args], { cwd: folder })}`.trim();
  git("init", "--quiet");
  git("add", ".");
  expect(sandbox.createRepo("acme/other", { files }).log()[0]?.tree).toBe(git("write-tree"));
});

test("a commit made through the API keeps other files, and loses a race with a push", async () => {
  const { api, repo, lead } = await setup();
  const items = [
    { path: "OVERVIEW.md", mode: "100644", content: "看板" },
    { path: "docs/第一章.md", mode: "100644", sha: null },
  ];
  const commit = async () => {
    const tree = (await api("POST git/trees", { base_tree: repo.head(), tree: items })).json.sha;
    return { sha: (await api("POST git/commits", { message: "Records", tree, parents: [repo.head()] })).json.sha };
  };
  const stale = await commit();
  lead.push(repo, "main", { "b.md": "b" });
  expect(await api("PATCH git/refs/heads/main", stale)).toMatchObject({
    status: 422,
    json: { message: "Update is not a fast forward" },
  });
  await api("PATCH git/refs/heads/main", await commit());
  expect(repo.paths()).toEqual(["OVERVIEW.md", "README.md", "b.md"]);
  expect(repo.read("OVERVIEW.md")).toBe("看板");
  expect((await api("GET contents/docs")).status).toBe(404);
  expect((await api("GET activity?per_page=1")).json).toMatchObject([
    { actor: { login: "paidan[bot]" }, after: repo.head() },
  ]);
});

test("a large file is empty unless it is read raw, and a large tree is truncated", async () => {
  const { api, repo, lead } = await setup({ limits: { treeEntries: 3 } });
  const large = "x".repeat(1024 * 1024 + 1);
  lead.push(repo, "main", { large });
  expect((await api("GET contents/large")).json).toMatchObject({ content: "", encoding: "none" });
  expect((await api("GET contents/large", undefined, { accept: "application/vnd.github.raw+json" })).json).toBe(large);
  expect(Buffer.from((await api("GET contents/docs%2F第一章.md")).json.content, "base64").toString()).toBe("一\n");
  expect((await api("GET git/trees/main")).json.truncated).toBe(false);
  expect((await api("GET git/trees/main?recursive=1")).json).toMatchObject({ truncated: true, tree: { length: 3 } });
});

test("a comparison starts at the merge base and finds renames", async () => {
  const { api, repo, lead, worker, propose } = await setup();
  const fork = repo.head();
  const pull = propose("work", { "README.md": null, "intro.md": "hello\n" });
  const moved = lead.push(repo, "main", { "b.md": "b" });
  const files = [{ filename: "intro.md", previous_filename: "README.md", status: "renamed" }];
  expect((await api("GET compare/main...work")).json).toMatchObject({
    status: "diverged",
    merge_base_commit: { sha: fork },
    files,
  });
  worker.updateBranch(pull);
  expect((await api("GET compare/main...work")).json).toMatchObject({
    status: "ahead",
    ahead_by: 2,
    merge_base_commit: { sha: moved.sha },
    files,
  });
});

test("a comparison stops at 300 files, all on page 1, and at 250 commits unless it is paged", async () => {
  const { api, repo, worker } = await setup();
  for (let n = 0; n < 260; n++) worker.push(repo, "work", { [`a/${n}`]: `a${n}`, [`b/${n}`]: `b${n}` });
  expect((await api("GET compare/main...work")).json).toMatchObject({
    total_commits: 260,
    commits: { length: 250 },
    files: { length: 300 },
  });
  const { json } = await api("GET compare/main...work?per_page=100&page=3");
  expect([json.commits.length, json.files]).toEqual([60, undefined]);
});

test("merges keep both sides, refuse conflicts and close the issues that they name", async () => {
  const { repo, lead, worker, propose } = await setup();
  const issues = ["body", "commit", "unrelated"].map((title) => lead.openIssue(repo, { title }));
  const [first, second] = [propose("one", { "README.md": "one" }, "Fixes #1, see #3"), propose("two")];
  const clashes = [propose("same-file", { "README.md": "other" }), propose("file-as-folder", { "two.md/x": "x" })];
  worker.push(repo, "two", { "more.md": "more" }, { message: "closes acme/hub#2" });
  expect(issues[1]?.state).toBe("open");
  lead.merge(first);
  lead.merge(second, { method: "squash" });
  expect([repo.read("README.md"), repo.read("two.md"), first.merged, second.merged]).toEqual([
    "one",
    "two",
    true,
    true,
  ]);
  expect(repo.log()[0]?.parents).toHaveLength(1);
  expect(issues.map(({ state }) => state)).toEqual(["closed", "closed", "open"]);
  for (const pull of clashes)
    expect(lead.merge(pull)).toEqual({ merged: false, reason: "Pull Request has merge conflicts" });
});

test.each([false, true])("a rebase moves the head, and reviews too only on request (%s)", async (repointReviews) => {
  const { repo, lead, worker, propose } = await setup({ repointReviews });
  const pull = propose("work");
  const reviewed = pull.headSha;
  const review = lead.approve(pull);
  lead.push(repo, "main", { "b.md": "b" });
  const rebased = worker.rebase(repo, "work");
  expect([pull.headSha, repo.read("b.md", "work"), repo.read("work.md", "work")]).toEqual([rebased.sha, "b", "work"]);
  expect(review.commitId).toBe(repointReviews ? rebased.sha : reviewed);
  expect(pull.events.at(-1)?.event).toBe("head_ref_force_pushed");
  expect(() => worker.approve(pull)).toThrow("your own pull request");
});
