import { describe, expect, test } from "vitest";
import { at, atWork, dispatchTo, plan, runTo } from "../histories.ts";
import { digest } from "../repository.ts";
import { World } from "../world.ts";

describe("a stage", () => {
  test("passes from hand to hand", async () => {
    const world = await atWork();
    const turns = [world.turn()];
    for (const [who, text] of [
      ["writer", "/sign"],
      ["checker", "/sign"],
      ["checker", "/lock"],
    ]) {
      await world.must(who, text);
      turns.push(world.turn());
    }
    expect(turns).toEqual(["writer work A", "checker sign A", "checker lock A", "editor ack B"]);
    expect([...world.last.reread.tasks]).toEqual([1]);
  });

  test("may be locked before it is signed, but not before it is handed in", async () => {
    const world = await atWork();
    expect(await world.say("checker", "/lock")).toBe("not-signed");
    await world.must("writer", "/sign");
    await world.must("checker", "/lock");
    expect(world.turn()).toBe("checker sign A");
    await world.approve("checker");
    expect(world.turn()).toBe("editor ack B");
  });

  test("needs its /ack, and has the thread read again before saying so", async () => {
    const world = await at("B");
    for (const text of ["/sign", "/lock", "/reject no"])
      expect(await world.say("checker", text)).toBe("not-acknowledged");
    expect([...world.last.reread.tasks]).toEqual([1]);
  });

  test("is signed by the hand-in of an owner that is its signer", async () => {
    const world = await atWork({ orders: dispatchTo("writer", "a.md", { signer: "writer" }) });
    await world.must("writer", "/sign");
    expect(world.turn()).toBe("writer lock A");
  });

  test("is only handed in by a deputy that owns it", async () => {
    const world = await atWork({ orders: dispatchTo("deputy", "a.md") });
    await world.must("deputy", "/sign\n/sign");
    expect(world.turn()).toBe("checker sign A");
  });

  test("is locked by its signature with lock.onSign, where a /lock does no harm", async () => {
    const world = await atWork({ lock: { onSign: true } });
    await world.must("checker", "/sign");
    expect(world.turn()).toBe("editor ack B");
    expect([await world.say("checker", "/lock"), world.last.events]).toEqual(["ok", []]);
  });

  test.each([
    ["writer", "/ack"],
    ["writer", "/sign"],
    ["checker", "/sign"],
    ["writer", "/lesson Be brief"],
    ["writer", "/fail other lost"],
  ])("is not changed when %s repeats %s", async (who, text) => {
    const world = await atWork();
    await world.must(who, text);
    await world.must(who, text);
    expect(world.last.events).toEqual([]);
  });

  test("counts no act stamped before it began, though the same second counts", async () => {
    const world = await at("B");
    const { since } = world.attempt();
    expect(await world.say("editor", "/ack", { at: since - 1000 })).toBe("stale-act");
    expect(await world.say("editor", "/ack", { at: since })).toBe("ok");
  });

  test("is not signed by a signature that names another", async () => {
    const world = await at("B");
    await world.must("editor", "/ack");
    expect([await world.say("checker", "/sign C"), await world.say("checker", "/sign A")]).toEqual([
      "wrong-stage",
      "ok",
    ]);
    expect(world.turn()).toBe("editor work B");
  });

  test("gains nothing from a comment that can't be read whole", async () => {
    const world = await atWork();
    expect(await world.say("checker", "/sign\n/lock it tomorrow")).toBe("bad-arguments");
    expect([world.outcome.skipped, world.turn()]).toEqual([["sign"], "writer work A"]);
  });

  test("does not exist on an issue with no task", async () => {
    expect(await (await World.create()).say("writer", "/ack")).toBe("no-task");
  });
});

describe("evidence", () => {
  test("is a pull request that holds each output and nothing else", async () => {
    const world = await World.create();
    await world.must("lead", dispatchTo("writer", ["a.md", "img/*.png"]));
    expect(await world.say("writer", "/ack\n/sign")).toBe("no-pull-request");
    await world.open("writer", { "a.md": "one" });
    await world.say("writer", "/sign");
    expect(world.outcome.refusal).toEqual({ code: "output-missing", outputs: ["img/*.png"] });
    await world.push({ "img/a.png": "png", "stray.md": "x" });
    expect(await world.say("checker", "/sign")).toBe("gate-broken");
    await world.push({ "stray.md": null });
    expect(await world.say("writer", "/sign")).toBe("ok");
  });

  test("that misses 期望 stays with its owner, and is one failure however often", async () => {
    const world = await atWork({
      orders: plan("a.md", { expect: "≥ 6 字; 结构: 背景" }),
      written: { "a.md": "# 背景\n一" },
    });
    expect(await world.say("writer", "/sign")).toBe("expectation-unmet");
    await world.push({ "a.md": "# 背景\n一二" });
    expect(await world.approve("checker")).toBe("expectation-unmet");
    expect([world.turn(), world.failures()]).toEqual(["writer work A", ["content shortfall writer"]]);
    await world.push({ "a.md": "# 背景\n一二三四" });
    expect(await world.say("writer", "/sign")).toBe("ok");
  });

  test("holds no forbidden word, and is not too big to measure", async () => {
    const world = await atWork({ forbid: ["one"] });
    await world.say("writer", "/sign");
    expect(world.outcome.refusal.shortfalls).toEqual([{ kind: "forbidden", word: "one" }]);
    world.overrides.measure = async () => "too-large";
    expect(await world.say("writer", "/sign")).toBe("too-large");
  });

  test("of an audit with no output is what A and B locked", async () => {
    const world = await at("D");
    expect(world.task().stages["C-audit"].attempt.signature.files).toEqual([["a.md", "one"]]);
  });
});

describe("a stage block", () => {
  const block = ({ evidence, ...fields } = {}) => ({
    kind: "stage-block",
    stage: "A-draft",
    owner: "writer",
    signer: "checker",
    lock: true,
    timestamp: "2026-03-01T08:00:00Z",
    evidence: { paths: ["a.md"], sha256: [], ...evidence },
    ...fields,
  });

  test("hands in, locks nothing, and is the owner's alone", async () => {
    const world = await atWork();
    expect(await world.say("checker", block())).toBe("not-allowed");
    await world.must(
      "writer",
      block({ evidence: { commit: world.head().slice(0, 7), sha256: [digest("one", "sha256")] } }),
    );
    expect([world.turn(), world.attempt().lock]).toEqual(["checker sign A", undefined]);
  });

  test.each([
    ["@owner", { owner: "editor" }],
    ["@signer", { signer: "lead" }],
    ["@evidence commit", { evidence: { commit: "abcdef0" } }],
    ["@evidence path", { evidence: { paths: ["b.md"] } }],
    ["@evidence sha256", { evidence: { sha256: [digest("two", "sha256")] } }],
  ])("with a false %s is refused", async (field, fields) => {
    const world = await atWork();
    await world.say("writer", block(fields));
    expect(world.outcome.refusal).toMatchObject({ code: "block-mismatch", field });
  });
});

describe("a signature", () => {
  test("survives a rebase, lapses with a change, and is not revived", async () => {
    const world = await atWork();
    await world.must("checker", "/sign");
    await world.pushToMain("lead", { "other.md": "x" });
    await world.rebase();
    expect(world.turn()).toBe("checker lock A");
    await world.push({ "a.md": "two" });
    expect(world.called()).toBe("checker");
    await world.push({ "a.md": "one" });
    expect([world.turn(), await world.say("checker", "/lock")]).toEqual(["checker sign A", "not-signed"]);
  });

  test("can't be locked over a push whose webhook was lost", async () => {
    const world = await atWork();
    await world.must("checker", "/sign");
    await world.push({ "a.md": "two" }, 101, { unheard: true });
    expect(await world.say("checker", "/lock")).toBe("not-signed");
  });

  test("on an earlier commit stands only where the files have not changed since", async () => {
    const world = await atWork();
    const commit = world.head();
    await world.push({ "a.md": "two" });
    expect(await world.approve("checker", 101, { commit })).toBe("content-changed");
    expect(await world.say("checker", `/sign ${commit}`)).toBe("content-changed");
    expect(await world.say("checker", "/sign abcdef0")).toBe("unknown-commit");
    await world.push({ "a.md": "one" });
    expect(await world.approve("checker", 101, { commit })).toBe("ok");
  });

  test("must name its commit if the content changed after the hand-in", async () => {
    const world = await atWork();
    await world.must("writer", "/sign");
    await world.push({ "a.md": "two" });
    expect(await world.say("checker", "/sign")).toBe("content-changed");
    expect(await world.say("checker", `/sign ${world.head().slice(0, 7)}`)).toBe("ok");
  });

  test("is refused if the content changed after it was written", async () => {
    const world = await atWork();
    const at = world.tick();
    await world.push({ "a.md": "two" }, 101, { unheard: true });
    expect(await world.say("checker", "/sign", { at })).toBe("content-changed");
  });

  test("that is found late counts only for content that was recorded before it", async () => {
    const world = await atWork();
    await world.push({ "a.md": "two" }, 101, { unheard: true });
    const at = world.tick();
    world.tick();
    expect(await world.approve("checker", 101, { late: true, at })).toBe("name-commit");
    expect(await world.approve("checker", 101, { late: true })).toBe("ok");
  });

  test("goes with its review, until it is locked", async () => {
    const world = await atWork();
    await world.approve("checker");
    await world.dismiss(101, { review: 99 });
    expect(world.turn()).toBe("checker lock A");
    await world.dismiss();
    expect(world.turn()).toBe("checker sign A");
    await world.approve("checker");
    await world.must("checker", "/lock");
    await world.dismiss();
    expect(world.verdict().signatures).toHaveLength(1);
  });

  test("goes when its signer's later review was dismissed unseen", async () => {
    const world = await atWork();
    await world.approve("checker");
    await world.dismiss(101, { reviewer: { login: "checker" } });
    expect(world.verdict().signatures).toEqual([]);
  });
});

describe("D", () => {
  test("waits for a ready pull request and green checks", async () => {
    const world = await at("D", { requireChecks: ["test"] });
    await world.edit(101, { draft: true });
    expect(await world.say("lead", "/sign")).toBe("draft-pull-request");
    await world.edit(101, { draft: false });
    expect(await world.say("lead", "/sign")).toBe("checks-not-green");
    world.green.push("test");
    await world.must("lead", "/sign");
    expect(world.gate()).toBe("in_progress");
    await world.must("lead", "/lock");
    expect([world.gate(), world.task().characters]).toEqual(["success", 1]);
  });

  test("is not signed by a repeat of the controller's signature on C", async () => {
    const world = await at("C");
    await world.must("auditor", "/ack");
    await world.must("lead", "/sign\n/lock");
    expect([await world.say("lead", "/sign"), await world.say("lead", "/sign D")]).toEqual(["name-stage", "ok"]);
  });

  test("loses its signature to a new base, and does not regain it", async () => {
    const world = await at("done");
    await world.edit(101, { base: "next" });
    expect([world.gate(), world.called()]).toEqual(["in_progress", "lead"]);
    await world.edit(101, { base: "main" });
    expect(world.gate()).toBe("in_progress");
    expect((await runTo(world, "done")).gate()).toBe("success");
  });

  test("is not signed in the second of an objection", async () => {
    const world = await at("D");
    await world.must("deputy", "/reject to=D look again");
    expect(await world.say("lead", "/sign D", { at: world.now })).toBe("stale-act");
  });
});
