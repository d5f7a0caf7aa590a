import { describe, expect, test } from "vitest";
import { Blocked } from "../../../src/github/client/errors.ts";
import { chain, genesis } from "../../../src/ledger/chain.ts";
import { entryLine, isSegmentPath, segmentPath } from "../../../src/ledger/segments.ts";
import { retryOfWrite } from "../../../src/publish/retry.ts";
import { at, rosterChanged, taskEvents } from "../../ledger/history.ts";
import { count, emptyStore, failure, hubWith } from "./hub.ts";

const oneCommit = ["git/get-ref", "graphql/commit"];
const throughRest = ["git/create-tree", "git/create-commit", "git/update-ref"];
const tasks = (length) => Array.from({ length }, (_, index) => taskEvents(index + 1)).flat();
const firstSegment = segmentPath(1);

test("a commit costs one read and one write however long the history, and nothing due costs one read", async () => {
  const hub = await hubWith();
  await hub.record(...tasks(40));
  expect(hub.repo.paths().filter(isSegmentPath).length).toBeGreaterThan(2);
  expect(await hub.record(failure("one"))).toEqual(oneCommit);
  const { fileChanges } = hub.sandbox.calls.at(-1).requestBody.variables.input;
  expect(fileChanges.additions.map(({ path }) => path)).toEqual([
    hub.repo.paths().findLast(isSegmentPath),
    "OVERVIEW.md",
  ]);
  expect(await hub.record()).toEqual(["git/get-ref"]);
  hub.person.push(hub.repo, "main", { "other.md": "x" });
  expect(await hub.record()).toEqual(["git/get-ref", "git/get-commit", "git/get-tree"]);
  await hub.expectLedger();
});

test.each([
  { status: 404, message: "Not Found" },
  { status: 403, message: "API rate limit exceeded", headers: { "x-ratelimit-remaining": "0" } },
  { status: 200, message: "An answer of no known shape" },
])("where GraphQL answers $message, REST commits, and GraphQL is left alone for an hour", async (fault) => {
  const hub = await hubWith();
  await hub.record();
  hub.strike("graphql/commit", fault);
  expect(await hub.record(failure("one"))).toEqual([...oneCommit, ...throughRest]);
  expect(await hub.record(failure("two"))).toEqual(["git/get-ref", ...throughRest]);
  hub.time += 3600_000;
  expect(await hub.record(failure("three"))).toEqual(oneCommit);
  await hub.expectLedger();
});

describe("a lost race", () => {
  test.each(["graphql/commit", "git/update-ref"])("at %s is rebuilt on what the winner wrote", async (operation) => {
    const hub = await hubWith({ graphql: operation === "graphql/commit" });
    hub.strike(operation, { run: () => hub.person.push(hub.repo, "main", { "OVERVIEW.md": "theirs\n" }) });
    await hub.record(failure("one"));
    expect(hub.repo.read("OVERVIEW.md")).toMatch(/^theirs\n.*FAIL: other: one/s);
  });

  test("that keeps being lost is put off, not parked", async () => {
    const hub = await hubWith({ graphql: false });
    hub.strike("git/update-ref", { status: 409, message: "Conflict" }, 3);
    const error = await hub.record(failure("one")).catch((thrown) => thrown);
    expect(retryOfWrite(error, { attempts: 0 }, at).until).toBe(at + 5000);
    await hub.record();
    await hub.expectLedger();
  });
});

test.each([
  ["graphql/commit", "before"],
  ["graphql/commit", "after"],
  ["git/create-commit", "after"],
  ["git/update-ref", "before"],
  ["git/update-ref", "after"],
])("a 502 from %s %s it took effect doubles nothing", async (operation, when) => {
  const hub = await hubWith({ graphql: operation === "graphql/commit" });
  for (const task of [1, 2]) {
    hub.strike(operation, { when, status: 502 });
    await expect(hub.record(...taskEvents(task), failure(`f${task}`))).rejects.toThrow();
    await hub.record();
    expect(hub.repo.log()).toHaveLength(task + 1);
    hub.time += 5 * 60_000;
  }
  hub.strike(operation, { when, status: 502 });
  await expect(hub.record(failure("f3"))).rejects.toThrow();
  await hub.record(rosterChanged({ language: "en" }), failure("f4"));
  expect(hub.repo.read("OVERVIEW.md").match(/other: f\d/g)).toEqual([1, 2, 3, 4].map((n) => `other: f${n}`));
  expect([count(hub.repo.read("COORDINATION.md"), "@stage="), count(hub.repo.read("README.md"), "字")]).toEqual([8, 2]);
  await hub.expectLedger();
});

test("a ledger that was altered, cut, added to or removed is put right", async () => {
  const hub = await hubWith();
  await hub.record(...tasks(20));
  const newest = hub.repo.paths().findLast(isSegmentPath);
  const [forged] = chain(await hub.store.ledger.head(hub.repo.id), "forged", [failure("forged")]);
  for (const damage of [
    () => ({ [firstSegment]: hub.repo.read(firstSegment).replace("Chapter", "Forged") }),
    () => ({ [newest]: hub.repo.read(newest).slice(0, 2000) }),
    () => ({ [newest]: hub.repo.read(newest) + entryLine(forged) }),
    () => ({ ".paidan/ledger/extra.jsonl": entryLine(forged) }),
    () => ({ [firstSegment]: null, [newest]: null }),
  ]) {
    hub.person.push(hub.repo, "main", damage());
    await hub.record();
    await hub.expectLedger();
  }
  hub.person.push(hub.repo, "main", { [newest]: "?" });
  await hub.record(failure("next"));
  await hub.expectLedger();
});

describe("a database that is behind the repository writes nothing", () => {
  async function expectRefusal(hub, ...events) {
    const before = hub.repo.activity.length;
    const error = await hub.record(...events).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(Blocked);
    expect(error.message).toContain(`paidan restore --repo ${hub.repo.fullName}`);
    expect(hub.repo.activity).toHaveLength(before);
  }

  test.each([null, "paidan-records"])("an empty one, with the records on branch %s", async (branch) => {
    const hub = await hubWith({ roster: { records: { branch } } });
    await hub.record(...taskEvents(1));
    hub.store = await emptyStore();
    await expectRefusal(hub, hub.opening[0], rosterChanged());
  });

  test("an old backup, even once it has more events of its own", async () => {
    const hub = await hubWith();
    await hub.record(failure("one"));
    const backup = await emptyStore();
    for (const table of ["notes", "ledger", "documents"]) {
      await backup.db
        .insertInto(table)
        .values(await hub.store.db.selectFrom(table).selectAll().execute())
        .execute();
    }
    await hub.record(failure("two"));
    hub.store = backup;
    await expectRefusal(hub);
    await expectRefusal(hub, failure("other"), failure("more"));
  });

  test("a new one, beside a ledger with no seal", async () => {
    const files = {
      [firstSegment]: chain(genesis, "old", [failure("old")])
        .map(entryLine)
        .join(""),
    };
    await expectRefusal(await hubWith({ files }));
  });
});

describe("protection", () => {
  const moved = (hub) => hub.store.notes.get(hub.repo.id, "records-moved");

  test.each([{ appMayBypass: false }, { classic: true }])(
    "%j moves the records, until it lets them back",
    async (rule) => {
      const hub = await hubWith();
      await hub.record({ type: "TaskOpened", at, task: 1, title: "open" }, failure("one"));
      hub.repo.requireCheck("paidan", rule);
      await hub.record(failure("two"));
      expect(await moved(hub)).toBe("paidan-records");
      expect(await hub.store.projections.next(hub.repo.id, "publish", at)).toMatchObject({ key: "card:1" });
      expect(count(hub.repo.read("OVERVIEW.md", "paidan-records"), "FAIL:")).toBe(2);
      await hub.expectLedger("paidan-records");
      expect(await hub.record()).toEqual(["git/get-ref"]);

      hub.repo.rulesets.length = 0;
      hub.repo.classicProtection.clear();
      await hub.record(failure("three"));
      expect([await moved(hub), count(hub.repo.read("OVERVIEW.md"), "FAIL:")]).toEqual([undefined, 3]);
      await hub.expectLedger();
    },
  );

  test("is asked again only now and then", async () => {
    const hub = await hubWith({ pacing: true });
    hub.repo.requireCheck("paidan", { appMayBypass: false });
    await hub.record();
    hub.repo.rulesets.length = 0;
    expect(await hub.record(failure("one"))).toEqual(oneCommit);
    expect(await moved(hub)).toBe("paidan-records");
    hub.time += 30 * 60_000;
    await hub.record(failure("two"));
    expect(await moved(hub)).toBeUndefined();
  });

  test("of both branches is reported", async () => {
    const hub = await hubWith();
    for (const branch of ["main", "paidan-records"]) hub.repo.requireCheck("paidan", { appMayBypass: false, branch });
    await expect(hub.record()).rejects.toThrow(/protection of paidan-records .* Let the App bypass it/);
  });
});

test("records.branch leaves the default branch alone, and is made again if it is deleted", async () => {
  const hub = await hubWith({ roster: { records: { branch: "records" } } });
  await hub.record(...taskEvents(1), failure("one"));
  const overview = hub.repo.read("OVERVIEW.md", "records");
  hub.person.deleteBranch(hub.repo, "records");
  await hub.record();
  expect([hub.repo.log().length, hub.repo.read("OVERVIEW.md", "records")]).toEqual([1, overview]);
  await hub.expectLedger("records");
});
