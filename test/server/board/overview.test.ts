import { expect, test } from "vitest";
import { readNeeds } from "../../../src/store/needs.ts";
import { roster, startTeam } from "../../support/team.ts";
import { equip } from "../api/support.ts";
import { busyDay, copies, linkTo, openTask, readerOf, taskAt } from "./support.ts";

const needsOf = (team) => readNeeds(team.store, team.store.state(team.hub.id), team.clock.time);

test("what waits for a person is listed oldest first, each matter under one lasting key", async () => {
  const team = await startTeam();
  const day = await busyDay(team);
  const writer = await equip(team, "writer", "acme/collab", { work: true });
  await writer.post(`/tasks/${day.drafting.issue.number}/give-up`, {
    cause: "budget",
    reason: "2,000,000 tokens are spent",
  });
  const editor = await equip(team, "editor", "acme/collab", { work: true });
  await editor.post(`/tasks/${day.refining.issue.number}/give-up`, { cause: "quota", reason: "Out until noon" });
  const needs = await needsOf(team);
  expect(needs.map(({ kind, task }) => [kind, task.title])).toEqual([
    ["stall", "Map of the harbour town"],
    ["merge", "第一章：雨夜"],
    ["signature", "第二章：没有署名的信"],
    ["lock-conflict", "第三章：渡口"],
    ["paused", "Character sheets"],
    ["paused", "第四章：旧账"],
    ["budget", "第五章：灯塔"],
  ]);
  await team.editor.push(team.hub, day.broken.branch, { "chapters/03.md": "又改动" });
  expect((await needsOf(team)).map(({ key }) => key).sort()).toEqual(needs.map(({ key }) => key).sort());

  const { text } = await readerOf(await linkTo(team));
  expect(await text()).toMatch(/Needs you .*Budget spent .*writer: 2,000,000 tokens are spent.* Board 8 open tasks/);
  const agents = await text("/agents");
  expect(agents).toMatch(/editor worker out of quota.*Out until noon.*Passed first time 83% 5 of 6 stages/);
  expect(agents).toContain("Signed 12, of which 0 were later sent back; rejected 1");
  await team.lead.comment(day.signing.issue, "/reject to=B The letter is signed after all.");
  expect(await text("/agents")).toMatch(/Signed 3, of which 1 were.*67% 4 of 6 stages.*Signed 12, of which 1 were/);
});

test("a paused signer and a broken roster need a person, since no deadline runs for either", async () => {
  const team = await startTeam({ required: false });
  const { issue } = await taskAt(team, "A-draft", "第一章", "a.md");
  await team.writer.comment(issue, "/sign");
  const checker = await equip(team, "checker-1", "acme/collab", { work: true });
  const refuseKey = () =>
    checker.post(`/tasks/${issue.number}/give-up`, { cause: "key", reason: "401 from the model" });
  await refuseKey();
  const { text } = await readerOf(await linkTo(team));
  expect(await text()).toMatch(/Agent is paused .*第一章 checker-1 is out of quota .*401 from the model/);
  expect(await text(`/tasks/${issue.number}`)).toContain("401 from the model");
  const [{ key, pause }] = await needsOf(team);
  await team.pass(pause.until - team.clock.time + 10_000);
  expect(await needsOf(team)).toMatchObject([{ key }]);
  await refuseKey();
  expect(await needsOf(team)).toMatchObject([{ key }]);
  await checker.post("/resume");
  expect(await needsOf(team)).toEqual([]);

  await team.lead.push(team.hub, "main", { ".github/paidan.yml": `${roster}\nagents: [` });
  expect(await text("/needs")).toMatch(/Broken roster .*\.github\/paidan\.yml No task moves until it is mended/);
  await team.lead.push(team.hub, "main", { ".github/paidan.yml": roster });
  expect(await needsOf(team)).toEqual([]);
});

test("a pull request that its task has left behind needs nobody, although it changes held files", async () => {
  const team = await startTeam();
  const { issue } = await taskAt(team, "A-draft", "First try", "a.md");
  await team.lead.comment(issue, "/cancel");
  await openTask(team, "Second try", "a.md");
  expect(await needsOf(team)).toEqual([]);
});

test("a change to the roster needs a person until the controller has answered it", async () => {
  const team = await startTeam();
  const propose = (line) => team.deputy.push(team.hub, "roster", { ".github/paidan.yml": `${roster}${line}\n` });
  await propose("merge: auto");
  const pull = await team.deputy.openPull(team.hub, { head: "roster", title: "Let the bot merge" });
  const { text } = await readerOf(await linkTo(team));
  expect(await text("/needs")).toMatch(/Blocked .*It changes the roster.*approve or close it/);
  await team.pass(2000);
  await team.lead.requestChanges(pull, { body: "Say why." });
  expect(await needsOf(team)).toEqual([]);
  await team.pass(2000);
  await propose("merge: auto # Nobody is awake at night.");
  expect(await needsOf(team)).toMatchObject([{ kind: "blocked" }]);
  await team.pass(2000);
  await team.lead.approve(pull);
  expect(await needsOf(team)).toEqual([]);
});

test("a finding on work that was since done again is marked as earlier", async () => {
  const team = await startTeam();
  const { issue } = await taskAt(team, "B-refine", "Change", "a.md");
  const checker = await equip(team, "checker-1", "acme/collab", { work: true });
  const run = { task: issue.number, stage: "A-draft", kind: "review", program: "claude", outcome: "finished" };
  const review = (message) => checker.post("/runs", { ...run, seconds: 1, message });
  const { text } = await readerOf(await linkTo(team));
  await review("No faults.");
  expect(await text(`/tasks/${issue.number}`)).toContain("checker-1 found No faults.");
  await team.lead.comment(issue, "/unlock A");
  expect(await text(`/tasks/${issue.number}`)).toContain("checker-1 found, in an earlier attempt No faults.");
  await review("Still none.");
  expect(await text(`/tasks/${issue.number}`)).toContain("checker-1 found Still none.");
});

test("counts, stalls and final signatures cover the whole workspace, and filters find them", async () => {
  const team = await startTeam();
  const signing = await team.task((await taskAt(team, "D-sign", "Signing", "b.md")).issue);
  const plain = await team.task(await openTask(team, "Original", "a.md"));
  await copies(team, plain, 10, 140);
  await copies(team, { ...plain, stalls: ["silent"] }, 150, 3);
  await copies(team, signing, 153, 5);
  const { text } = await readerOf(await linkTo(team));
  const home = await text();
  expect(home).toMatch(/9 waiting.*150 open tasks All 150 Stalled 3 A · Draft 144 D · Sign 6 A · Draft 144 #150 /);
  expect(home).toContain("20 of 144 on this page.");
  const titlesOn = async (path) => (await text(path)).match(/Copy \d+|Signing|Original/g);
  expect(await titlesOn("?show=stalled")).toEqual(["Copy 150", "Copy 151", "Copy 152"]);
  expect([(await titlesOn("?show=D-sign")).length, (await titlesOn("?agent=LEAD")).length]).toEqual([6, 9]);
});

test.each(["manual", "auto"])("a done task whose gate then fails is blocked, with merge: %s", async (merge) => {
  const team = await startTeam({ config: `${roster}merge: ${merge}\n` });
  const { issue, branch } = await taskAt(team, "done", "第一章", "a.md");
  await team.editor.push(team.hub, branch, { "a.md": "改动" });
  const { text } = await readerOf(await linkTo(team));
  for (const path of ["", "/tasks", `/tasks/${issue.number}`]) {
    expect([path, await text(path)]).toEqual([path, expect.stringMatching(/第一章 blocked/)]);
    expect(await text(path)).not.toMatch(/ready to merge|may merge|will merge/i);
  }
  expect(await needsOf(team)).toHaveLength(1);
});

test("older finished tasks are listed, and Paths finds a holder however the path is typed", async () => {
  const team = await startTeam();
  await taskAt(team, "merged", "Old", "book/part_1/Rain.md");
  await copies(team, await team.task(await openTask(team, "New", "maps/")), 10, 60);
  const { text } = await readerOf(await linkTo(team));
  expect(await text()).toMatch(/Recently done 1 #1 Old/);
  expect(await text("/holds")).toMatch(/Still locked after the merge .*Rain\.md locked B-refine editor #1 Old/);
  const search = (typed) => text(`/holds?${new URLSearchParams({ path: typed })}`);
  for (const typed of [
    "rain.md",
    "Rain",
    "book",
    "book/part_1/",
    "part_1",
    "`book/part_1/Rain.md`",
    "「Rain.md」。",
    "/book／part_1",
    "book\\part_1\\Rain.md#L1-L9",
  ])
    expect([typed, await search(typed)]).toEqual([typed, expect.stringContaining("#1 Old")]);
  for (const typed of ["%", "R_in", "claim"])
    expect([typed, await search(typed)]).toEqual([typed, expect.stringContaining("No task holds")]);
});

test.each([false, true])("a new title and an edited turn are shown, with polling %s", async (poll) => {
  const team = await startTeam({ poll });
  const issue = await openTask(team, "Old title", "a.md");
  await team.lead.editIssue(issue, { title: "New title" });
  const thread = await team.writer.openIssue(team.hub, {
    title: "bifrostEnding",
    body: "Must the letter be explained?",
  });
  const answer = await team.lead.comment(thread, "Not yet.");
  const sections =
    "一致的观点: 先不解释\n分歧点: 没有\n我的综合判断: 这件事应当留到下一卷再向读者交代，现在只给一条新的线索";
  await team.writer.comment(thread, `【协作汇总】\n${sections}`);
  const { text } = await readerOf(await linkTo(team));
  expect(await text()).toMatch(/#1 New title/);
  expect(await text("/discussion?id=bifrostEnding")).not.toMatch(/edited|reopened/);
  await team.pass(10_000);
  await team.lead.editComment(answer, "Yes, at once.");
  await team.writer.comment(thread, "And the postman?");
  expect(await text("/discussion?id=bifrostEnding")).toMatch(
    /explained\? lead .* Not yet\. edited on GitHub since.*postman\? Earlier conclusion The discussion was reopened/,
  );
});

test("a roster's fault is in the reader's language, and one that version 0.1 stored is shown as it is", async () => {
  const team = await startTeam({ required: false });
  const { text } = await readerOf(await linkTo(team));
  await team.lead.push(team.hub, "main", { ".github/paidan.yml": "agents:\n  lead: { role: controller, backup: x }" });
  expect(await text("?lang=zh")).toContain("第 2 行有错：agents.lead.backup：名册里没有“x”。");
  expect(await text("?lang=zh")).not.toContain("roster");
  expect(await text("?lang=en")).toContain("line 2: agents.lead.backup: &quot;x&quot; is not on the roster.");

  const state = team.store.state(team.hub.id);
  const document = { ...(await state.get("workspace", "")), fault: { line: 3, cause: "Map keys must be unique" } };
  await state.save({ kind: "workspace", key: "", document }, team.clock.time);
  expect(await text("?lang=zh")).toContain("第 3 行有错：Map keys must be unique。");
});

test("the timeline has words for an owner that a flow has yet to pick, and one stage is not several", async () => {
  const config = `${roster}flows: { story: { A: { owner: [writer, spare], signer: deputy } } }\ndefaultFlow: story\n`;
  const team = await startTeam({ config });
  await team.begin({ plan: "dispatch: auto\ntask: One\noutput: chapters/01.md" });
  const body = "dispatch: auto\ntask: Two\ninput: chapters/01.md\noutput: chapters/02.md";
  const { number } = await team.lead.openIssue(team.hub, { title: "Two", body });
  await team.deputy.comment(team.hub.thread(1), "/sign");
  const { text } = await readerOf(await linkTo(team));
  expect(await text(`/tasks/${number}`)).toContain("A-draft dispatched to whoever is free");
  expect(await text(`/tasks/${number}?lang=zh`)).toContain("A 起草 派给 有空的成员");
  expect(await text("/agents")).toContain("100% 1 of 1 stage ");
});

test("every page warns once the App is uninstalled", async () => {
  const team = await startTeam({ troubled: true });
  const { text } = await readerOf(await linkTo(team));
  expect(await text()).not.toContain("uninstalled");
  team.hub.installation.uninstall();
  await team.settle();
  for (const path of ["", "/agents", "/operations"])
    expect(await text(path)).toContain("reach acme/collab: the App was uninstalled");
  expect(await text()).toContain("Needs you 1 waiting Out of reach");
  expect(await text("/operations")).toContain("Write budget The bot reaches no repository");
});
