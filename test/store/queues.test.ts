import { describe, expect, test } from "vitest";
import { engines } from "../support/database.ts";
import { act, awkward, comment, freshStore, hub, newRepo, other } from "./support.ts";

const keysOf = (items) => items.map(({ key }) => key);

describe.each(engines)("on %s", (engine) => {
  test("the inbox takes an act once, and gives acts by second, rank and arrival", async () => {
    const { inbox } = await freshStore(engine);
    const acts = [act("late", { at: 2000 }), act("lock", { at: 1001, rank: 2 }), act("b", { at: 1999 }), act("a")];
    expect(await inbox.add([...acts, act("b")], 5000)).toEqual([hub]);
    expect(await inbox.add(acts, 5000)).toEqual([]);
    expect(await inbox.due(hub, 4999, 10)).toEqual([]);
    expect(keysOf(await inbox.due(hub, 5000, 10))).toEqual(["b", "a", "lock", "late"]);
    expect(await inbox.known(["a", "never"])).toEqual(new Set(["a"]));
  });

  test("an item is finished once, and only an act is remembered", async () => {
    const { inbox } = await freshStore(engine);
    await inbox.add([act("a", { body: { text: awkward } }), act(undefined, { delivery: "d" })], 0);
    const [first, prompt] = await inbox.due(hub, 0, 10);
    expect(first.body.text).toBe(awkward);
    expect(await inbox.outcome("a")).toBeUndefined();
    expect(await inbox.unapplied(hub, [`${hub}#1`])).toEqual(
      [first, prompt].map(({ id }) => ({ id, at: 1000, due_at: 0 })),
    );
    for (const item of [first, prompt]) {
      await inbox.finish(item, { said: awkward });
      await expect(inbox.finish(item)).rejects.toThrow("already finished");
    }
    await inbox.postpone(first, 5, "too late");
    await inbox.markDone(hub, ["restored", "restored"], 0);
    await inbox.add([act("a"), act("restored")], 0);
    expect(await inbox.due(hub, 9, 10)).toEqual([]);
    expect([await inbox.outcome("a"), await inbox.outcome("restored")]).toEqual([{ said: awkward }, null]);
  });

  test("inbox items follow their repository to another workspace", async () => {
    const { inbox, repos } = await freshStore(engine);
    await repos.add(newRepo(other), 0);
    await inbox.add([act("before", { repo: other })], 0);
    await repos.update(other, { workspace: hub });
    await inbox.move(other, other, hub);
    expect(await inbox.add([act("after", { repo: other })], 0)).toEqual([hub]);
    expect(keysOf(await inbox.due(hub, 0, 10))).toEqual(["before", "after"]);
  });

  test("batches that cross each other all land, and each act once", async () => {
    const store = await freshStore(engine);
    const acts = Array.from({ length: 300 }, (_, index) => act(`comment:${index}`));
    await Promise.all([acts, acts.toReversed()].map((batch) => store.transaction(({ inbox }) => inbox.add(batch, 0))));
    expect(keysOf(await store.inbox.due(hub, 0, 1000)).sort()).toEqual(keysOf(acts).sort());
  });

  test("the outbox sends in order, once, and knows what may have been sent", async () => {
    const { outbox } = await freshStore(engine);
    const write = { ...comment("a").write, body: awkward };
    for (const intent of [{ key: "a", write }, comment("a"), comment("b", { unsure: true })])
      await outbox.add(hub, intent, 0);
    const first = await outbox.next(hub, 0);
    expect(first).toMatchObject({ key: "a", write, unsure: false });
    expect(await outbox.begin(first.id, write)).toBe(true);
    expect(await outbox.next(hub, 0)).toMatchObject({ key: "a", unsure: true });
    await outbox.finish(first.id, 1);
    await outbox.add(hub, comment("a"), 1);
    expect(await outbox.next(hub, 1)).toMatchObject({ key: "b", unsure: true });
    expect([await outbox.has(hub, "a"), await outbox.has(other, "a")]).toEqual([true, false]);
  });

  test("a call that is overtaken is dropped, and one that was sent is remembered", async () => {
    const { outbox } = await freshStore(engine);
    const slot = "call:1";
    expect((await outbox.lastSent(hub, [slot])).get(slot)).toBeUndefined();
    for (const key of ["a", "b"]) await outbox.add(hub, comment(key, { slot }), 3);
    const first = await outbox.next(hub, 3);
    expect(await outbox.earlier(hub, slot, first.id + 1)).toEqual({ dueAt: 3, attempts: 0 });
    await outbox.finish(first.id, 7);
    const second = await outbox.next(hub, 7);
    expect((await outbox.lastSent(hub, [slot])).get(slot)).toBe("untold");
    await outbox.clearSlot(hub, slot);
    expect(await outbox.begin(second.id, second.write)).toBe(false);
    expect((await outbox.lastSent(hub, [slot])).get(slot)).toBe(7);
  });

  test("a view that changes while it is written stays due, at its highest urgency", async () => {
    const { projections } = await freshStore(engine);
    await projections.markDirty(hub, "card:1", "lagging", 0);
    await projections.markDirty(hub, "check:1", "withdrawal", 1);
    await projections.markDirty(hub, "check:1", "check", 1);
    const projection = await projections.next(hub, "publish", 1);
    expect(projection).toMatchObject({ key: "check:1", urgency: "withdrawal", version: 2 });
    await projections.begin(projection, "marker");
    expect(await projections.next(hub, "publish", 1)).toMatchObject({ sending: "marker" });
    await projections.markDirty(hub, "check:1", "check", 2);
    expect(await projections.isCurrent(projection)).toBe(false);
    await projections.finish(projection, { text: awkward }, 0);
    expect(await projections.next(hub, "publish", 2)).toMatchObject({ shown: { text: awkward }, sending: undefined });
    await projections.forget(hub, "check:1");
    expect(await projections.next(hub, "publish", 2)).toMatchObject({ key: "check:1", shown: undefined });
  });

  test("a request to write a view afresh outlives a run that found nothing to write", async () => {
    const { projections } = await freshStore(engine);
    await projections.markDirty(hub, "check:1", "check", 0);
    await projections.finish(await projections.next(hub, "publish", 0), { run: 1 }, 0);
    await projections.markDirty(hub, "check:1", "check", 1);
    const projection = await projections.next(hub, "publish", 1);
    await projections.forget(hub, "check:1");
    await projections.markDirty(hub, "check:1", "check", 1);
    await projections.finish(projection, projection.shown, 0);
    expect(await projections.next(hub, "publish", 1)).toMatchObject({ key: "check:1", shown: undefined });
  });

  test("an act waits for those before it by second, rank and arrival, on its own threads alone", async () => {
    const { inbox } = await freshStore(engine);
    const places = [1000, 2000].flatMap((at) => [1, 1, 2].map((rank) => ({ at, rank })));
    for (const [index, place] of places.entries())
      await inbox.add([{ ...place, key: `${index}`, repo: hub, thread: "a", body: null }], 100 - index);
    const items = await inbox.due(hub, 100, 10);
    const ahead = (thread) => Promise.all(items.map((item) => inbox.dueAhead(hub, [thread], item)));
    expect(await ahead("a")).toEqual([undefined, 100, 99, 98, 97, 96]);
    expect(await ahead("b")).toEqual(items.map(() => undefined));
  });

  test("what lags waits for its spacing, in its own lane", async () => {
    const { projections } = await freshStore(engine);
    await projections.markDirty(hub, "records", "lagging", 0);
    expect(await projections.next(hub, "publish", 0)).toBeUndefined();
    await projections.finish(await projections.next(hub, "records", 0), undefined, 1_800_000_000_000);
    await projections.markDirty(hub, "records", "lagging", 5);
    expect(await projections.next(hub, "records", 1_799_999_999_999)).toBeUndefined();
    expect(await projections.next(hub, "records", 1_800_000_000_000)).toMatchObject({ key: "records" });
    expect([await projections.exists(hub, "records"), await projections.exists(hub, "lessons")]).toEqual([true, false]);
  });

  test("the backlog says what is due, and when, in each lane", async () => {
    const { backlog, inbox, outbox, projections, clocks, repos } = await freshStore(engine);
    expect(await backlog.nextAt()).toBeUndefined();
    await inbox.add([act("a")], 10);
    await clocks.setTimer(other, "task:1", 5);
    await outbox.add(hub, comment("a"), 20);
    await projections.markDirty(hub, "card:1", "lagging", 25);
    await projections.markDirty(hub, "records", "lagging", 30);
    await repos.add(newRepo(other), 40);
    expect(await backlog.due(9)).toEqual({ decide: [other], publish: [], records: [], sweep: [] });
    expect(await backlog.due(40)).toMatchObject({ publish: [hub], records: [hub], sweep: [other] });
    expect(await backlog.nextAt()).toBe(10);
    const nextIn = (id) => Promise.all(["decide", "publish", "records"].map((lane) => backlog.nextIn(lane, id)));
    expect([await nextIn(hub), await nextIn(other)]).toEqual([
      [10, 20, 30],
      [5, undefined, undefined],
    ]);
    expect(await backlog.load(hub)).toMatchObject({ acts: 1, oldestAt: 10, writes: 3 });
  });

  test("parked work is listed with its reason, and a retry looks before it writes", async () => {
    const { backlog, inbox, outbox, projections } = await freshStore(engine);
    await inbox.add([act(undefined)], 0);
    await outbox.add(hub, comment("b"), 0);
    await projections.markDirty(hub, "card:1", "call", 0);
    await inbox.postpone((await inbox.due(hub, 0, 1))[0], undefined, awkward);
    await outbox.postpone(await outbox.next(hub, 0), undefined, awkward);
    await projections.postpone(await projections.next(hub, "publish", 0), undefined, awkward);
    expect(await backlog.nextAt()).toBeUndefined();
    expect(await backlog.parked()).toMatchObject([
      { workspace: hub, source: "inbox", key: "prompt:1", error: awkward },
      { workspace: hub, source: "outbox", key: "b", error: awkward },
      { workspace: hub, source: "view", key: "card:1", error: awkward },
    ]);
    expect(keysOf(await backlog.parked({ workspace: hub, limit: 1, offset: 1 }))).toEqual(["b"]);
    await backlog.retry(hub, 9);
    expect(await backlog.parked()).toEqual([]);
    expect(await inbox.due(hub, 9, 1)).toMatchObject([{ attempts: 0 }]);
    expect(await outbox.next(hub, 9)).toMatchObject({ unsure: true, attempts: 0 });
    expect(await projections.next(hub, "publish", 9)).toMatchObject({ key: "card:1" });
  });
});
