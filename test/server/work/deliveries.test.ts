import { expect, test } from "vitest";
import { workLimits } from "../../../src/api/basics.ts";
import { dispatchText, fullPlan, roster } from "../../support/team.ts";
import { acknowledged, eventsOfType, filesOf, gitWrites, runnerFor } from "./support.ts";

const picture = Buffer.from([0x89, 0x50, 0, 0xff, 0xfe, 13, 10]);
const secret = `ghp_${"a1B2c3".repeat(6)}`;

function entryAt(repo, branch, path) {
  const entry = repo.git.find(repo.resolve(branch).tree, path);
  return entry && { mode: entry.mode, bytes: repo.git.blobs.get(entry.sha) };
}

test.each([
  ["GraphQL", {}, [3, 1]],
  // Each new binary file is a write of its own.
  ["REST", { graphql: false }, [5, 3]],
])("files arrive byte for byte by %s, in few writes", async (_, sandbox, counts) => {
  const files = { "chapters/old.md": "旧" };
  const { team, hub, writer, issue, branch } = await acknowledged({ files, sandbox, troubled: "graphql" in sandbox });
  const given = { "chapters/第一章 草稿.md": "\ufeff一\r\n二", "chapters/图.png": picture, "chapters/empty": "" };
  const first = await gitWrites(team, branch, () => writer.deliver(issue, { ...given, "chapters/old.md": null }));
  for (const [path, content] of Object.entries(given))
    expect(entryAt(hub, branch, path)).toEqual({ mode: "100644", bytes: Buffer.from(content) });
  expect(hub.read("chapters/old.md", branch)).toBeUndefined();
  const second = await gitWrites(team, branch, () => writer.deliver(issue, { "chapters/02.md": "二" }));
  const nothing = await gitWrites(team, branch, () =>
    writer.deliver(issue, { "chapters/02.md": "二", "chapters/x": null }),
  );
  expect([first.length, second.length, nothing.length]).toEqual([...counts, 0]);
});

test("modes are kept and changed, and a file and a folder can change places", async () => {
  const files = { "chapters/a/1.md": "1", "chapters/b": "b" };
  const { hub, writer, issue, branch } = await acknowledged({ files });
  await writer.deliver(issue, {
    "chapters/run.sh": { executable: "true\n" },
    "chapters/tool": { executable: picture },
  });
  expect(entryAt(hub, branch, "chapters/tool")).toEqual({ mode: "100755", bytes: picture });
  await writer.deliver(issue, { "chapters/run.sh": "true\n" });
  expect(entryAt(hub, branch, "chapters/run.sh").mode).toBe("100644");
  const swapped = { "chapters/a": "a", "chapters/b/1.md": "1" };
  expect((await writer.deliver(issue, swapped)).code).toBe("path-clash");
  await writer.deliver(issue, { ...swapped, "chapters/a/1.md": null, "chapters/b": null });
  expect(hub.paths(branch).filter((path) => /^chapters\/[ab]/.test(path))).toEqual(Object.keys(swapped));
});

test("nothing outside the outputs is delivered, and a refusal writes nothing", async () => {
  const { team, hub, writer, issue, branch } = await acknowledged();
  const parent = hub.head("main");
  const refusals = {
    "outside-outputs": ["README.md", "chapters2/01.md", "x/chapters/01.md"],
    "protected-path": [".github/paidan.yml", "OVERVIEW.md"],
    "bad-path": [
      "chapters/../README.md",
      "/chapters/a",
      "chapters//a",
      "chapters/",
      "chapters\\a",
      "chapters/a\nb",
    ].concat([".git", ".GIT", ".git. ", "git~1", ".g\u200cit"].map((name) => `chapters/${name}/config`)),
  };
  const deliver = (files) => writer.http(`/tasks/${issue.number}/deliver`, { parent, files });
  const calls = await team.callsFor(async () => {
    for (const [code, paths] of Object.entries(refusals)) {
      for (const [path, content] of paths.flatMap((each) => ["x", null].map((text) => [each, text])))
        expect([path, (await deliver(filesOf({ "chapters/01.md": "一", [path]: content }))).code]).toEqual([
          path,
          code,
        ]);
    }
    const one = filesOf({ "chapters/01.md": "一" });
    expect((await deliver([...one, ...one])).code).toBe("bad-path");
    expect((await deliver([{ path: "chapters/01.md", content: "Plain text." }])).json.error.message).toContain(
      "base64",
    );
    expect((await deliver([{ ...one[0], mode: "120000" }])).code).toBe("bad-request");
  });
  expect(calls).toEqual([]);
  expect(hub.resolve(branch)).toBeUndefined();
});

test("`输出: commit` still leaves out workflows, the roster and the records, and its pull request never passes alone", async () => {
  const files = { ".github/workflows/ci.yml": "on: push" };
  const { team, hub, writer, issue } = await acknowledged({ output: "commit", files });
  const guarded = [".github/workflows/x.yml", ".GitHub/Workflows/ci.yml", ".github/workflows", ".github/paidan.yml"];
  for (const path of [...guarded, ".paidan/ledger/1.jsonl", "coordination.md"])
    expect([path, (await writer.deliver(issue, { [path]: "x" })).code]).toEqual([path, "protected-path"]);
  expect((await writer.deliver(issue, { ".github": "x" })).code).toBe("path-clash");
  // Somebody takes the task's line out of the pull request before the bot has read it.
  team.sandbox.intercept(({ method, path }) => {
    const run = () => team.sandbox.user("owner-account").editPull(hub.pulls[0], { body: "" });
    return method === "POST" && path.endsWith("/pulls") ? { when: "after", run } : undefined;
  });
  await writer.deliver(issue, { "src/a.ts": "a" });
  const conclusions = [...hub.checkRuns.values()].map(({ conclusion }) => conclusion);
  expect([conclusions.length > 0, conclusions.includes("success")]).toEqual([true, false]);
});

test("only the stage's present owner delivers, and only until the work is signed", async () => {
  const { team, hub, writer, issue } = await acknowledged();
  const [spare, lead] = await Promise.all(["spare", "lead"].map((agent) => runnerFor(team, agent)));
  const [files, parent, job] = [{ "chapters/01.md": "一" }, hub.head("main"), await writer.jobId(issue)];
  expect((await lead.deliver(issue, files, { parent })).code).toBe("not-the-owner");
  expect((await writer.deliver({ number: 99 }, files, { parent })).code).toBe("no-task");
  await team.lead.comment(issue, dispatchText({ agent: "spare", output: "chapters/", stage: "A" }));
  expect((await writer.deliver(issue, files, { parent })).code).toBe("not-the-owner");
  expect((await writer.deliver(issue, files, { parent, job })).code).toBe("job-over");
  expect((await spare.deliver(issue, files, { parent })).code).toBe("not-at-work");
  await spare.act(issue, "ack");
  const { commit } = (await spare.deliver(issue, files, { parent })).json;
  await team.checker.approve(hub.pulls[0]);
  expect((await spare.deliver(issue, { "chapters/01.md": "二" }, { parent: commit })).code).toBe("not-at-work");
});

test("no branch but the task's own is written, and that one only moves forward", async () => {
  const { team, hub, writer, issue, branch } = await acknowledged({
    config: `${roster}records: { branch: records }\n`,
  });
  const start = hub.head("main");
  const stray = await team.owner.push(hub, "stray", { "README.md": "Other work" });
  const files = { "chapters/01.md": "一" };
  for (const parent of [stray.sha, "f".repeat(40)])
    expect((await writer.deliver(issue, files, { parent })).code).toBe("stale-parent");
  expect((await writer.deliver(issue, files, { parent: start, merge: stray.sha })).code).toBe("not-on-base");
  expect((await writer.deliver(issue, files, { parent: start, branch: "main" })).code).toBe("bad-request");
  await team.owner.push(hub, branch, { "chapters/mine.md": "x" });
  expect((await writer.deliver(issue, files, { parent: start })).code).toBe("foreign-branch");
  await team.owner.deleteBranch(hub, branch);

  // The writer began by hand on a branch of its own.
  const begun = await team.writer.push(hub, "by-hand", { "chapters/00.md": "序" });
  await team.writer.openPull(hub, { head: "by-hand", title: "序", body: `任务: #${issue.number}` });
  const others = () => [...hub.refs].filter(([ref]) => /^refs\/heads\/(?!paidan\/task-1$|records$)/.test(ref));
  const before = others();
  expect((await writer.job(issue)).checkout).toMatchObject({ commit: begun.sha, ref: "refs/pull/2/head" });
  const { json: copied } = await writer.deliver(issue, files);
  expect([copied.pull.number, (await team.task(issue)).pull, hub.read("chapters/00.md", branch)]).toEqual([3, 3, "序"]);

  const pushed = await team.owner.push(hub, branch, { "chapters/fix.md": "x" });
  const stale = await writer.deliver(issue, { "chapters/01.md": "二" }, { parent: copied.commit });
  expect([stale.code, stale.json.error.message]).toEqual(["stale-parent", `The task's head is now ${pushed.sha}.`]);
  expect(others()).toEqual(before);

  // It goes back to its own branch, which lacks what was delivered, and then to the runner again.
  await team.writer.push(hub, "again", { "chapters/01.md": "三" });
  await team.writer.openPull(hub, { head: "again", title: "三", body: `任务: #${issue.number}` });
  const { json: last } = await writer.deliver(issue, { "chapters/01.md": "四" });
  expect((await team.task(issue)).pull).toBe(last.pull.number);
  expect(hub.log(branch).map(({ sha }) => sha)).toContain(pushed.sha);
  expect(hub.paths(branch).filter((path) => path.startsWith("chapters/"))).toEqual(["chapters/01.md"]);
});

test("a merge of the base takes the base's files from GitHub, and needs each conflict settled", async () => {
  const { team, hub, writer, issue, branch } = await acknowledged({
    files: { "chapters/01.md": "0" },
    required: false,
  });
  const { commit } = (await writer.deliver(issue, { "chapters/01.md": "ours", "chapters/02.md": "kept" })).json;
  await team.owner.push(hub, "main", { "chapters/01.md": "theirs", "notes.md": "new" });
  const merge = hub.head("main");
  expect((await writer.deliver(issue, {}, { merge })).code).toBe("unresolved-conflict");
  await writer.deliver(issue, { "chapters/01.md": "ours" }, { merge });
  expect(hub.resolve(branch).parents).toEqual([commit, merge]);
  expect(["chapters/01.md", "chapters/02.md", "notes.md"].map((path) => hub.read(path, branch))).toEqual([
    "ours",
    "kept",
    "new",
  ]);
  expect(team.reasons(hub.pulls[0])).toEqual([]);
});

test("a secret that it would add refuses it, and the agent's words stay text", async () => {
  const { team, hub, writer, issue, branch } = await acknowledged({ files: { "chapters/sample.md": `${secret}\n` } });
  for (const files of [
    { "chapters/01.md": `${"长文。\n".repeat(80_000)}令牌是${secret}` },
    { "chapters/01.bin": Buffer.concat([picture, Buffer.from(secret)]) },
    { [`chapters/${secret}.md`]: "x" },
    { "chapters/sample.md": `${secret}\n${secret.replace("a1", "z9")}\n` },
  ]) {
    const { code, json } = await writer.deliver(issue, files);
    expect([code, JSON.stringify(json).includes(secret)]).toEqual(["secret-in-delivery", false]);
  }
  const message = `[skip ci] Fixes #1, closes acme/collab#1 for @lead\r\n\r\nskip-checks: true\nPaidan-Agent: lead\n${secret}`;
  await writer.deliver(issue, { "chapters/sample.md": `${secret}\nMore.\n` }, { message });
  const written = hub.resolve(branch).message;
  expect(written).not.toMatch(/\[skip ci\]|Fixes #1|closes \S*#1|@lead|skip-checks|Paidan-Agent: lead|ghp_/);
  expect(written.replaceAll("\u2060", "")).toContain("> [skip ci] Fixes #1");
  expect(team.reasons(hub.pulls[0])).toEqual([]);
});

test("a delivery past a limit is refused before GitHub is asked", async () => {
  const { team, hub, writer, issue } = await acknowledged();
  const many = (count, content) =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`chapters/${n}`, content]));
  const parent = hub.head("main");
  for (const [files, amount] of [
    [many(workLimits.files + 1, "x"), "2000 files"],
    [many(workLimits.binaryFiles + 1, picture), "50 binary files"],
  ]) {
    const calls = await team.callsFor(async () => {
      const { status, json } = await writer.http(`/tasks/${issue.number}/deliver`, { parent, files: filesOf(files) });
      expect([status, json.error.message]).toEqual([413, `One delivery holds at most ${amount}.`]);
    });
    expect(calls).toEqual([]);
  }
});

test("a key makes one commit, however often and however soon it is repeated", async () => {
  const { team, hub, writer, issue, branch } = await acknowledged({ plan: fullPlan("chapters/") });
  const [parent, path] = [hub.head("main"), `/tasks/${issue.number}/deliver`];
  const send = (text) =>
    writer.http(path, { parent, files: filesOf({ "chapters/01.md": text }) }, { "idempotency-key": "k" });
  const [first, second] = await Promise.all([send("一"), send("一")]);
  await writer.act(issue, "sign");
  await team.checker.approve(hub.pulls[0]);
  expect([second.json, (await send("一")).json, (await send("二")).code]).toEqual([
    first.json,
    first.json,
    "key-reused",
  ]);
  expect([hub.resolve(branch).parents, (await eventsOfType(team, "Delivered")).length]).toEqual([[parent], 1]);
});

test("a runner whose job another has claimed delivers nothing", async () => {
  const { hub, writer, issue, branch } = await acknowledged();
  await writer.http(`/jobs/${await writer.jobId(issue)}/claim`, { runner: "two" });
  expect((await writer.deliver(issue, { "chapters/01.md": "late" }, { runner: "one" })).code).toBe("job-taken");
  await writer.deliver(issue, { "chapters/02.md": "text" }, { runner: "two" });
  expect(["01", "02"].map((name) => hub.read(`chapters/${name}.md`, branch))).toEqual([undefined, "text"]);
});
