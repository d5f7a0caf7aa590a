import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { amongReplicas } from "../../src/engine/schedule/replicas.ts";
import { rosterSchema } from "../../src/protocol/identity/roster.ts";
import { act, freshDatabase, hub, newRepo, opened } from "../store/support.ts";
import { query } from "../support/database.ts";
import { eventually } from "./processes.ts";
import { cutLocks, latch } from "./support.ts";

/** Replicas with no scheduler, so that nothing but their coordination can wake them. */
async function replicas(count, options = {}) {
  const { location } = await freshDatabase("postgres");
  const join = async () => {
    const runtime = { store: await opened(location), log: pino({ level: "silent" }), now: Date.now, wake: vi.fn() };
    const coordination = await amongReplicas(runtime, { ...location, takeoverMs: 60_000, alarms: false, ...options });
    onTestFinished(() => coordination.close());
    return { ...runtime, ...coordination };
  };
  return [location.url, ...(await Promise.all(Array.from({ length: count }, join)))];
}

/** Takes a lock and keeps it until `finish`. */
async function hold(replica, lane, id = hub) {
  const [started, finished] = [latch(), latch()];
  const done = replica.exclusively(lane, id, (fence, store) => {
    started.open({ fence, store });
    return finished.opened;
  });
  const finish = () => {
    finished.open();
    return done;
  };
  return { ...(await started.opened), finish };
}

async function getsIn(replica, lane, id = hub) {
  const work = vi.fn(async () => {});
  await replica.exclusively(lane, id, work);
  return work.mock.calls.length === 1;
}

/** Cuts every replica's locks, and waits until this one has connected again. */
async function cutAndRejoin(url, replica) {
  const back = latch();
  replica.onAnnounce(0, back.open);
  await cutLocks(url);
  await back.opened;
}

test("a lock is for one lane of one workspace, told apart by the whole of its id", async () => {
  const [, a, b] = await replicas(2);
  const held = await hold(a, "decide");
  expect(await getsIn(b, "decide")).toBe(false);
  expect([await getsIn(b, "publish"), await getsIn(b, "decide", hub + 2 ** 32)]).toEqual([true, true]);
  await held.finish();
  await expect(a.exclusively("decide", hub, () => Promise.reject(new Error("broken")))).rejects.toThrow("broken");
  expect(await getsIn(b, "decide")).toBe(true);
});

test("work that found the lock taken is woken when the lock is freed", async () => {
  const [, a, b] = await replicas(2);
  const held = await hold(a, "decide");
  await b.store.inbox.add([act("late")], Date.now());
  expect(await getsIn(b, "decide")).toBe(false);
  await held.finish();
  expect(a.wake.mock.calls).toEqual([["decide", hub]]);
});

test("a replica that lost its lock may not write to GitHub, even once it is connected again", async () => {
  const [url, a] = await replicas(1);
  const held = await hold(a, "publish");
  await held.fence();
  await cutAndRejoin(url, a);
  await expect(held.fence()).rejects.toThrow("lost");
  await expect(held.store.notes.set(hub, "parked", true)).rejects.toThrow("lost");
  await held.finish();
  expect(await getsIn(a, "publish")).toBe(true);
});

test("nobody takes over while a write may be in flight: until it is over, or its time is up", async () => {
  const [url, a, b] = await replicas(2);
  const [ends, hangs] = [await hold(a, "publish"), await hold(a, "records")];
  await Promise.all([ends.fence(), hangs.fence()]);
  await cutAndRejoin(url, b);
  expect([await getsIn(b, "publish"), await getsIn(b, "records")]).toEqual([false, false]);
  await ends.finish();
  expect([await getsIn(b, "publish"), await getsIn(b, "records")]).toEqual([true, false]);
  await query(url, "update leases set reserved_until = reserved_until - 60000");
  expect(await getsIn(b, "records")).toBe(true);
  await hangs.finish();
});

test("an old decider's commit lands before the new one starts, or never", async () => {
  const [url, a, b] = await replicas(2);
  const old = await hold(a, "decide");
  const [begun, mayCommit] = [latch(), latch()];
  const underWay = old.store.transaction(async ({ notes }) => {
    await notes.set(hub, "decided", "in time");
    begun.open();
    await mayCommit.opened;
  });
  await begun.opened;
  await cutAndRejoin(url, b);
  const taking = hold(b, "decide");
  expect(await Promise.race([taking, sleep(200, "waiting")])).toBe("waiting");
  mayCommit.open();
  const [next] = await Promise.all([taking, underWay]);
  expect(await next.store.notes.get(hub, "decided")).toBe("in time");
  await next.finish();

  await expect(old.store.transaction(({ notes }) => notes.set(hub, "decided", "late"))).rejects.toThrow("lost");
  await expect(old.store.clocks.setTimer(hub, "task:1", 0)).rejects.toThrow("lost");
  await old.finish();
  expect(await b.store.notes.get(hub, "decided")).toBe("in time");
  expect(await b.store.clocks.dueTimers(hub, 1)).toEqual([]);
});

test("both sides of a deadlock land", async () => {
  const [url, a, b] = await replicas(2);
  const latches = [latch(), latch()];
  const cross = ({ store }, side) =>
    store.transaction(async ({ projections }) => {
      await projections.markDirty(hub, `card:${side}`, "call", 0);
      latches[side].open();
      await latches[1 - side].opened;
      await projections.markDirty(hub, `card:${1 - side}`, "call", 0);
    });
  await Promise.all([cross(a, 0), cross(b, 1)]);
  expect(await query(url, "select version from views")).toEqual([{ version: 2 }, { version: 2 }]);
});

test("a token that is made while its agent leaves the roster is revoked too", async () => {
  const [, a, b] = await replicas(2);
  await a.store.repos.add(newRepo(hub), 0);
  const [added, mayCommit] = [latch(), latch()];
  const making = a.store.transaction(async ({ repos, tokens }) => {
    await repos.lock(hub);
    await tokens.add(hub, "writer", "secret", 0);
    added.open();
    await mayCommit.opened;
  });
  await added.opened;
  const roster = rosterSchema.parse({ agents: { lead: { role: "controller", github: "lead-account" } } });
  const leaving = b.store.transaction(({ tokens }) => tokens.revokeDeparted(hub, roster, 1));
  await Promise.race([leaving, sleep(200)]);
  mayCommit.open();
  await Promise.all([making, leaving]);
  expect(await b.store.tokens.live("secret")).toBeUndefined();
});

test("an announcement is heard once by each replica, also after a reconnect, which wakes all who wait", async () => {
  const [url, a, b] = await replicas(2);
  const heard = { a: vi.fn(), b: vi.fn(), elsewhere: vi.fn() };
  a.onAnnounce(hub, heard.a);
  b.onAnnounce(hub, heard.b);
  b.onAnnounce(hub + 1, heard.elsewhere);
  const haveHeard = (...counts) =>
    eventually(() => expect(Object.values(heard).map(({ mock }) => mock.calls.length)).toEqual(counts));
  a.announce(hub);
  await haveHeard(1, 1, 0);
  await cutLocks(url);
  await haveHeard(2, 2, 1);
  a.announce(hub);
  await haveHeard(3, 3, 1);
});

test("replicas that start together share one schema, and pg-boss wakes one of them when a timer is due", async () => {
  const [url, ...all] = await replicas(4, { alarms: true });
  expect(await query(url, "select count(*)::int from pgboss.version")).toEqual([{ count: 1 }]);
  const dueAt = Date.now() + 3000;
  const wakes = [];
  for (const { wake } of all) wake.mockImplementation((...call) => wakes.push({ call, early: Date.now() < dueAt }));
  await all[0].store.clocks.setTimer(hub, "task:1", dueAt);
  for (const replica of all.slice(0, 2)) await getsIn(replica, "decide");
  await eventually(async () =>
    expect(await query(url, "select state from pgboss.job")).toEqual([{ state: "completed" }]),
  );
  expect(wakes).toEqual([{ call: ["decide", hub], early: false }]);
});
