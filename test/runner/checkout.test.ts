import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workLimits } from "../../src/api/basics.ts";
import { matcher } from "../../src/api/paths.ts";
import { changeStamp, changesIn } from "../../src/runner/git/changes.ts";
import { removeFolder } from "../../src/runner/git/checkout.ts";
import { Checkouts } from "../../src/runner/git/checkouts.ts";
import { freshSandbox, scratch } from "../cli/run.ts";

const start = {
  "README.md": "# Hub\n",
  "out/old.md": "old\n",
  "out/run.sh": "true\n",
  ".gitignore": "*.log\nbuilt/\n",
  ".gitattributes": "* text=auto filter=planted\n*.md -diff\n",
};

async function checkedOut(files: Record<string, string> = start) {
  const sandbox = await freshSandbox({ recordBodies: false });
  const repo = sandbox.createRepo("acme/hub", { files, private: true });
  const folder = scratch();
  const token = repo.workflowToken();
  const asked = { times: 0 };
  const remote = {
    url: `${sandbox.url}/acme/hub.git`,
    async token() {
      asked.times++;
      return token;
    },
    forgetToken() {},
  };
  const checkouts = new Checkouts(join(folder, "mirror"));
  const make = async (name: string, commit = repo.head("main")) => {
    await checkouts.mirror.fetch(remote, [commit]);
    return checkouts.make(join(folder, name), commit);
  };
  const checkout = await make("first");
  const env = { PATH: process.env.PATH, OUTSIDE: folder, HOME: folder };
  const shell = (script: string, cwd = checkout.tree) => execFileSync("sh", ["-ec", script], { cwd, env }).toString();
  const changes = async (outputs = ["out/"]) => {
    const wanted = { isOutput: matcher(outputs), outputs: outputs.map((each) => matcher([each])), always: [] };
    const { files, faults } = await changesIn(checkout, wanted);
    const texts = files.map(({ path, content }) => [
      path,
      content && Buffer.from(content, "base64").toString("latin1"),
    ]);
    return { files, faults, texts: Object.fromEntries(texts) };
  };
  return { sandbox, repo, folder, token, asked, checkouts, make, checkout, shell, changes };
}

test("bytes, deletions, executable bits and Chinese names are read as they are", async () => {
  const { shell, changes } = await checkedOut();
  shell(`printf 'a\\r\\nb\\r\\n' > 'out/第一章 "雨".md'; printf '\\000\\377' > out/picture.png
    rm out/old.md; chmod +x out/run.sh; touch README.md; echo noise > out/debug.log`);
  const { files, faults, texts } = await changes();
  expect(faults).toEqual([]);
  expect(texts).toEqual({
    'out/第一章 "雨".md': "a\r\nb\r\n",
    "out/picture.png": "\0\xff",
    "out/old.md": null,
    "out/run.sh": "true\n",
  });
  expect(files.filter(({ executable }) => executable).map(({ path }) => path)).toEqual(["out/run.sh"]);
});

test("an ignored file is delivered only where its output would otherwise be missing", async () => {
  const { shell, changes } = await checkedOut();
  shell("mkdir built; echo a > built/a.js; echo b > out/b.log");
  expect((await changes(["out/", "built/"])).texts).toEqual({ "built/a.js": "a\n" });
});

test("commits, a rewritten history, hooks and settings in the checkout neither count nor run", async () => {
  const { shell, changes, folder, make, repo } = await checkedOut();
  shell(`git config user.name x; git config user.email x@example.com
    echo new > out/new.md; echo sneaked >> README.md; git add -A; git commit -q --amend -m rewritten; git gc -q --prune=now
    git update-index --assume-unchanged README.md
    mkdir .git/hooks; printf '#!/bin/sh\\ntouch "%s/ran"\\n' "$OUTSIDE" > .git/hooks/post-index-change
    chmod +x .git/hooks/*; hook="$PWD/.git/hooks/post-index-change"
    git config core.fsmonitor "$hook"; git config filter.planted.clean "$hook"; git config core.worktree /
    for other in ../runner.git "$(cat .git/objects/info/alternates)/.."; do cp -r .git/config .git/hooks "$other"; done`);
  const { texts, faults } = await changes();
  expect(texts).toEqual({ "out/new.md": "new\n" });
  expect(faults).toEqual([expect.stringMatching(/outside the outputs.*: README.md$/)]);
  expect(existsSync(join(folder, "ran"))).toBe(false);
  const next = await make("second");
  expect(shell("git rev-parse HEAD; git status --short; git fsck 2>&1", next.tree)).toContain(repo.head("main"));
  expect(readFileSync(join(next.tree, "README.md"), "utf8")).toBe("# Hub\n");
});

test("links, pipes and nested repositories are refused, and nothing is read or removed through them", async () => {
  const { shell, changes, folder, checkout } = await checkedOut({ ...start, "out/deep/secret": "tracked" });
  shell(`mkdir "$OUTSIDE/private"; echo private > "$OUTSIDE/private/secret"
    ln -s "$OUTSIDE/private/secret" out/link.md; rm -r out/deep; ln -s "$OUTSIDE/private" out/deep
    rm out/old.md; mkfifo out/old.md; git init -q out/nested 2>&1; mkdir out/shut; touch out/shut/a; chmod 500 out/shut`);
  const { texts, faults } = await changes();
  expect(texts).toEqual({ "out/deep/secret": null, "out/shut/a": "" });
  for (const path of ["out/link.md", "out/deep", "out/old.md", "out/nested/"]) expect(faults.join()).toContain(path);
  await checkout.write({ path: "out/deep/secret", content: "", executable: false });
  await expect(checkout.write({ path: "../x", content: "", executable: false })).rejects.toThrow("not a path");
  await removeFolder(checkout.folder);
  expect([existsSync(checkout.folder), readFileSync(join(folder, "private/secret"), "utf8")]).toEqual([
    false,
    "private\n",
  ]);
});

test("a checkout that has become a link is not read", async () => {
  const { shell, changes, checkout } = await checkedOut();
  shell("mv checkout moved; ln -s moved checkout", checkout.folder);
  expect(await changes()).toMatchObject({ files: [], faults: [expect.stringContaining("moved or removed")] });
});

test("a file past the limit of a delivery is refused without being read", async () => {
  const { shell, changes } = await checkedOut();
  shell(`dd if=/dev/null of=out/huge bs=1 seek=${400 * workLimits.bytes} 2>&1`);
  expect(await changes()).toMatchObject({ files: [], faults: [expect.stringContaining("at most 25 MB")] });
});

test("the stamp moves only when a file changes", async () => {
  const { shell, checkout } = await checkedOut();
  const before = await changeStamp(checkout);
  shell("cat README.md");
  expect(await changeStamp(checkout)).toBe(before);
  shell("echo more >> out/old.md");
  expect(await changeStamp(checkout)).not.toBe(before);
});

test("a known commit costs no token, none is kept on disk, and attributes hide nothing from a diff", async () => {
  const { sandbox, repo, make, asked, shell, folder, token } = await checkedOut();
  await make("again");
  expect(asked.times).toBe(1);
  sandbox.user("writer").push(repo, "work", { "out/old.md": "newer\n" });
  const checkout = await make("work", repo.head("work"));
  expect((await checkout.diff(repo.head("main"), repo.head("work"), 1000)).text).toContain("-old\n+newer\n");
  expect(await checkout.diff(repo.head("main"), repo.head("work"), 10)).toEqual({ text: "diff --git", isWhole: false });
  expect(shell(`grep -rlF -e ${token} -e extraHeader . || true`, folder)).toBe("");
});

test("a large repository's spare holds nothing of an earlier run, and follows the commit", async () => {
  const many = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`${"d".repeat(200)}/${n}`, "same"]));
  const { sandbox, repo, checkouts, make, shell, folder } = await checkedOut({ ...many, "gone.md": "a" });
  shell("echo left > left.md");
  await checkouts.idle();
  expect(readdirSync(join(folder, "mirror"))).toContain("spare");
  sandbox.user("writer").push(repo, "work", { "gone.md": null, "new.md": "b" });
  const next = await make("second", repo.head("work"));
  expect(readdirSync(next.tree).sort()).toEqual([".git", "d".repeat(200), "new.md"]);
  expect(shell("git status --short", next.tree)).toBe("");
  await checkouts.idle();
});

test("a workflow among the outputs is not called a change outside them", async () => {
  const { shell, checkout } = await checkedOut();
  shell("mkdir -p .github/workflows; touch .github/workflows/ci.yml");
  const { faults } = await changesIn(checkout, { isOutput: () => false, outputs: [matcher([".github/"])], always: [] });
  expect(faults).toEqual([expect.stringMatching(/^No runner may deliver .*ci.yml$/)]);
});
