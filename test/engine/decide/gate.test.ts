import { expect, test } from "vitest";
import { dispatchText, roster, startTeam } from "../../support/team.ts";

const checkWrites = (calls) => calls.filter(({ method, path }) => method !== "GET" && path.includes("check-runs"));

test("a done task's pass is withdrawn by a twin, a changed file or another base", async () => {
  const team = await startTeam();
  const { lead, writer, editor, hub } = team;
  const task = await team.begin();
  const { pull, branch } = task;
  await team.reach(task, "done");

  await editor.forcePush(hub, "twin", branch);
  const twin = await editor.openPull(hub, { head: "twin" });
  expect(team.gate(pull)).toBe("failure");
  await editor.close(twin);
  expect(team.gate(pull)).toBe("success");

  await writer.push(hub, branch, { "chapters/01.md": "偷改" });
  expect(team.reasons(pull)).toEqual(["locked-file-changed"]);
  expect(team.lastReply(pull)).toContain("@lead-account");
  await writer.push(hub, branch, { "chapters/01.md": "初稿" });
  await writer.rebase(hub, branch);
  expect(team.gate(pull)).toBe("success");

  await lead.forcePush(hub, "release", "main");
  await writer.editPull(pull, { base: "release" });
  await writer.editPull(pull, { base: "main", body: "" });
  expect(team.gate(pull)).toBe("in_progress");
  expect(team.verdict(pull).signatures.map(({ stage }) => stage)).toEqual(["A-draft", "B-refine", "C-audit"]);
});

test("the last of 3,001 files is found locked, and a force-unlock frees it for that pull request alone", async () => {
  const team = await startTeam();
  const { lead, deputy, hub } = team;
  const task = await team.begin({ output: "zz.md" });
  await team.reach(task, "done");
  await lead.merge(task.pull, { method: "squash" });
  const many = Object.fromEntries(Array.from({ length: 3000 }, (_, index) => [`bulk/${index}.md`, "x"]));
  await deputy.push(hub, "bulk", { ...many, "zz.md": "changed" });
  const bulk = await deputy.openPull(hub, { head: "bulk" });
  expect(team.verdict(bulk).reasons).toMatchObject([{ code: "held-by-task", path: "zz.md", hold: "locked" }]);
  await deputy.push(hub, "move", { "zz.md": null, "moved.md": "初稿" });
  const move = await deputy.openPull(hub, { head: "move" });

  await lead.label(bulk, "force-unlock");
  expect([team.gate(bulk), team.gate(move)]).toEqual(["success", "failure"]);
  expect(bulk.labels).toEqual([]);
  expect((await lead.merge(bulk)).merged).toBe(true);
  expect((await team.task(task.issue)).stages["D-sign"].attempt.signature).toBeDefined();
  const failures = (await team.events()).flatMap(({ failure }) => failure?.kind ?? []);
  expect(failures).toEqual(["lock-conflict", "lock-conflict", "lock-conflict"]);
});

test("the same verdict reached 1,000 times is written once, and again only when somebody asks", async () => {
  const team = await startTeam();
  const { lead, hub, sandbox } = team;
  await lead.push(hub, "notes", { "notes.md": "x" });
  sandbox.webhooks.hold();
  const pull = await lead.openPull(hub, { head: "notes" });
  sandbox.webhooks.concurrency = 25;
  sandbox.webhooks.release((held) => Array(1000).fill(held[0]));
  await team.settle();
  expect(checkWrites(sandbox.calls)).toHaveLength(1);

  for (const suite of [false, true]) {
    const before = pull.check("paidan");
    expect(checkWrites(await team.callsFor(() => lead.rerun(before, { suite })))).toHaveLength(1);
    expect(team.gate(pull)).toBe("success");
  }
});

test("D waits for a draft and for the required checks", async () => {
  const team = await startTeam({ config: `requireChecks: [build]\n${roster}` });
  const { lead, writer, hub } = team;
  const task = await team.begin();
  const { pull, branch } = task;
  await team.reach(task, "D-sign");
  await writer.editPull(pull, { draft: true });
  await lead.comment(pull, "/sign");
  expect(team.lastReply(pull)).toContain("draft-pull-request");
  await writer.editPull(pull, { draft: false });
  await team.as("actions[bot]").reportCheck(hub, branch, "build", { conclusion: "skipped" });
  await lead.approve(pull);
  expect(team.lastReply(pull)).toMatch(/checks-not-green.*build/s);
  await team.as("actions[bot]").reportCheck(hub, branch, "build");
  await lead.comment(pull, "/sign\n/lock");
  expect(team.gate(pull)).toBe("success");
});

test("a merge group passes only while every pull request in it does", async () => {
  const team = await startTeam({ config: `records: { branch: records }\n${roster}` });
  const { lead, owner, hub } = team;
  const first = await team.begin();
  const second = await team.begin({ output: "chapters/02.md" });
  await team.reach(first, "done");
  const stateOf = ({ headSha }) => hub.check(headSha, "paidan")?.conclusion ?? hub.check(headSha, "paidan")?.status;
  const groups = await owner.enqueue([second.pull, first.pull], { bypass: true });
  expect(groups.map(stateOf)).toEqual(["in_progress", "in_progress"]);
  for (const group of groups.toReversed()) await owner.dequeue(group);

  const [alone] = await lead.enqueue(first.pull);
  expect(stateOf(alone)).toBe("success");
  await lead.comment(first.pull, "/reject to=D 再看看");
  expect(stateOf(alone)).toBe("in_progress");
  await team.reach(first, "done");
  expect((await lead.mergeGroup(alone)).merged).toBe(true);
  expect((await team.task(first.issue)).phase).toBe("merged");
  expect(team.failures("records")).toEqual([expect.stringContaining("再看看")]);
});

test.for([{ poll: false }, { poll: true }])(
  "going round the gate is recorded, and going through it is not (poll: $poll)",
  async ({ poll }) => {
    const team = await startTeam({ poll, required: false });
    const { lead, owner, hub } = team;
    const proper = await team.begin();
    const early = await team.begin({ output: "chapters/02.md" });
    await team.reach(proper, "done");
    await team.backwards(() => lead.merge(proper.pull, { method: "squash" }));
    await owner.push(hub, "main", { "notes.md": "nobody holds this" });
    expect(team.failures()).toEqual([]);

    await owner.push(hub, "main", { "chapters/01.md": "直接改" });
    expect(team.lastReply(proper.issue)).toMatch(/@lead-account.*chapters\/01\.md/s);
    await owner.merge(early.pull);
    expect(team.lastReply(early.issue)).toContain("@lead-account");
    expect(early.issue.labels).toContain("stalled");
    await team.sweep();
    const causes = (await team.events()).flatMap(({ failure }) => failure?.cause.code ?? []);
    expect(causes).toEqual(["direct-push", "unpassed-merge"]);
    expect(team.failures()).toHaveLength(2);
  },
);

test("a force push that drops a merged task is a bypass, and the records come back", async () => {
  const team = await startTeam({ required: false });
  const { lead, owner, hub } = team;
  const before = hub.head();
  const task = await team.begin();
  await team.reach(task, "done");
  await lead.merge(task.pull);
  await owner.forcePush(hub, "main", before);
  expect(team.failures()).toEqual([expect.stringMatching(/bypass.*chapters\/01\.md/)]);
  expect(hub.read("COORDINATION.md")).toContain("@stage=D-sign");
});

test("a stacked pull request can't undo a lock that merges under it", async () => {
  const team = await startTeam();
  const { lead, deputy, hub } = team;
  const task = await team.begin();
  await team.reach(task, "done");
  await deputy.push(hub, "stacked", { "chapters/01.md": null, "notes.md": "x" }, { from: task.branch });
  const stacked = await deputy.openPull(hub, { head: "stacked" });
  expect(team.gate(stacked)).toBe("success");
  await lead.merge(task.pull);
  expect(team.verdict(stacked).reasons).toMatchObject([{ code: "held-by-task", path: "chapters/01.md" }]);
});

test("of two dispatches at once for the same files, one wins and the other is told the holder", async () => {
  const team = await startTeam();
  const lead = team.sandbox.user("lead-account");
  team.sandbox.webhooks.concurrency = 2;
  const issues = ["docs/", "docs/a.md"].map((output) =>
    lead.openIssue(team.hub, { title: output, body: dispatchText({ output }) }),
  );
  await team.settle();
  const [winner, loser] = team.card(issues[0]) ? issues : issues.toReversed();
  expect(team.card(loser)).toBeUndefined();
  expect(team.replies(loser).join()).toMatch(new RegExp(`overlap.*#${winner.number}`, "s"));
  expect(team.failures()).toHaveLength(1);
});

test("a dispatch waits for its input, starts at the signed commit, and takes locked files over", async () => {
  const team = await startTeam();
  const { lead, editor, hub } = team;
  const source = await team.begin();
  const body = dispatchText({ agent: "editor", input: "chapters/01.md#L1-L2", output: "chapters/02.md" });
  const sequel = await lead.openIssue(hub, { title: "第二章", body });
  expect(team.card(sequel)).toMatch(new RegExp(`waiting for inputs.*#${source.issue.number}`, "s"));
  await editor.comment(sequel, "/ack");
  expect(team.lastReply(sequel)).toContain("not-started");
  await team.reach(source, "done");
  expect(team.lastReply(sequel)).toMatch(new RegExp(`@editor-account.*${source.pull.headSha.slice(0, 7)}`, "s"));

  await lead.merge(source.pull);
  const revision = await team.begin({ content: { "chapters/01.md": "修订" } });
  expect(team.gate(revision.pull)).toBe("in_progress");
  await team.reach(revision, "done");
  expect((await lead.merge(revision.pull)).merged).toBe(true);
  expect(team.failures()).toEqual([]);
});
