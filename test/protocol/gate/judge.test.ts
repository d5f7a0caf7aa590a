import { describe, expect, test } from "vitest";
import { worstOf } from "../../../src/protocol/gate/verdict.ts";
import { rosterPath } from "../../../src/protocol/identity/roster.ts";
import { observeBranch, observeMergeGroup } from "../../../src/protocol/observe/branches.ts";
import { at, atWork, dispatchTo, plan, runTo } from "../histories.ts";
import { hub, novel, World } from "../world.ts";

const goodRoster = { [rosterPath]: "agents:\n  lead: { role: controller }\n" };
const alone = { task: null };

describe("with a task", () => {
  test("the gate passes only once D is locked, and has everything read again first", async () => {
    const world = await atWork();
    for (const stage of "BCD") expect((await runTo(world, stage)).gate()).toBe("in_progress");
    expect((await runTo(world, "done")).verdict()).toMatchObject({
      conclusion: "success",
      signedFiles: [["a.md", "one"]],
    });
    expect([...world.last.reread.openPullsIn]).toEqual([hub.id]);
  });

  test.each([
    ["changed", { "docs/a.md": "two" }, "docs/a.md"],
    ["deleted", { "docs/a.md": null }, "docs/a.md"],
    ["added under a locked folder", { "docs/new.md": "x" }, "docs/new.md"],
    ["added elsewhere", { "x.md": "x" }, "x.md"],
  ])("a file %s after D fails it, once, until it is put back", async (_, files, path) => {
    const world = await at("done", { orders: plan("docs/"), written: { "docs/a.md": "one" } });
    const head = world.head();
    for (const _round of [1, 2]) {
      await world.push(files, 101, { by: "editor" });
      expect(world.gate()).toBe(`locked-file-changed ${path}`);
      await world.edit(101, { head });
      expect(world.gate()).toBe("success");
    }
    expect(world.failures()).toEqual(["lock-conflict locked-change editor"]);
  });

  test("a queued stage's outputs are not yet in scope, and a rejected one's stay so", async () => {
    const world = await atWork({ orders: [dispatchTo("writer", "a.md"), dispatchTo("editor", "b.md")] });
    await world.push({ "b.md": "early" });
    expect(world.gate()).toBe("outside-outputs b.md");
    await world.push({ "b.md": null });
    await runTo(world, "B");
    await world.push({ "b.md": "b" });
    await world.must("editor", "/ack");
    await world.must("checker", "/reject no");
    expect(world.gate()).toBe("in_progress");
  });

  test("a commit that the base has dropped is part of the change again", async () => {
    const world = await at("done");
    const { tips } = world.repos[hub.id];
    const clean = tips.get("main");
    await world.pushToMain("lead", { "mistake.md": "x" });
    await world.rebase();
    tips.set("main", clean);
    await world.observe((changeset) =>
      observeBranch(changeset, { repo: hub.id, tip: clean, files: [["mistake.md", null]], commits: [] }),
    );
    expect(world.gate()).toBe("locked-file-changed mistake.md");
  });

  test("not even commit covers the roster or the ledger", async () => {
    const world = await atWork({
      orders: dispatchTo("writer", "commit"),
      written: { ...goodRoster, ".paidan/ledger/x": "x" },
    });
    expect(world.gate()).toBe(`protected-file ${rosterPath}, protected-file .paidan/ledger/x`);
  });

  test("a secret in a commit message fails it until the commit is rewritten", async () => {
    const world = await at("done");
    await world.push({}, 101, { leaks: true });
    expect([world.gate(), world.alerts()]).toEqual(["secret-in-commit", ["secret-in-commit"]]);
    await world.rebase();
    expect(world.gate()).toBe("success");
  });

  test.each([
    { change: async () => ({ whole: false, files: [], commits: [], leaks: [] }) },
    { tree: async () => undefined },
  ])("facts that can't be read whole fail it (%#)", async (overrides) => {
    const world = await at("done");
    world.overrides = overrides;
    await world.rebase();
    expect(world.gate()).toBe("facts-unreadable");
  });

  test.each([{ type: "RosterBroken", fault: { line: 2, cause: "bad" } }, { type: "RosterRemoved" }])(
    "$type fails it, and a mending pull request can merge",
    async (event) => {
      const world = await at("done");
      await world.emit(event);
      expect([world.gate(), world.gate(await world.open("lead", goodRoster, alone))]).toEqual([
        "roster-broken",
        "success",
      ]);
      await world.setRoster({});
      expect(world.gate()).toBe("success");
    },
  );
});

describe("with no task", () => {
  test("a pass is withdrawn when its repository leaves the workspace", async () => {
    const world = await World.create();
    await world.open("deputy", { "x.md": "x" }, { ...alone, repo: novel.id });
    expect(world.gate()).toBe("success");
    await world.emit({ type: "RepositoriesLinked", hub, content: [] });
    expect(world.gate()).toBe("unlinked-repository");
  });

  test.each([
    ["writer", "allow", "no-task"],
    ["checker", "allow", "no-task"],
    ["deputy", "block", "success"],
    ["visitor", "allow", "success"],
    ["visitor", "block", "outsider"],
  ])("a pull request by %s, with outsiders: %s, is %s", async (who, outsiders, gate) => {
    const world = await World.create({ outsiders });
    await world.open(who, { "x.md": "x" }, alone);
    expect(world.gate()).toBe(gate);
  });

  test("a pass is withdrawn when its file is reserved, and no approval lifts a hold", async () => {
    const world = await World.create();
    await world.open("writer", { "a.md": "x" }, alone);
    await world.approve("lead");
    await world.must("lead", dispatchTo("editor", "a.md"));
    await world.approve("lead");
    expect(world.gate()).toBe("held-by-task a.md");
  });

  test.each([
    ["keep", "held-by-task a.md"],
    ["release", "success"],
  ])("with afterMerge: %s, a merged file is %s", async (afterMerge, gate) => {
    const world = await at("done", { lock: { afterMerge } });
    await world.merge();
    expect(world.gate(await world.open("lead", { "a.md": null }, alone))).toBe(gate);
  });

  test.each(["lead", "admin"])(
    "%s lifts the rules, for that content and until the review is dismissed",
    async (who) => {
      const world = await World.create();
      await world.open("writer", goodRoster, alone);
      await world.approve("deputy");
      expect(world.gate()).toBe(`no-task, protected-file ${rosterPath}`);
      await world.approve(who);
      expect(world.gate()).toBe("success");
      await world.push({ "x.md": "x" });
      expect(world.verdict().conclusion).toBe("failure");
      await world.approve(who);
      await world.dismiss();
      expect(world.verdict().conclusion).toBe("failure");
    },
  );

  test("an approval that is heard of before its push is not lost", async () => {
    const world = await World.create();
    await world.open("deputy", { "x.md": "x" }, alone);
    await world.push(goodRoster, 101, { unheard: true });
    await world.approve("lead");
    await world.edit(101, {}, { by: "deputy" });
    expect(world.verdict()).toMatchObject({ conclusion: "success", approvedBy: { agent: "lead" } });
  });

  test.each([
    ["lead", "success"],
    ["writer", "failure"],
    [undefined, "failure"],
  ])("the controller's change to the roster, pushed to by %s, is a %s", async (by, conclusion) => {
    const world = await World.create();
    await world.open("lead", { "x.md": "x" }, alone);
    await world.push(goodRoster, 101, { by });
    expect(world.verdict().conclusion).toBe(conclusion);
    await world.say("lead", "/sign", { on: 101 });
    expect(world.gate()).toBe("success");
  });

  test("a broken roster is caught before it merges", async () => {
    const world = await World.create();
    await world.open("lead", { [rosterPath]: "agents: {}\n" }, alone);
    await world.approve("admin");
    expect(world.verdict().reasons).toMatchObject([{ code: "roster-broken", proposed: true, fault: { line: 1 } }]);
  });
});

describe("joining", () => {
  test.each([
    ["writer", 101],
    ["checker", 101],
    ["deputy", 101],
    ["spare", undefined],
    ["visitor", undefined],
  ])("a pull request that %s opened before the dispatch is the task's: %s", async (who, pull) => {
    const world = await World.create();
    await world.open(who, { "a.md": "one" });
    await world.must("lead", plan("a.md"));
    expect([world.task().pull, world.verdict().conclusion]).toEqual([pull, pull ? "in_progress" : "failure"]);
  });

  test.each([
    [{ form: "task" }, 101],
    [{ form: "closing", repo: "ACME/hub" }, 101],
    [{ form: "closing" }, undefined],
    [{ form: "task", repo: "other/repo" }, undefined],
  ])("in a content repository, %j joins: %s", async (reference, pull) => {
    const world = await World.create();
    await world.must("lead", dispatchTo("writer", "acme/novel:a.md"));
    await world.open("writer", { "a.md": "one" }, { repo: novel.id, references: [{ number: 1, ...reference }] });
    expect(world.task().pull).toBe(pull);
  });

  test("happens when the roster comes to name the author", async () => {
    const world = await World.create();
    await world.must("lead", plan("a.md"));
    await world.open("pen-name", { "a.md": "one" });
    await world.setRoster({ agents: { writer: { role: "worker", github: "pen-name" } } });
    expect(world.gate()).toBe("in_progress");
  });

  test("survives an edit of the body", async () => {
    const world = await atWork();
    await world.must("lead", dispatchTo("writer", "b.md"), { on: 2 });
    await world.edit(101, { references: [{ number: 2, form: "task" }] });
    expect([world.task().pull, world.task(2).pull]).toEqual([101, undefined]);
  });

  test("a dispatch on a pull request makes it its own task", async () => {
    const world = await World.create();
    await world.open("writer", { "a.md": "one" }, alone);
    await world.must("lead", plan("a.md"), { on: 101 });
    expect((await runTo(world, "done", 101)).verdict()).toMatchObject({ conclusion: "success", task: 101 });
  });

  test("only the present owner's pull request supersedes, and the old one then grants nothing", async () => {
    const world = await atWork();
    await world.open("editor", { "a.md": "two" });
    expect(world.task().pull).toBe(101);
    await runTo(world, "B");
    await world.must("editor", "/ack");
    expect([world.task().pull, world.gate(), await world.approve("checker")]).toEqual([
      102,
      "superseded",
      "gate-broken",
    ]);
  });

  test("the controller's later pull request does not displace a signed one", async () => {
    const world = await at("done");
    await world.open("lead", { "notes.md": "x" });
    expect([world.task().pull, world.gate()]).toEqual([101, "success"]);
  });

  test("of several pull requests on one commit, the worst verdict stands", async () => {
    const world = await at("done");
    await world.open("spare", {}, { ...alone, head: world.head() });
    expect(worstOf([world.verdict(101), world.verdict(102)]).conclusion).toBe("failure");
  });

  test.each([
    [{}, true],
    [{ "unknown.md": "x" }, false],
  ])("a merge group is traced to its pull requests (%#)", async (extra, whole) => {
    const world = await at("done");
    await world.open("writer", { "x.md": "x" }, alone);
    const repository = world.repos[hub.id];
    const head = repository.commit(repository.tips.get("main"), { "a.md": "one", "x.md": "x", ...extra });
    await world.observe((changeset) => observeMergeGroup(changeset, { repo: hub.id, head, base: "main", pull: 101 }));
    expect(world.all("group")).toMatchObject([{ members: [101, 102], whole }]);
  });
});

describe("a bypass", () => {
  test("is a merge that the gate had not passed, even by one unheard push", async () => {
    const world = await at("done");
    await world.push({ "a.md": "two" }, 101, { unheard: true });
    await world.merge();
    expect([world.failures(), world.task().stalls, world.called()]).toEqual([
      ["bypass unpassed-merge admin"],
      ["merged-early"],
      "lead",
    ]);
  });

  test("is a direct push to held files only", async () => {
    const world = await at("B");
    await world.pushToMain("deputy", { "x.md": "x" });
    await world.pushToMain("deputy", { "a.md": "x" });
    expect([world.failures(), world.alerts()]).toEqual([["bypass direct-push deputy"], ["direct-push"]]);
  });

  test("is not a passed merge whose push is heard of first", async () => {
    const world = await at("done");
    const before = world.repos[hub.id].tips.get("main");
    await world.merge(101, { unheard: true });
    await world.noticeMain("admin", before);
    expect([world.failures(), world.task().phase]).toEqual([[], "merged"]);
  });
});
