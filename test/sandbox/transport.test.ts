import { randomBytes } from "node:crypto";
import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../cli/run.ts";
import { gitAs } from "../support/git.ts";
import { listen, setup } from "./setup.ts";

/** A sandbox, and the worker's clone of its repository. */
async function cloned(...flags: string[]) {
  const context = await setup();
  const url: string = (await context.api("GET /repos/acme/hub")).json.clone_url;
  const clone = gitAs("worker", context.worker.token());
  await clone.clone(url, ...flags);
  return { ...context, ...clone, url };
}

test.each(["0", "2"])("commits made in process and through the API reach git whole (protocol %s)", async (version) => {
  const { repo, lead, api, git, propose } = await cloned("--config", `protocol.version=${version}`);
  expect(await git("show", "HEAD:docs/第一章.md")).toBe("一");
  const pull = propose("work", { "a.b": "1", "a/b": "2" });
  lead.merge(pull);
  const items = [{ path: "OVERVIEW.md", mode: "100644", content: "看板" }];
  const tree = (await api("POST git/trees", { base_tree: repo.head(), tree: items })).json.sha;
  const { sha } = (await api("POST git/commits", { message: "记录", tree, parents: [repo.head()] })).json;
  await api("PATCH git/refs/heads/main", { sha });
  lead.deleteBranch(repo, "work");

  await git("pull");
  expect((await git("rev-list", "HEAD")).split("\n").sort()).toEqual(
    repo
      .log()
      .map(({ sha }) => sha)
      .sort(),
  );
  expect(await git("show", "HEAD:OVERVIEW.md")).toBe("看板");
  await git("fetch", "origin", "pull/1/head");
  expect(await git("rev-parse", "FETCH_HEAD")).toBe(pull.headSha);
  await git("fsck", "--strict");
});

test("a push, a forced push and a deletion move the pull request, and send GitHub's webhooks", async () => {
  const { sandbox, repo, worker, git, commit } = await cloned();
  const { take } = await listen(sandbox);
  await git("switch", "--create", "章/one");
  const first = await commit({ "章/一.md": "一\r\n" });
  await git("push", "--set-upstream", "origin", "HEAD");
  expect((await take()).map(({ payload }) => payload)).toMatchObject([
    {
      ref: "refs/heads/章/one",
      created: true,
      sender: { login: "worker" },
      commits: [{ id: first, message: "Write 章/一.md", added: ["章/一.md"], author: { username: "worker" } }],
    },
  ]);
  const pull = worker.openPull(repo, { head: "章/one" });
  await take();

  const second = await commit({ "章/一.md": "二" });
  await git("push");
  const amended = await commit({ "章/一.md": "三" }, "--amend");
  await git("push", "--force");
  expect([pull.headSha, repo.read("章/一.md", amended)]).toEqual([amended, "三"]);
  await git("push", "origin", "--delete", "章/one");
  expect((await take()).map(({ name, payload }) => [name, payload.after, payload.forced])).toEqual([
    ["push", second, false],
    ["pull_request.synchronize", second, undefined],
    ["push", amended, true],
    ["pull_request.synchronize", amended, undefined],
    ["push", "0".repeat(40), false],
    ["pull_request.closed", undefined, undefined],
  ]);
});

test("a shallow clone can push a large file, a link and a tag, and a fork serves them under the same hashes", async () => {
  const { repo, lead, as, git, commit, folder } = await cloned("--depth=1");
  const large = randomBytes(1_500_000);
  symlinkSync("README.md", join(folder, "link"));
  const sha = await commit({ "large.bin": large });
  await git("tag", "v1");
  await git("push", "origin", "main", "v1");
  const { tree } = repo.git.commit(sha);
  expect(repo.git.blob(repo.git.find(tree, "large.bin")?.sha ?? "").equals(large)).toBe(true);
  expect([repo.git.find(tree, "link")?.mode, repo.head("v1")]).toEqual(["120000", sha]);

  const other = gitAs("lead", lead.token());
  await other.clone((await as(lead.token())("POST forks")).json.clone_url);
  expect(await other.git("rev-parse", "HEAD")).toBe(sha);
});

test("a reader pushes to its fork, and the pull request's head can be fetched from the parent", async () => {
  const { sandbox, repo, as, git, url } = await cloned();
  const reader = sandbox.user("reader");
  repo.setRole(reader, "read");
  const api = as(reader.token());
  const theirs = gitAs("reader", reader.token());
  await theirs.clone((await api("POST forks")).json.clone_url);
  await theirs.commit({ "a.md": "1" });
  await expect(theirs.git("push", theirs.remote(url), "HEAD:idea")).rejects.toThrow(/needs the write role.*403/s);
  await theirs.git("push", "origin", "HEAD:idea");
  await api("POST pulls", { title: "Idea", head: "reader:idea", base: "main" });
  const sha = await theirs.commit({ "a.md": "2" });
  await theirs.git("push", "origin", "HEAD:idea");
  await git("fetch", "origin", "pull/1/head");
  expect([await git("rev-parse", "FETCH_HEAD"), repo.resolve("idea")]).toEqual([sha, undefined]);
});

test("protection refuses one ref of a push and lets another through, and the App may bypass it", async () => {
  const { repo, installation, git, commit, url } = await cloned();
  const start = repo.head();
  repo.requireCheck("paidan");
  const sha = await commit({ "a.md": "1" });
  await expect(git("push", "origin", "main", "main:work")).rejects.toThrow(
    /remote: Required status check "paidan" is expected.*main -> main \(push declined due to repository rule violations\)/s,
  );
  expect([repo.head(), repo.head("work")]).toEqual([start, sha]);
  await git("push", gitAs("bot", installation.token()).remote(url), "main");
  expect(repo.activity.at(-1)).toMatchObject({ after: sha, actor: { login: "paidan[bot]" } });

  repo.requireCheck("ci", { branch: "work" });
  repo.rulesets.at(-1)?.rules.splice(0, 1, { type: "deletion" }, { type: "non_fast_forward" });
  await expect(git("push", "origin", ":work")).rejects.toThrow("Cannot delete this branch");
  await expect(git("push", "origin", `+${start}:refs/heads/work`)).rejects.toThrow("Cannot force-push");
  await expect(git("push", "origin", ":main")).rejects.toThrow("Cannot delete the default branch");
  expect(repo.head("work")).toBe(sha);
});

test("a branch that moves while a push is on its way is not overwritten", async () => {
  const { repo, lead, git, commit, folder, remote, url } = await cloned();
  const rival = lead.push(repo, "rival", { "b.md": "b" });
  await git("fetch");
  await commit({ "a.md": "1" });
  const hook = `#!/bin/sh\ngit push --no-verify ${remote(url)} ${rival.sha}:refs/heads/main\n`;
  writeFileSync(join(folder, ".git/hooks/pre-push"), hook, { mode: 0o755 });
  await expect(git("push")).rejects.toThrow("cannot lock ref 'refs/heads/main'");
  expect(repo.head()).toBe(rival.sha);
});

test("what the sandbox does not keep is refused with the cause", async () => {
  const { repo, git, commit, folder } = await cloned();
  await expect(git("push", "origin", "HEAD:refs/pull/1/head")).rejects.toThrow("deny updating a hidden ref");
  await git("tag", "--message", "First", "v1");
  await expect(git("push", "origin", "v1")).rejects.toThrow("only lightweight tags");
  writeFileSync(Buffer.concat([Buffer.from(`${folder}/`), Buffer.of(0xd6, 0xd0)]), "x");
  await commit({ "a.md": "1" });
  await expect(git("push")).rejects.toThrow("file names that are UTF-8");
  expect([[...repo.refs.keys()], repo.log().length]).toEqual([["refs/heads/main"], 1]);
});

test("a private repository needs a token that can see it, and a public one needs a token only to push", async () => {
  const { sandbox, repo, lead } = await setup();
  const url = `${repo.htmlUrl}.git`;
  repo.setRole(lead, "none");
  await expect(gitAs("nobody").clone(url)).rejects.toThrow("could not read Username");
  await expect(gitAs("nobody", "ghp_wrong").clone(url)).rejects.toThrow("Authentication failed");
  await expect(gitAs("lead", lead.token()).clone(url)).rejects.toThrow("Repository not found");
  const workflow = gitAs("ci", repo.workflowToken());
  await workflow.clone(url);
  await expect(workflow.git("push", "origin", "HEAD:work")).rejects.toThrow("403");

  const visitor = gitAs("nobody");
  await visitor.clone(sandbox.createRepo("acme/open", { private: false }).htmlUrl);
  await expect(visitor.git("push", "origin", "HEAD:work")).rejects.toThrow("could not read Username");
});

test("a repository with no commit takes its first from git", async () => {
  const { sandbox, worker } = await setup();
  const empty = sandbox.createRepo("acme/empty", { files: null });
  const { clone, commit, git } = gitAs("worker", worker.token());
  await clone(empty.htmlUrl);
  const sha = await commit({ "a.md": "1" });
  await git("push", "origin", "HEAD");
  expect(empty.head()).toBe(sha);
});

test("nothing is on disk before git calls, or after the sandbox closes", async () => {
  const { sandbox, repo, worker, api } = await setup();
  const { clone } = gitAs("worker", worker.token());
  const temporary = scratch();
  vi.stubEnv("TMPDIR", temporary);
  onTestFinished(() => void vi.unstubAllEnvs());
  await api("GET contents/README.md");
  expect(readdirSync(temporary)).toEqual([]);
  await clone(repo.htmlUrl);
  expect(readdirSync(temporary)).toHaveLength(1);
  await sandbox.close();
  expect(readdirSync(temporary)).toEqual([]);
});
