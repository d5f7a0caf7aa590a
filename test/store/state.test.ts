import { describe, expect, test } from "vitest";
import { genesis } from "../../src/ledger/chain.ts";
import { milliseconds, rosterSchema } from "../../src/protocol/identity/roster.ts";
import { engines } from "../support/database.ts";
import { act, awkward, freshStore, hub, lessons, newRepo, noise, other } from "./support.ts";

/** A pull request is found by its head, so that any text can be made a term. */
function pull(key, head, state = "open") {
  return { kind: "pull", key, document: { repo: 1, head, names: [], state } };
}

describe.each(engines)("on %s", (engine) => {
  test("the ledger keeps its entries exactly, and refuses a second writer's whole decision", async () => {
    const store = await freshStore(engine);
    const entries = lessons([awkward, ...Array.from({ length: 449 }, (_, index) => `${index}`)]);
    expect(await store.ledger.head(hub)).toEqual(genesis);
    await store.ledger.append(hub, entries);
    expect(await store.ledger.after(hub, 0)).toEqual(entries);
    expect(await store.ledger.after(hub, 10, 2)).toEqual(entries.slice(10, 12));
    expect(await store.ledger.ofTask(hub, 2)).toEqual(entries.filter(({ event }) => event.task === 2));
    const stale = store.transaction(async ({ inbox, ledger }) => {
      await inbox.add([act("a")], 0);
      await ledger.append(hub, lessons(["stale"], entries.at(-2)));
    });
    await expect(stale).rejects.toThrow(/unique/i);
    expect(await store.inbox.known(["a"])).toEqual(new Set());
    expect(await store.ledger.head(hub)).toEqual({ seq: 450, hash: entries.at(-1).hash });
  });

  test.for([
    ["NUL", "a\0b", "a\0c"],
    ["half a surrogate pair", "a\ud800", "a\ud801"],
    ["the last code point", "a\u{10FFFF}b", "a\u{10FFFF}c"],
    ["the longest key that is kept as it is", noise(200), noise(200, 2)],
    ["a long text", `${noise(9000)}a`, `${noise(9000)}b`],
  ])("a key or a term may hold %s", async ([, text, twin]) => {
    const store = await freshStore(engine);
    const entries = [pull(text, text + noise(600)), pull(twin, twin)];
    for (const entry of entries) await store.state(hub).save(entry, 0);
    const state = store.state(hub);
    for (const { key, document } of entries) {
      expect(await state.get("pull", key)).toEqual(document);
      expect(await state.find("pull", { equal: [`head:1:${document.head}`] })).toContainEqual(document);
      expect(await state.find("pull", { prefix: [`head:1:${key[0]}`] })).toContainEqual(document);
    }
    expect(await state.page("pull", 5, "", `head:1:${text}`)).toContainEqual(
      expect.objectContaining({ document: entries[0].document }),
    );
    expect(await store.state(other).page("pull", 5, text)).toEqual([]);
    expect(await store.state(other).get("pull", text)).toBeUndefined();
  });

  test("prefixes and pages go by bytes, whatever the database's collation, and old terms are dropped", async () => {
    const store = await freshStore(engine);
    const names = ["B", "a", "a-b", "a/b", "a/章", "ab", "章"];
    for (const [at, name] of names.entries()) await store.state(hub).save(pull(name, name), at);
    const keysOf = (found) => found.map(({ key }) => key);
    expect(keysOf(await store.state(hub).search("pull", { prefix: ["head:1:a/"] }))).toEqual(["a/b", "a/章"]);
    expect(keysOf(await store.state(hub).page("pull", 10))).toEqual(names);
    expect(keysOf(await store.state(hub).page("pull", 2, "B", "open:"))).toEqual(["a", "a-b"]);
    await store.state(hub).save(pull("a/b", "a/b", "closed"), 99);
    expect(keysOf(await store.state(hub).search("pull", { prefix: ["head:1:a/"] }))).toEqual(["a/章"]);
    expect(await store.state(hub).recent("pull", 2)).toMatchObject([{ head: "a/b" }, { head: "章" }]);
  });

  test("repositories are found by any case of their name, and a sweep is claimed once", async () => {
    const { repos } = await freshStore(engine);
    await repos.add(newRepo(hub, "Acme/Collab"), 5);
    await repos.add(newRepo(hub, "acme/stale"), 0);
    await repos.add(newRepo(other), 5);
    await repos.rename(await repos.named("ACME/collab"), "acme/hub");
    await repos.update(other, { active: 0 });
    expect(await repos.get(hub)).toMatchObject({ name: "acme/hub", formerNames: ["Acme/Collab"], active: true });
    expect(await repos.list({ workspace: other })).toMatchObject([{ id: other, active: false }]);
    expect(await repos.list()).toHaveLength(2);
    expect(await repos.installations()).toEqual([7_000_000_000]);
    const claims = await Promise.all([1, 2, 3, 4].map(() => repos.claimSweep(hub, 5, 60)));
    expect(claims.filter(Boolean)).toHaveLength(1);
    await repos.sweepAllAt(6);
    expect(await repos.claimSweep(hub, 6, 60)).toBe(true);
  });

  test("timers are set, moved and cleared, also for a duration that is not whole", async () => {
    const { clocks } = await freshStore(engine);
    expect(Number.isInteger(milliseconds("1.1h"))).toBe(false);
    await clocks.setTimer(hub, "task:1", 1);
    await clocks.setTimer(hub, "task:1", milliseconds("1.1h"));
    await clocks.setTimer(hub, "task:2", 2);
    expect(await clocks.dueTimers(hub, 3_959_999)).toEqual(["task:2"]);
    await clocks.setTimer(hub, "task:2", undefined);
    expect(await clocks.dueTimers(hub, 3_960_001)).toEqual(["task:1"]);
  });

  test("a sign of life never goes back, and servers that beat together record one outage", async () => {
    const { clocks } = await freshStore(engine);
    await clocks.sawLife(hub, { login: "Writer-Account", task: 1 }, 50);
    await clocks.sawLife(hub, { login: "writer-account", task: 1 }, 40);
    await clocks.sawLife(hub, { agent: "writer" }, 60);
    for (const at of [1000, 3000]) await clocks.beat(at);
    await Promise.all([1, 2, 3].map(() => clocks.beat(60_000)));
    expect(await clocks.read(hub, 1, { id: "writer", login: "writer-account" })).toEqual({
      activeAt: 50,
      aliveAt: 60,
      outages: [{ from: 3000, to: 60_000 }],
    });
  });

  test("clocks that are read together are each their own task's and owner's", async () => {
    const { clocks, outbox } = await freshStore(engine);
    await clocks.sawLife(hub, { agent: "writer", task: 1 }, 50);
    await clocks.sawLife(hub, { agent: "editor" }, 60);
    await clocks.sawLife(hub, { heldTask: 2 }, 70);
    await outbox.add(hub, { key: "call", slot: "call:2", write: { kind: "comment" } }, 0);
    const read = clocks.reader(hub);
    expect(await Promise.all([read(1, { id: "writer" }), read(2, { id: "editor" })])).toEqual([
      { activeAt: 50, outages: [] },
      { aliveAt: 60, heldAt: 70, toldAt: "untold", outages: [] },
    ]);
    expect(await read(1, { id: "editor" })).toEqual({ aliveAt: 60, outages: [] });
  });

  test("notes keep any text, for one workspace", async () => {
    const { notes } = await freshStore(engine);
    for (const value of ["first", { awkward }]) await notes.set(hub, "note", value);
    expect([await notes.get(hub, "note"), await notes.get(0, "note")]).toEqual([{ awkward }, undefined]);
    await notes.set(hub, "note", undefined);
    expect(await notes.get(hub, "note")).toBeUndefined();
  });

  test("writers that ask together get no more than the budget", async () => {
    const { writes } = await freshStore(engine);
    const take = (installation, now) => writes.take(installation, [{ windowMs: 1000, writes: 5 }], now);
    const answers = await Promise.all(Array.from({ length: 30 }, () => take(7_000_000_000, 100)));
    expect(answers.filter((freeAt) => freeAt !== undefined)).toEqual(Array(25).fill(1100));
    expect(await writes.count(7_000_000_000, 0)).toBe(5);
    expect([await take(1, 100), await take(7_000_000_000, 1100)]).toEqual([undefined, undefined]);
  });

  test("a token is kept as its hash, and ends when it is revoked or its agent leaves", async () => {
    const store = await freshStore(engine);
    const { tokens } = store;
    const [, , id] = [
      await tokens.add(hub, "lead", "secret-1", 1),
      await tokens.add(hub, "作者", "secret-2", 2),
      await tokens.add(hub, "lead", "secret-3", 3),
    ];
    expect(JSON.stringify(await store.db.selectFrom("tokens").selectAll().execute())).not.toContain("secret");
    expect(await tokens.live("secret-2")).toMatchObject({ workspace: hub, agent: "作者", createdAt: 2 });
    await tokens.revoke(id, 4);
    await tokens.revokeDeparted(hub, rosterSchema.parse({ agents: { lead: { role: "controller", github: "l" } } }), 5);
    expect((await tokens.list(hub)).map(({ revokedAt }) => revokedAt)).toEqual([null, 5, 4]);
    expect([await tokens.exists(hub, "LEAD"), await tokens.exists(hub, "作者")]).toEqual([true, false]);
    expect([await tokens.live("secret-3"), await tokens.live(awkward)]).toEqual([undefined, undefined]);
  });

  test("a board's link opens its workspace until it is revoked", async () => {
    const { boardLinks } = await freshStore(engine);
    const { token, ...link } = await boardLinks.create(hub, 1);
    expect(await boardLinks.find(token)).toEqual(link);
    expect(await boardLinks.list()).toEqual([link]);
    await boardLinks.revoke(link.id);
    expect(await boardLinks.find(token)).toBeUndefined();
  });
});
