import { expect, test } from "vitest";
import { forgetRecords, publishRecords } from "../../../src/publish/records/index.ts";
import { readComment } from "../../../src/syntax/comment.ts";
import { at, by, stageEvents, taskEvents } from "../../ledger/history.ts";
import { hubWith } from "./hub.ts";

const opened = (task, title = `Chapter ${task}`) => ({ type: "TaskOpened", at, task, title });
const headings = (hub) => hub.repo.read("COORDINATION.md").match(/^#+ #\d+ .*?(?= \d{4}-| <!--| \()/gm);
const english = () => hubWith({ roster: { language: "en" } });

test("each task's entries stay together under its title, through an edit and a restore", async () => {
  const hub = await english();
  const [first, second] = [stageEvents(1, "A-draft"), stageEvents(2, "A-draft")];
  await hub.record(opened(1), opened(2, "@all #1"), opened(3), first[0], second[0]);
  await hub.record(...second.slice(1));
  await hub.record(...first.slice(1));
  expect(headings(hub)).toEqual([
    "## #1 Chapter 1",
    "### #1 A-draft · dispatched",
    "### #1 A-draft · signed and locked",
    "## #2 @\u2060all #\u20601",
    "### #2 A-draft · dispatched",
    "### #2 A-draft · signed and locked",
  ]);
  const whole = hub.repo.read("COORDINATION.md");
  const untitled = whole.replace(/^## #.*\n\n/gm, "").split(/(?=^### |^<!-- paidan:end)/m);
  const interleaved = [0, 1, 3, 4, 2, 5].map((index) => untitled[index]).join("");
  hub.person.push(hub.repo, "main", { "COORDINATION.md": interleaved });
  await forgetRecords(hub.store, hub.repo.id);
  await hub.run(publishRecords);
  expect(hub.repo.read("COORDINATION.md")).toBe(whole);
});

test("a flow's skipped stages, a pick, a takeover, a force-unlock and the runs are shown", async () => {
  const hub = await english();
  const [dispatched, started, ...rest] = stageEvents(1, "A-draft");
  const here = { at, task: 1, stage: "A-draft" };
  const run = { kind: "write", program: "codex", seconds: 45, tokens: 600, outcome: "finished" };
  await hub.record(
    opened(1),
    { type: "FlowChosen", at, task: 1, flow: { name: "fix", skipped: ["B-refine"], owners: {} } },
    { ...dispatched, dispatch: { ...dispatched.dispatch, owner: "auto", candidates: ["second", "writer"] } },
    { ...started, owner: "second" },
    { ...started, owner: "second", reason: "retry" },
    { ...started, reason: "backup" },
    { type: "RunReported", ...here, by: by("writer"), run },
  );
  await hub.record(
    { type: "RunReported", ...here, by: by("writer"), run },
    ...rest,
    { type: "ForceUnlock", at, by: by("lead"), reason: "a typo\n## no heading", what: { task: 1, stage: "A-draft" } },
    { type: "Cancelled", at, task: 1, reason: "" },
  );
  expect(hub.repo.read("COORDINATION.md").match(/^- .*/gm)).toEqual([
    "- B-refine: skipped, and signed by nobody.",
    "- second was picked from the flow's owners.",
    "- writer took over from second, who stayed silent.",
    "- lead (account) forced the stage open, and the signatures from it on are void.",
    "- Reason: a typo ## no heading",
    "- writer: 2 runs, 1 min 30 s, 1,200 tokens",
  ]);
  expect(headings(hub)).toContain("### #1 A-draft · ForceUnlock");
});

test.each(["zh", "en"])("a failure line calls a force-unlock ForceUnlock in %s", async (language) => {
  const hub = await hubWith({ roster: { language } });
  const [cause, remedy] = [{ code: "force-unlock", paths: ["a.md"], reason: "" }, { code: "released" }];
  const failure = { id: "f", at, kind: "lock-conflict", agent: "lead", cause, remedy };
  await hub.record({ type: "FailureRecorded", at, failure });
  expect(hub.repo.read("OVERVIEW.md")).toMatch(/FAIL: lock-conflict: ForceUnlock /);
});

test("the README gives the size of code in files and lines", async () => {
  const hub = await english();
  const ofCode = (task, size) =>
    JSON.parse(JSON.stringify(taskEvents(task)).replaceAll("a.md", `${task}.ts`)).map((event) =>
      event.characters ? { ...event, size } : event,
    );
  await hub.record(...ofCode(1, { files: 2, added: 10, removed: 3 }), ...ofCode(2, undefined));
  expect(hub.repo.read("README.md")).toMatch(
    /Chapter 1 · 2 files, \+10 -3 lines · abc1234 .*\n.*Chapter 2 · 1 file · abc/,
  );
});

test("a summary that is written as lists keeps them in LESSONS.md, and they stay inert", async () => {
  const hub = await hubWith();
  const typed = [
    "【协作汇总】",
    "- **一致的观点**：",
    "  - 一个叙述者",
    "    1. 贴近 @lead",
    "  - 短句",
    "    写完再改",
    "- **分歧点**：港口",
    "- **我的综合判断**：两件事",
    "1、保留",
    "2、<b>写信</b>",
  ];
  const [{ kind, ...conclusion }] = (await readComment(typed.join("\r\n"))).requests;
  const ended = (session) => [
    { type: "SessionOpened", at, session },
    { type: "SessionEnded", at, session, by: by("writer"), conclusion },
  ];
  await hub.recordLessons(...ended("bifrostOne"));
  await hub.recordLessons(...ended("bifrostTwo"));
  const written = [
    "- 一致的观点:",
    "  - 一个叙述者",
    "    1. 贴近 @\u2060lead",
    "  - 短句 写完再改",
    "- 分歧点: 港口",
    "- 我的综合判断: 两件事",
    "  1. 保留",
    "  2. &lt;b>写信&lt;/b>",
  ];
  const parts = hub.memory.read("LESSONS.md").split(written.join("\n"));
  expect([parts.length, parts[2].trim()]).toEqual([3, "<!-- paidan:end -->"]);
});
