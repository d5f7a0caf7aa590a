import { createPublicKey } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { expect, onTestFinished, test, vi } from "vitest";
import { registerRestore } from "../../../src/cli/commands/restore.ts";
import { restoreWorkspace } from "../../../src/cli/database/restore.ts";
import { segmentPath } from "../../../src/ledger/segments.ts";
import { at, by, ledgerOf, newKey, rosterChanged, taskEvents } from "../../ledger/history.ts";
import { count, emptyStore, failure, hubWith } from "./hub.ts";

const restore = (hub, more = {}) => restoreWorkspace(hub.store, hub.github(), { repo: hub.repo.fullName, ...more });

test("work goes on after a restore, with nothing doubled or reworded", async () => {
  const files = { ".github/paidan.yml": "records: { branch: records }\n" };
  const settings = { records: { branch: "records" } };
  const hub = await hubWith({ files, roster: settings });
  const long = Array.from({ length: 110 }, (_, n) => failure(`f${n}`, "长".repeat(900)));
  const second = taskEvents(2);
  const lesson = { type: "LessonNoted", at, task: 1, by: by("writer"), text: "outline first" };
  await hub.record(...taskEvents(1), lesson, ...long, ...second.slice(0, 5));
  await hub.recordLessons();
  await hub.record(rosterChanged({ ...settings, language: "en" }), failure("english"));
  const before = await hub.store.state(hub.repo.id).get("task", 2);
  const failures = hub.whole("OVERVIEW", "records").match(/^\[.*/gm);

  hub.store = await emptyStore();
  expect(await restore(hub)).toMatchObject({ branch: "records", added: 144 });
  expect(await hub.store.state(hub.repo.id).get("task", 2)).toEqual(before);
  expect(await restore(hub)).toMatchObject({ added: 0 });
  await hub.record(...second.slice(5));
  await hub.recordLessons();
  const [overview, coordination] = [hub.whole("OVERVIEW", "records"), hub.whole("COORDINATION", "records")];
  expect(overview.match(/^\[.*/gm)).toEqual(failures);
  expect([count(overview, "| done |"), count(coordination, "派单: "), count(coordination, "@owner=writer")]).toEqual([
    2, 6, 4,
  ]);
  const lessons = hub.memory.read("LESSONS.md");
  expect([count(lessons, "outline first"), count(lessons, "Chapter 2")]).toEqual([1, 1]);
  await hub.expectLedger("records");
});

test("the longer ledger is taken from the fallback branch, and then nothing needs writing", async () => {
  const hub = await hubWith();
  await hub.record(failure("one"));
  hub.repo.requireCheck("paidan", { appMayBypass: false });
  await hub.record(...taskEvents(1));
  const tip = hub.repo.head("paidan-records");
  hub.store = await emptyStore();
  expect(await restore(hub)).toMatchObject({ branch: "paidan-records" });
  await hub.record();
  expect(hub.repo.head("paidan-records")).toBe(tip);
  await hub.expectLedger("paidan-records");
});

test("a ledger sealed only by an earlier key needs that key", async () => {
  const hub = await hubWith();
  const earlier = newKey();
  const [{ path, text }] = ledgerOf([...hub.opening, failure("one")], { keyFor: () => earlier, hubId: hub.repo.id });
  hub.person.push(hub.repo, "main", { [path]: text });
  hub.store = await emptyStore();
  await expect(restore(hub)).rejects.toThrow("add it with --key");
  await restore(hub, { earlierKeys: [createPublicKey(earlier.privateKey)] });
  await hub.record(failure("two"));
  expect(hub.repo.read(path).startsWith(text)).toBe(true);
  await hub.expectLedger();
});

test("each refusal says why, and changes nothing", async () => {
  const hub = await hubWith();
  await expect(restore(hub)).rejects.toThrow("has no ledger on main or paidan-records");
  await expect(restore(hub, { repo: "acme/elsewhere" })).rejects.toThrow("not installed on acme/elsewhere");
  await hub.record(failure("one"));
  await hub.append(failure("unpublished"));
  await expect(restore(hub)).rejects.toThrow("ahead of the ledger (4 events to 3)");

  hub.store = await emptyStore();
  await hub.append(hub.opening[0], failure("another life"));
  await expect(restore(hub)).rejects.toThrow("different histories");

  hub.store = await emptyStore();
  const path = segmentPath(1);
  const copy = hub.sandbox.createRepo("acme/copy", { files: { [path]: hub.repo.read(path) } });
  await expect(restore(hub, { repo: copy.fullName })).rejects.toThrow(`is for repository ${hub.repo.id}`);
  hub.person.push(hub.repo, "main", { [path]: hub.repo.read(path).replace('"reason":"one"', '"reason":"two"') });
  await expect(restore(hub)).rejects.toThrow("Event 3 was altered");
  expect([await hub.store.repos.list(), (await hub.store.ledger.head(hub.repo.id)).seq]).toEqual([[], 0]);
});

test("the command takes its settings from the environment, and says what to do next", async () => {
  const hub = await hubWith();
  await hub.record(failure("one"));
  const folder = mkdtempSync(join(tmpdir(), "paidan-restore-"));
  const env = { ...hub.sandbox.env, WEBHOOK_SECRET: "", DATABASE_URL: "", PAIDAN_DATA: folder };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => {
    vi.unstubAllEnvs();
    log.mockRestore();
    rmSync(folder, { recursive: true });
  });
  const run = (repo) => {
    const program = new Command().exitOverride().configureOutput({ writeErr: () => {} });
    registerRestore(program);
    return program.parseAsync(["restore", "--repo", repo], { from: "user" });
  };
  await expect(run("hub")).rejects.toThrow("owner/hub");
  await expect(run("acme/elsewhere")).rejects.toThrow("not installed");
  await run(hub.repo.fullName);
  expect(log).toHaveBeenLastCalledWith(expect.stringMatching(/^Restored 3 events .*Start the server/s));
});
