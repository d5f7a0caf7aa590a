import { describe, expect, test } from "vitest";
import { at, atWork, dispatchTo, plan, runTo } from "../histories.ts";
import { novel, World } from "../world.ts";

describe("stages", () => {
  test("a later stage waits, and starts when the one before is signed and locked", async () => {
    const world = await atWork();
    expect(await world.say("editor", "/ack")).toBe("not-started");
    await runTo(world, "B");
    expect([world.turn(), world.called()]).toEqual(["editor ack B", "editor"]);
  });

  test("the controller is called for a stage with no dispatch, which the next dispatch takes", async () => {
    const world = await at("B", { orders: dispatchTo("writer", "a.md") });
    expect([world.turn(), world.called()]).toEqual(["lead dispatch B", "lead"]);
    expect(await world.say("lead", "/sign")).toBe("not-started");
    await world.must("lead", dispatchTo("editor", "a.md"));
    expect(world.turn()).toBe("editor ack B");
  });

  test("the dispatches of one comment are all or nothing", async () => {
    const world = await World.create();
    expect(await world.say("lead", [dispatchTo("writer", "a.md"), dispatchTo("nobody", "b.md")])).toBe("unknown-agent");
    expect([world.task(), world.called()]).toEqual([undefined, undefined]);
  });

  test("D takes no dispatch, though one that names the controller does no harm", async () => {
    const world = await World.create();
    await world.must("lead", [...plan("a.md"), dispatchTo("lead", [], { signer: "lead" })]);
    expect(await world.say("lead", dispatchTo("spare", "b.md"))).toBe("no-free-stage");
  });

  test("a new dispatch replaces the old, and the replaced owner's late commands are refused", async () => {
    const world = await atWork();
    await world.must("checker", "/sign");
    await world.must("lead", dispatchTo("spare", "a.md", { stage: "A" }));
    expect([world.turn(), world.verdict().signatures]).toEqual(["spare ack A", []]);
    expect([await world.say("writer", "/ack"), await world.say("writer", "/sign")]).toEqual(["replaced", "replaced"]);
  });

  test("a replaced deputy's late hand-in does not become a signature", async () => {
    const world = await atWork({ orders: dispatchTo("deputy", "a.md") });
    await world.must("lead", dispatchTo("spare", "a.md", { stage: "A" }));
    await world.must("spare", "/ack");
    expect(await world.say("deputy", "/sign")).toBe("replaced");
  });

  test.each(["A", "B"])("an older dispatch for %s that arrives late replaces nothing", async (stage) => {
    const world = await World.create();
    const earlier = world.tick();
    await world.must("lead", plan("a.md"));
    expect(await world.say("lead", dispatchTo("spare", "a.md", { stage }), { at: earlier })).toBe("stale-act");
  });

  test("a locked stage and a task that is over take none", async () => {
    const world = await at("B");
    expect(await world.say("lead", dispatchTo("spare", "a.md", { stage: "A" }))).toBe("stage-locked");
    await world.must("lead", "/cancel");
    expect(await world.say("lead", dispatchTo("spare", "a.md", { stage: "B" }))).toBe("task-over");
  });

  test("an issue labelled task is pending, and closing it is not final", async () => {
    const world = await World.create();
    await world.issue("writer", "marked-as-task");
    await world.issue("writer", "closed");
    expect(world.task().phase).toBe("cancelled");
    await world.issue("writer", "reopened");
    expect([world.task().phase, world.called()]).toEqual(["pending", undefined]);
    await world.issue("writer", "closed");
    await world.must("lead", dispatchTo("writer", "a.md"));
    expect(world.turn()).toBe("writer ack A");
  });
});

describe("what is refused", () => {
  test.each([
    ["duplicate-stage", [dispatchTo("writer", "a.md"), dispatchTo("editor", "b.md", { stage: "A" })]],
    ["outputs-required", dispatchTo("writer", [])],
    ["unknown-agent", dispatchTo("writer", "a.md", { backup: "nobody" })],
    ["bad-path", dispatchTo("writer", "../a.md")],
    ["bad-path", dispatchTo("writer", "a.md", { inputs: ["../secret.md"] })],
    ...[".github/paidan.yml", ".github/", "**/*.yml", "**", ".paidan/x", "./OVERVIEW.md", "*.md"].map((path) => [
      "protected-path",
      dispatchTo("writer", path),
    ]),
    ["unknown-repository", dispatchTo("writer", "other/repo:a.md")],
    ["one-repository", [dispatchTo("writer", "acme/novel:a.md"), dispatchTo("editor", "acme/hub:b.md")]],
    ["outside-review-area", dispatchTo("auditor", ["reviews/a.md", "a.md"])],
    ["outside-review-area", dispatchTo("auditor", "reviews*")],
    ["outside-review-area", dispatchTo("auditor", "commit")],
    ["auditor-wrote", [dispatchTo("writer", "a.md"), dispatchTo("editor", "a.md"), dispatchTo("writer", [])]],
  ])("%s (%#)", async (code, orders) => {
    const world = await World.create();
    expect(await world.say("lead", orders)).toBe(code);
    expect([world.task(), world.failures()]).toEqual([undefined, []]);
  });

  test("a dispatch on a content repository's issue", async () => {
    const world = await World.create();
    expect(await world.say("lead", dispatchTo("writer", "a.md"), { repo: novel.id })).toBe("dispatch-outside-hub");
  });

  test("an owner as its own signer, with selfSign off", async () => {
    const world = await World.create({ selfSign: false });
    expect(await world.say("lead", dispatchTo("writer", "a.md", { signer: "writer" }))).toBe("self-sign");
  });

  test("an auditor that once owned A, and a writer that is to audit", async () => {
    const world = await atWork({ orders: [dispatchTo("writer", "a.md"), dispatchTo("spare", [], { stage: "C" })] });
    expect(await world.say("lead", dispatchTo("spare", "a.md", { stage: "A" }))).toBe("auditor-wrote");
    await world.must("lead", dispatchTo("editor", "a.md", { stage: "A" }));
    expect(await world.say("lead", dispatchTo("writer", [], { stage: "C" }))).toBe("auditor-wrote");
  });

  test.each(["reviews", "./reviews/", "/reviews/", "reviews/**"])(
    "nothing under a review area written %s",
    async (area) => {
      const world = await World.create({ reviewArea: [area] });
      expect(await world.say("lead", dispatchTo("auditor", "reviews/*.md"))).toBe("ok");
    },
  );
});

describe("repositories", () => {
  test("a task's other paths default to the repository that it writes to", async () => {
    const world = await World.create();
    await world.must("lead", [
      dispatchTo("writer", "ACME/novel:a.md"),
      dispatchTo("editor", "*.md"),
      dispatchTo("auditor", []),
    ]);
    await world.must("lead", dispatchTo("writer", "a.md"), { on: 2 });
    await world.open("writer", { "a.md": "one" }, { repo: novel.id });
    expect((await runTo(world, "done")).gate()).toBe("success");
  });

  test("a task that has had a pull request stays in its repository", async () => {
    const world = await atWork({ orders: dispatchTo("writer", "a.md") });
    await world.merge();
    expect(await world.say("lead", dispatchTo("writer", "acme/novel:a.md", { stage: "A" }))).toBe("one-repository");
  });
});

describe("reservations", () => {
  test.each([
    ["docs/", "docs/a.md", "overlap"],
    ["docs/a.md", "docs", "overlap"],
    ["docs/*.md", "docs/*.txt", "overlap"],
    ["docs/a*", "docs/b*", "ok"],
    ["docs/a.md", "docs/a.md.bak", "ok"],
    ["docs/", "docs2/", "ok"],
    ["commit", "a.md", "ok"],
  ])("%s and then %s: %s", async (first, second, answer) => {
    const world = await World.create();
    await world.must("lead", dispatchTo("writer", first));
    expect(await world.say("lead", dispatchTo("editor", second), { on: 2 })).toBe(answer);
  });

  test("an overlap, even with a queued stage, names the holder and is one failure", async () => {
    const world = await atWork({ orders: [dispatchTo("writer", "a.md"), dispatchTo("editor", "b.md")] });
    await world.say("lead", dispatchTo("spare", "b.md"), { on: 2 });
    await world.say("lead", dispatchTo("spare", "b.md"), { on: 2 });
    expect(world.outcome.refusal).toEqual({ code: "overlap", path: "b.md", holder: 1, holderAgent: "editor" });
    expect(world.failures()).toEqual(["lock-conflict overlap lead"]);
  });

  test.each(["/cancel", dispatchTo("writer", "b.md", { stage: "A" })])(
    "end with their dispatch (%#)",
    async (ending) => {
      const world = await atWork({ orders: dispatchTo("writer", "a.md") });
      await world.must("lead", ending);
      expect(await world.say("lead", dispatchTo("spare", "a.md"), { on: 2 })).toBe("ok");
    },
  );
});

describe("the output commit", () => {
  const orders = [dispatchTo("writer", "commit"), dispatchTo("editor", "b.md"), dispatchTo("auditor", [])];

  test("locks the files that it changed, whatever they are called, and no others", async () => {
    const world = await at("B", { orders, written: { "x*.md": "x" }, files: { "xy.md": "old" } });
    expect(await world.say("lead", dispatchTo("spare", "y.md"), { on: 2 })).toBe("ok");
    await world.push({ "x*.md": "changed", "xy.md": "new" });
    expect(world.gate()).toBe("outside-outputs xy.md, locked-file-changed x*.md");
  });

  test("covers no held path, and needs a change", async () => {
    const world = await atWork({ orders, written: {} });
    expect(await world.say("writer", "/sign")).toBe("output-missing");
    await world.must("lead", dispatchTo("spare", "y.md"), { on: 2 });
    await world.push({ "y.md": "y" });
    expect(world.gate()).toBe("held-by-task y.md");
  });

  test("stops allowing any path when its dispatch is replaced", async () => {
    const world = await atWork({ orders, written: { "a.md": "a", "stray.md": "x" } });
    await world.must("lead", dispatchTo("writer", "a.md", { stage: "A" }));
    expect(world.gate()).toBe("outside-outputs stray.md");
  });

  test("can't be signed on more files than were locked", async () => {
    const world = await atWork({ orders: dispatchTo("writer", "old.md"), written: { "x.md": "x" } });
    await world.must("lead", dispatchTo("writer", "commit", { stage: "A" }));
    await world.must("writer", "/ack\n/sign");
    await world.must("checker", "/lock");
    await world.push({ "old.md": "added" });
    expect(await world.approve("checker")).toBe("gate-broken");
    await world.push({ "old.md": null });
    await world.approve("checker");
    expect(world.turn()).toBe("lead dispatch B");
  });
});
