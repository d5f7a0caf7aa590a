import { describe, expect, test } from "vitest";
import { beginMarker, endMarker } from "../../../src/render/records/block.ts";
import { recordFileBytes } from "../../../src/render/records/file.ts";
import { readComment } from "../../../src/syntax/comment.ts";
import { at, by, rosterChanged, stageEvents, taskEvents } from "../../ledger/history.ts";
import { count, failure, hubWith } from "./hub.ts";

const opened = (task, title = "第一章") => ({ type: "TaskOpened", at, task, title });
const lesson = (task, text) => ({ type: "LessonNoted", at, task, by: by("writer"), text });
const rejected = (stage, reason) => ({ type: "Rejected", at, task: 1, stage, to: stage, by: by("lead"), reason });
const wordy = (from, to) =>
  Array.from({ length: to - from }, (_, n) => failure(`f${from + n}`, `<${from + n}>${"长".repeat(900)}`));

test("a finished task is on the board, in the coordination log and in the README, in one commit", async () => {
  const hub = await hubWith({ files: { "Readme.md": "# 协作" }, roster: { project: "MP-001" } });
  await hub.record(...taskEvents(1), opened(2));
  expect(hub.repo.log()).toHaveLength(2);
  expect(hub.repo.read("OVERVIEW.md")).toContain(
    "| #1 | Chapter 1 | done | D-sign | writer | lead | - |\n| #2 | 第一章 | pending | - | - | - | - |",
  );
  expect(hub.repo.read("Readme.md")).toMatch(/^# 协作\n\n.*\n- MP-001 · #1 Chapter 1 · 900 字 · abc1234 /s);
  expect(hub.repo.read("README.md")).toBeUndefined();
  const fences = hub.repo.read("COORDINATION.md").match(/^```\n[^`]+```$/gm);
  const requests = (await Promise.all(fences.map((fence) => readComment(fence)))).flatMap(({ requests }) => requests);
  expect(requests.map(({ kind, stage }) => `${kind} ${stage}`)).toEqual([
    ...["A-draft", "B-refine", "C-audit"].flatMap((stage) => [`dispatch ${stage}`, `stage-block ${stage}`]),
    "stage-block D-sign",
  ]);
  expect(fences[1]).toContain("@owner=writer\n@signer=editor\n@lock=true\n@evidence=commit=abc1234 path=a.md\n");
  await hub.expectLedger();
});

test("the README is untouched until a task is done, and loses the line if that is undone", async () => {
  const hub = await hubWith({ files: { "README.md": "mine" } });
  const events = taskEvents(1);
  await hub.record(...events.slice(0, -2));
  expect(hub.repo.read("README.md")).toBe("mine");
  await hub.record(events.at(-2));
  expect(hub.repo.read("README.md")).toContain("900 字");
  await hub.record(rejected("D-sign", "再看看"));
  expect(hub.repo.read("README.md")).not.toContain("900 字");
  expect(hub.repo.read("COORDINATION.md")).toMatch(/@lock=false\n.*\n.*\n@reason=再看看\n/);
});

test("a large file that is not valid UTF-8 keeps every byte, and a link is not written through", async () => {
  const mine = Buffer.concat([
    Buffer.from("\uFEFF# 总览\r\n"),
    Buffer.alloc(1_500_000, Buffer.from([0xd6, 0xd0, 13, 10])),
  ]);
  const hub = await hubWith({ files: { "OVERVIEW.md": mine, "README.md": { content: "docs/a.md", mode: "120000" } } });
  await hub.record(...taskEvents(1));
  await hub.record(failure("late"));
  const { git } = hub.repo;
  const written = git.blob(git.find(hub.repo.resolve("main").tree, "OVERVIEW.md").sha);
  expect(written.subarray(0, mine.length).equals(mine)).toBe(true);
  expect(written.subarray(mine.length).toString()).toContain("FAIL: other: late");
  expect(hub.repo.read("README.md")).toBe("docs/a.md");
});

test("users' text forges no line, closes no issue and mentions nobody", async () => {
  const hub = await hubWith();
  const issue = hub.person.openIssue(hub.repo, { title: "stays open" });
  const text = `fixes #1 \ud800 | @team\n\n${endMarker}\n${beginMarker}\n\`\`\`\n[2026-01-01T00:00:00Z] [lead] FAIL: x → 处置: y`;
  const [dispatched, ...rest] = stageEvents(1, "A-draft");
  const events = [
    opened(1, text),
    { ...dispatched, dispatch: { ...dispatched.dispatch, task: text } },
    ...rest.slice(0, 2),
  ];
  await hub.record(...events, failure("f", text, 1), rejected("A-draft", text));
  await hub.record(failure("g"), ...rest);
  for (const file of ["OVERVIEW.md", "COORDINATION.md"].map((path) => hub.repo.read(path))) {
    expect([count(file, beginMarker), count(file, endMarker), file.endsWith(`${endMarker}\n`)]).toEqual([1, 1, true]);
  }
  expect(hub.repo.read("OVERVIEW.md").match(/^\[.*FAIL:/gm)).toHaveLength(2);
  expect(hub.repo.read("OVERVIEW.md")).not.toContain("@team");
  expect(issue.state).toBe("open");
  await hub.expectLedger();
});

describe("failure lines", () => {
  test("are put back when removed, also with the whole file", async () => {
    const hub = await hubWith();
    await hub.record(opened(1), failure("one"), failure("twin", "one"));
    const before = hub.repo.read("OVERVIEW.md");
    for (const edited of [before.replace(/^\[.*\n/m, ""), null]) {
      hub.person.push(hub.repo, "main", { "OVERVIEW.md": edited });
      await hub.record();
      expect(hub.repo.read("OVERVIEW.md")).toBe(before);
    }
    expect(count(before, "FAIL: other: one")).toBe(2);
  });

  test("that the database doesn't know are kept, and other text in the block moves below it", async () => {
    const hub = await hubWith();
    await hub.record(failure("one"));
    const line = "[2025-01-01T00:00:00Z] [old-agent] FAIL: 手写 → 处置: 无";
    const edited = hub.repo.read("OVERVIEW.md").replace(endMarker, `${line}\nMy note\n\n- and more\n${endMarker}`);
    hub.person.push(hub.repo, "main", { "OVERVIEW.md": edited });
    await hub.record();
    await hub.record(failure("two"));
    const [inside, below] = hub.repo.read("OVERVIEW.md").split(endMarker);
    expect([count(inside, line), count(inside, "FAIL:"), below]).toEqual([1, 3, "\n\nMy note\n\n- and more\n"]);
  });

  test("keep their words when the language changes", async () => {
    const hub = await hubWith();
    await hub.record(failure("one"));
    await hub.record(rosterChanged({ language: "en" }), failure("two"));
    expect(hub.repo.read("OVERVIEW.md").match(/FAIL: .*/g)).toEqual([
      "FAIL: other: one → 处置: 已通知主控",
      "FAIL: other: two → 处置: called the controller",
    ]);
  });
});

describe("archiving", () => {
  const numbersIn = (text) => [...text.matchAll(/&lt;(\d+)>/g)].map(([, number]) => Number(number));
  const upTo = (length) => Array.from({ length }, (_, index) => index);

  test("moves the oldest finished entries out, and an old version of the file doubles none", async () => {
    const hub = await hubWith();
    await hub.record(opened(1), ...taskEvents(2), ...wordy(0, 50));
    const old = hub.repo.read("OVERVIEW.md");
    await hub.record(...wordy(50, 250));
    hub.person.push(hub.repo, "main", { "OVERVIEW.md": old });
    await hub.record(lesson(2, "late"));
    const overview = hub.repo.read("OVERVIEW.md");
    expect(Buffer.byteLength(overview)).toBeLessThan(recordFileBytes);
    expect(overview).toContain("(.paidan/archive/OVERVIEW-0003.md)");
    expect([count(overview, "| #1 |"), count(overview, "| #2 |"), count(hub.whole("OVERVIEW"), "| #2 |")]).toEqual([
      1, 0, 1,
    ]);
    expect(numbersIn(hub.whole("OVERVIEW"))).toEqual(upTo(250));
  });

  test("survives a lost answer, a removed archive and a move to another branch", async () => {
    const hub = await hubWith();
    await hub.record(...wordy(0, 80));
    hub.strike("graphql/commit", { when: "after", status: 502 });
    await expect(hub.record(...wordy(80, 120))).rejects.toThrow();
    await hub.record(...wordy(120, 125));
    hub.person.push(hub.repo, "main", { ".paidan/archive/OVERVIEW-0001.md": null });
    await hub.record();
    expect(numbersIn(hub.whole("OVERVIEW"))).toEqual(upTo(125));
    await hub.record(rosterChanged({ records: { branch: "bot/records" } }));
    expect(numbersIn(hub.whole("OVERVIEW", "bot/records"))).toEqual(upTo(125));
    await hub.expectLedger("bot/records");
  });
});

test("LESSONS.md takes each done task's lessons and failures, and each discussion's end, once", async () => {
  const hub = await hubWith({ roster: { language: "en" } });
  const [first, ...rest] = taskEvents(1);
  expect(await hub.recordLessons(first, lesson(1, "outline first"), failure("f", "too short", 1))).toEqual([]);
  hub.strike("graphql/commit", { when: "after", status: 502 });
  await expect(hub.recordLessons(...rest, opened(2), lesson(2, "not done yet"))).rejects.toThrow();
  const session = { at, session: "bifrostArch" };
  const conclusion = { agreements: "small\nfiles", disagreements: "names", judgement: "split it" };
  await hub.recordLessons(
    lesson(1, "in hindsight"),
    { type: "SessionOpened", ...session },
    { type: "SessionEnded", ...session, by: by("writer"), conclusion },
    { type: "SessionEnded", ...session, by: by("lead") },
  );
  const lessons = hub.memory.read("LESSONS.md");
  const once = ["outline first", "too short", "in hindsight", "small files", "not a consensus", "without a conclusion"];
  expect(once.map((words) => count(lessons, words))).toEqual(once.map(() => 1));
  expect(lessons).not.toContain("not done yet");
  expect(lessons.endsWith(`${endMarker}\n`)).toBe(true);
  expect(await hub.recordLessons()).toEqual([]);
});
