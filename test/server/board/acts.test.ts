import { describe, expect, test } from "vitest";
import { engines } from "../../support/database.ts";
import { startTeam } from "../../support/team.ts";
import { harbour } from "./harbour.ts";
import { formsIn, linkTo, openTask, personOf, readerOf, taskAt, textOf } from "./support.ts";

const offered = async (person, { number }) => Object.keys(await person.forms(`/tasks/${number}`)).slice(0, -1);

describe.each(engines)("on %s", (engine) => {
  test("a form that is sent twice counts once, and one from anywhere else does nothing", async () => {
    const team = await startTeam({ engine });
    const { issue, pull } = await taskAt(team, "D-sign", "第一章", "a.md");
    const [lead, otherTab, reader] = [await personOf(team), await personOf(team), await readerOf(await linkTo(team))];
    const path = `/tasks/${issue.number}`;
    await team.pass(1000);
    const { sign, reject } = await lead.forms(path);
    const before = await team.events();
    const forged = [
      await lead.send(path, { ...sign, "form-token": "" }),
      await otherTab.send(path, sign),
      await lead.send(path, sign, { "sec-fetch-site": "same-site" }),
      await lead.send(path, sign, { cookie: reader.cookie }),
      await lead.send(path, sign, { cookie: "" }),
      await lead.send(path, { ...sign, stage: "" }),
      await lead.send(path, { ...reject, reason: " \r\n" }),
      await lead.send(path, { ...reject, reason: "x".repeat(5_000_000) }).catch(() => ({ status: 413 })),
      await lead.get(`${path}?${new URLSearchParams(sign)}`),
    ];
    expect(forged.map(({ status }) => status)).toEqual([403, 403, 403, 403, 401, 400, 400, 413, 200]);
    expect(await team.events()).toEqual(before);
    expect(await reader.source(path)).not.toMatch(/<form|初稿/);

    const again = (await lead.forms(path)).sign;
    const taps = await Promise.all([lead.send(path, again), lead.send(path, again)]);
    expect(taps.map(({ location }) => location)).toEqual(Array(2).fill(expect.stringMatching(/\?act=accepted$/)));
    const added = (await team.events()).slice(before.length);
    expect(added.map(({ type }) => type)).toEqual(["Signed", "Locked", "StageCompleted"]);
    expect([added[0].mark.by, team.gate(pull)]).toEqual([{ agent: "lead", strength: "token" }, "success"]);
  });

  test("the controller rejects, unlocks, dispatches again and cancels", async () => {
    const team = await startTeam({ engine });
    const { issue } = await taskAt(team, "D-sign", "第一章", "a.md");
    const lead = await personOf(team);
    expect(await offered(lead, issue)).toEqual(["sign", "reject", "unlock", "cancel"]);
    await lead.act(issue, "reject", { reason: " 结尾太仓促。\r\n/sign D\r\n", to: "B-refine" });
    expect(await team.task(issue)).toMatchObject({ current: "B-refine", setback: { reason: "结尾太仓促。\n/sign D" } });
    await lead.act(issue, "unlock", { to: "A-draft" });
    expect(await team.task(issue)).toMatchObject({ current: "A-draft", setback: { kind: "unlocked" } });
    const story = await lead.text(`/tasks/${issue.number}`);
    expect(story).toContain("A-draft was unlocked by force, so its work is done and signed again · lead");
    expect(story).not.toContain("Failure counted");
    expect(await lead.text("/failures")).toMatch(/lead forced the lock open.*editor had work sent back/);

    const refused = await lead.act(issue, "dispatch", { agent: "checker-1", task: "Typed with care" });
    expect([refused.status, formsIn(refused.source).dispatch.task]).toEqual([422, "Typed with care"]);
    await lead.act(issue, "dispatch", { agent: "spare", outputs: "`a.md`\r\n\r\nnotes/、b.md" });
    const dispatch = { owner: "spare", signer: "checker-1", task: "第一章", outputs: ["a.md", "notes/", "b.md"] };
    expect((await team.task(issue)).stages["A-draft"].dispatch).toMatchObject(dispatch);
    await lead.act(issue, "cancel");
    expect([(await team.task(issue)).phase, await offered(lead, issue)]).toEqual(["cancelled", []]);
  });

  test("a plan is tried without effect, started once, and its stale work is read and accepted", async () => {
    const { team, plan, issue, write, merges } = await harbour("en", { engine, required: false });
    const [lead, writer] = [await personOf(team), await personOf(team, "writer")];
    const { check } = await lead.forms("/plans");
    expect(Object.keys(await writer.forms("/plans"))).toEqual(["sign-out"]);
    const asWriter = { ...(await writer.forms(""))["sign-out"], act: "start", text: plan };
    expect((await writer.send("/plans", asWriter)).status).toBe(422);
    const { start } = formsIn((await lead.send("/plans", { ...check, text: plan.replaceAll("\n", "\r\n") })).source);
    expect(team.hub.issues).toEqual([]);
    for (const _ of ["tap", "tap again"])
      expect((await lead.send("/plans", start)).location).toMatch(/\/plan\?title=Harbour$/);
    expect(team.hub.issues).toHaveLength(3);

    await lead.act(issue(1), "dispatch");
    expect(await team.task(issue(1))).toMatchObject({
      attempts: 0,
      stages: { "A-draft": { dispatch: { after: [1] } } },
    });
    await write(0);
    expect(await lead.text("/plan?title=harbour")).toMatch(
      /0 of 3 tasks merged\. What holds it up #1 Outline To sign .* 2 tasks wait for it\./,
    );
    await lead.act(issue(0), "sign");
    await merges();
    expect(await lead.text("/plans")).toContain("Harbour 1 of 3 tasks finished");
    expect(await lead.text("/agents")).toMatch(/writer worker working on 1 \/ 1 1 queued/);
    expect(await lead.text("?show=queued")).toMatch(/Queued for writer/);
    const first = (await team.task(issue(1))).attempts > 0 ? 1 : 2;
    await write(first);
    await lead.act(issue(first), "sign");
    await merges();
    await team.lead.push(team.hub, "main", { "outline.md": "# Notes\n\nThe boat drifted back empty at noon.\n" });
    expect(await lead.text("/needs?kind=stale")).toMatch(
      /Stale .*These inputs changed after the task was given them: outline\.md/,
    );
    expect(await lead.source(`/tasks/${issue(first).number}`)).toContain("<del>dusk</del><ins>noon</ins>");
    await lead.act(issue(first), "accept");
    expect(await lead.text()).toContain("Nothing waits");
  });
});

test.each([
  ["commit", ({ team, branch }) => team.unheard(() => team.editor.push(team.hub, branch, { "a.md": "另一稿" }))],
  [
    "base",
    async ({ team, pull }) => {
      await team.lead.push(team.hub, "release", { "other.md": "x" });
      await team.unheard(() => team.writer.editPull(pull, { base: "release" }));
    },
  ],
  ["stage", ({ team, issue }) => team.lead.comment(issue, "/reject Not yet")],
  ["attempt", ({ team, issue }) => team.lead.comment(issue, "/reject to=D Let me look again")],
])("every act is refused, and what was typed is kept, once the %s has moved", async (_, move) => {
  const team = await startTeam();
  const work = await taskAt(team, "D-sign", "第一章", "a.md");
  const [lead, path] = [await personOf(team), `/tasks/${work.issue.number}`];
  const forms = await lead.forms(path);
  await move({ team, ...work });
  await team.pass(5000);
  const before = (await team.events()).length;
  for (const name of ["sign", "reject", "unlock", "cancel"]) {
    const { status, text } = await lead.send(path, { ...forms[name], reason: "My long reason" });
    expect([name, status, text]).toEqual([name, 409, expect.stringContaining("changed after you opened the page")]);
    if (name !== "sign") expect(text).toContain("My long reason");
  }
  const acts = (await team.events()).slice(before).filter(({ by, mark }) => (by ?? mark?.by)?.strength === "token");
  expect(acts).toEqual([]);
});

test("each agent is offered, and allowed, only what its role may do", async () => {
  const team = await startTeam();
  const { issue } = await taskAt(team, "A-draft", "第一章", "a.md");
  const pending = await team.lead.openIssue(team.hub, { title: "第二章", body: "", labels: ["task"] });
  const [lead, writer, checker] = [
    await personOf(team),
    await personOf(team, "writer"),
    await personOf(team, "checker-1"),
  ];
  await team.writer.comment(issue, "/sign");
  expect([await offered(writer, issue), await offered(checker, issue)]).toEqual([[], ["sign", "reject"]]);
  const { sign } = await checker.forms(`/tasks/${issue.number}`);
  expect((await checker.send(`/tasks/${issue.number}`, { ...sign, act: "cancel" })).status).toBe(422);
  await team.deputy.comment(issue, "/reject");
  expect(await lead.text("/needs")).toMatch(/To dispatch .* #3 第二章.*Objection .* #1 第一章/);
  await lead.act(issue, "withdraw");
  await checker.act(issue, "sign");
  await lead.act(pending, "dispatch", { agent: "spare", signer: "deputy", outputs: "b.md" });
  expect([(await team.task(issue)).current, (await team.task(pending)).phase]).toEqual(["B-refine", "open"]);
});

test("a refusal is in the reader's language, whatever the roster's, and names no command for a terminal", async () => {
  const team = await startTeam();
  const path = `/tasks/${(await openTask(team, "第一章", "a.md")).number}?lang=zh`;
  const lead = await personOf(team);
  for (const typed of [{ outputs: "" }, { outputs: "../甲" }, { task: " " }, { task: "字".repeat(10_001) }]) {
    const { source } = await lead.send(path, { ...(await lead.forms(path)).dispatch, ...typed });
    const alert = textOf(/<div class="alert".*?<\/div>/s.exec(source)[0]);
    expect(alert.replace(/A-draft|C-audit|docs\/a\.md/g, "")).toMatch(/^没有执行。[^a-z]{10,}$/i);
  }
});

test("a task that was to follow a cancelled one is dispatched again without it", async () => {
  const { team, plan, issue } = await harbour();
  const lead = await personOf(team);
  await lead.send("/plans", { ...(await lead.forms("/plans")).check, act: "start", text: plan });
  await lead.act(issue(0), "cancel");
  expect(await lead.text(`/tasks/${issue(1).number}`)).toMatch(/was cancelled: #1\.[^#]*Verdicts/);
  expect((await lead.act(issue(1), "dispatch", { inputs: "" })).text).toBe("");
  expect(await team.task(issue(1))).toMatchObject({ stalls: [], attempts: 1 });
});

test("a lock conflict waits for the controller, who releases the path from the board", async () => {
  const team = await startTeam();
  await openTask(team, "Holder", "held.md");
  const { issue, pull, branch } = await taskAt(team, "A-draft", "Trespasser", "a.md");
  await team.writer.push(team.hub, branch, { "held.md": "x" });
  await team.stranger.push(team.hub, "outside", { "held.md": "y" });
  await team.stranger.openPull(team.hub, { head: "outside", title: "Fix", body: "" });
  const lead = await personOf(team);
  expect(await lead.text("/needs")).toMatch(
    /Lock conflict .* #2 Trespasser held\.md .*Lock conflict .* acme\/collab#4/,
  );
  await lead.act(issue, "unlock");
  expect(team.reasons(pull)).not.toContain("held-by-task");
});

describe("an act is refused when it would do more than the page showed", () => {
  async function expectRefused(team, issue, name, move, typed = {}) {
    const [lead, path] = [await personOf(team), `/tasks/${issue.number}`];
    const form = (await lead.forms(path))[name];
    await team.pass(2000);
    await move();
    await team.pass(2000);
    const before = await team.task(issue);
    expect((await lead.send(path, { ...form, ...typed })).status).toBe(409);
    expect(await team.task(issue)).toEqual(before);
    return lead;
  }

  test("releasing a path that is free by now does not unlock the task's own stage", async () => {
    const team = await startTeam();
    const holder = await openTask(team, "Holder", "held.md");
    const { issue, branch } = await taskAt(team, "B-refine", "Trespasser", "a.md");
    await team.editor.push(team.hub, branch, { "held.md": "x" });
    await expectRefused(team, issue, "unlock", () => team.lead.comment(holder, "/cancel"));
  });

  test("withdrawing one objection does not end another that came later", async () => {
    const team = await startTeam();
    const { issue } = await taskAt(team, "A-draft", "第一章", "a.md");
    await team.deputy.comment(issue, "/reject");
    const lead = await expectRefused(team, issue, "withdraw", async () => {
      await team.deputy.comment(issue, "/withdraw");
      await team.checker.comment(issue, "/reject");
    });
    expect((await lead.act(issue, "withdraw")).status).toBe(303);
  });

  test("a signature does not cover what a rewound base has added to the change", async () => {
    const team = await startTeam({ required: false });
    const start = team.hub.resolve("main").sha;
    await team.lead.push(team.hub, "main", { "book/unseen.md": "没人看过" });
    const issue = await openTask(team, "第一章", "book/");
    await team.writer.comment(issue, "/ack");
    await team.writer.push(team.hub, "work", { "book/a.md": "初稿" });
    await team.writer.openPull(team.hub, { head: "work", title: "第一章", body: `任务: #${issue.number}` });
    await team.writer.comment(issue, "/sign");
    const lead = await expectRefused(team, issue, "sign", () => team.lead.forcePush(team.hub, "main", start));
    expect(await lead.text(`/tasks/${issue.number}`)).toContain("没人看过");
  });
});
