import { expect, test } from "vitest";
import { dispatchText, fullPlan, roster, startTeam } from "../../support/team.ts";

const path = ".github/paidan.yml";
const pointer = { [path]: "hub: acme/collab\n" };
const listing = `repositories: [acme/novel]\n${roster}`;
const inNovel = { output: "acme/novel:01.md", content: { "01.md": "初稿" } };

test.for([{ poll: false }, { poll: true }])(
  "a content repository joins when both sides name each other, and holds no records (poll: $poll)",
  async ({ poll }) => {
    const team = await startTeam({ config: listing, poll });
    const { lead, owner, hub, sandbox } = team;
    const novel = sandbox.createRepo("acme/novel");
    const intruder = sandbox.createRepo("acme/intruder", { files: pointer });
    await team.pass(60_000);
    for (const output of ["acme/novel:01.md", "acme/intruder:01.md"]) {
      const issue = await lead.openIssue(hub, { title: "第一章", body: dispatchText({ output }) });
      expect(team.lastReply(issue)).toContain("unknown-repository");
    }
    await owner.push(novel, "main", pointer);
    const task = await team.begin({ ...inNovel, repo: novel });
    await lead.push(intruder, "x", { "01.md": "x" });
    const foreign = await lead.openPull(intruder, { head: "x", body: `任务: #${task.issue.number}` });
    await lead.comment(foreign, "/cancel");
    expect([team.gate(foreign), team.said(foreign)]).toEqual([undefined, []]);

    await team.reach(task, "done");
    expect(team.gate(task.pull)).toBe("success");
    await lead.merge(task.pull);
    expect((await team.task(task.issue)).phase).toBe("merged");
    expect(novel.paths().toSorted()).toEqual([path, "01.md", "README.md"]);
    expect(team.failures()).toEqual([]);
  },
);

test("a task goes on through renames, and an unlinked repository keeps no pass", async () => {
  const team = await startTeam({ config: listing });
  const { lead, writer, owner, hub, sandbox } = team;
  const novel = sandbox.createRepo("acme/novel", { files: pointer });
  const task = await team.begin({ ...inNovel, repo: novel });
  novel.rename("book");
  hub.rename("office");
  await team.settle();
  await team.reach(task, "done");
  expect(team.gate(task.pull)).toBe("success");

  await owner.push(hub, "main", { [path]: roster }, { bypass: true });
  expect(team.gate(task.pull)).toBe("failure");
  expect(task.pull.check("paidan").summary).toContain("no longer linked");
  await owner.push(hub, "main", { [path]: listing.replace("novel", "book") }, { bypass: true });
  expect(team.gate(task.pull)).toBe("success");
  await owner.push(novel, "main", { [path]: null });
  expect(team.gate(task.pull)).toBe("failure");
  await owner.push(novel, "main", { [path]: "hub: acme/office" });

  const issue = await lead.openIssue(hub, { title: "第二章", body: fullPlan("acme/book:02.md") });
  await writer.push(novel, "two", { "02.md": "初稿" });
  const pull = await writer.openPull(novel, { head: "two", body: `Task: acme/office#${issue.number}` });
  expect(team.verdict(pull).task).toBe(issue.number);

  const third = await lead.openIssue(hub, { title: "第三章", body: fullPlan("acme/book:03.md") });
  await writer.push(novel, "three", { "03.md": "初稿" });
  const byOldName = await writer.openPull(novel, { head: "three", body: `Task: Acme/Collab#${third.number}` });
  expect(team.verdict(byOldName).task).toBe(third.number);
  await writer.push(novel, "aside", { "aside.md": "无关" });
  await writer.openPull(novel, { head: "aside", body: `Closes acme/collab#${third.number}` });
  expect((await team.task(third)).pull).toBe(byOldName.number);
});

test.for(["archived", "removed from the App"])(
  "a content repository that is %s holds up no other work",
  async (how) => {
    const team = await startTeam({ config: listing, troubled: true });
    const { lead, owner, hub, sandbox } = team;
    const novel = sandbox.createRepo("acme/novel", { files: pointer });
    const away = await team.begin({ ...inNovel, repo: novel });
    await lead.push(novel, "rival", { "01.md": "另一稿" });
    const blocked = await lead.openPull(novel, { head: "rival" });
    if (how === "archived") novel.archive();
    else hub.installation.remove(novel);
    await team.settle();
    await team.stop();
    await team.start();
    expect(team.replies(away.issue).filter((reply) => /^@lead-account .*can't move/.test(reply))).toHaveLength(1);

    await owner.push(hub, "main", { [path]: listing.replace("checker[bot]", "auditor") }, { bypass: true });
    const { issue, pull } = await team.begin();
    await team.as("auditor").comment(pull, "/sign\n/lock");
    expect(issue.labels).toContain("stage:B-refine");
    await lead.comment(away.issue, "/cancel");
    expect(team.card(away.issue)).toContain("Cancelled");

    if (how === "archived") novel.unarchive();
    else hub.installation.add(novel);
    await team.settle();
    expect([team.reasons(away.pull), team.reasons(blocked)]).toEqual([["task-cancelled"], []]);
  },
);

// A write that was begun and refused is looked for twice before it is sent again.
const secondLookMs = 4000;

const outages = {
  suspended: { begin: (hub) => hub.installation.suspend(), end: (hub) => hub.installation.unsuspend() },
  uninstalled: { begin: (hub) => hub.installation.uninstall(), end: (hub, sandbox) => sandbox.install("acme", [hub]) },
  "not permitted": {
    begin: (hub) => Object.assign(hub.installation.permissions, { checks: "read", issues: "read" }),
    end: (hub) => Object.assign(hub.installation.permissions, { checks: "write", issues: "write" }),
  },
};

test.for(Object.keys(outages))("a hub where the App is %s holds up no other, and recovers", async (name) => {
  const team = await startTeam({ troubled: true });
  const { lead, writer, hub, sandbox } = team;
  const other = sandbox.createRepo("other/collab", { files: { [path]: roster } });
  const { issue, pull } = await team.begin();
  await team.backwards(async () => {
    await writer.comment(pull, "/sign");
    outages[name].begin(hub);
  });
  expect(team.card(await lead.openIssue(other, { title: "别处", body: dispatchText() }))).toContain("A-draft");
  await team.pass(60_000);

  outages[name].end(hub, sandbox);
  await team.settle();
  await team.pass(6 * 60_000);
  await team.pass(secondLookMs);
  expect(team.verdict(pull).next.action).toBe("sign");
  expect([issue, pull].flatMap(team.replies).filter((body) => body.includes("must review"))).toHaveLength(1);
  expect(team.cards(issue)).toHaveLength(1);
  expect(await team.store.backlog.parked()).toEqual([]);
  expect(team.failures()).toEqual([]);
});

test.for(["locked", "full"])("a %s thread holds up nothing else, and is told once it takes comments", async (state) => {
  const team = await startTeam({ troubled: true });
  const { lead, writer, hub } = team;
  const { issue, pull } = await team.begin();
  issue[state] = true;
  await writer.comment(pull, "/sign");
  expect(team.lastReply(pull)).toContain("checker-1");

  const shut = await lead.openIssue(hub, { title: "第二章" });
  await team.pass(1000);
  team.sandbox.user("lead-account").comment(shut, dispatchText({ output: "chapters/02.md" }));
  shut[state] = true;
  await team.settle();
  expect((await team.store.backlog.parked()).length).toBeGreaterThan(0);
  await team.checker.comment(pull, "/sign\n/lock");
  expect(team.verdict(pull).stage).toBe("B-refine");
  await team.editor.comment(pull, "/ack");
  await team.pass(6 * 60_000);
  expect(team.failures()).toEqual([]);

  shut[state] = false;
  await team.pass(15 * 60_000);
  await team.pass(secondLookMs);
  expect(team.replies(shut)).toEqual([expect.stringContaining("@writer-account")]);
  expect(team.cards(shut)).toHaveLength(1);
});
