import { expect, test } from "vitest";
import { dispatchText, roster, startTeam } from "../../support/team.ts";

test.for([{ poll: false }, { poll: true }])(
  "a task goes from a dispatch to a merge (poll: $poll)",
  async ({ poll }) => {
    const team = await startTeam({ poll });
    const { lead, writer, editor, checker, deputy, hub } = team;
    const issue = await lead.openIssue(hub, { title: "第一章", labels: ["task"] });
    expect(hub.read("OVERVIEW.md")).toContain("pending");

    await lead.comment(issue, dispatchText({ expect: "4-20 字" }));
    expect(team.lastReply(issue)).toContain("@writer-account");
    expect(issue.labels).toEqual(["task", "stage:A-draft"]);
    await writer.comment(issue, "/ack\r\nstarting now");
    await writer.push(hub, "one", { "chapters/01.md": "夜里下起了雨" });
    const pull = await writer.openPull(hub, { head: "one", body: `任务: #${issue.number}` });
    expect(team.gate(pull)).toBe("in_progress");
    await writer.comment(pull, "/sign");
    expect(team.lastReply(issue)).toContain("checker-1");
    await checker.approve(pull);
    await checker.label(pull, "@lock");
    expect(pull.labels).toEqual([]);
    expect(issue.labels).toEqual(["task", "stage:B-refine"]);
    expect(team.lastReply(issue)).toMatch(/@lead-account.*dispatch: <agent>\nstage: B-refine/s);

    await lead.comment(issue, dispatchText({ agent: "editor" }));
    await editor.comment(issue, "/ack");
    await editor.push(hub, "one", { "chapters/01.md": "入夜，雨落了下来" });
    await checker.comment(pull, "/sign\n/lock");
    await lead.comment(issue, dispatchText({ agent: "checker-1", output: "无", signer: "deputy" }));
    await checker.comment(issue, "/ack");
    await checker.comment(issue, "/sign\n读过了，没有问题。");
    await deputy.label(issue, "@lock");
    await deputy.approve(pull);
    expect((await lead.merge(pull)).merged).toBe(false);

    await lead.approve(pull);
    expect(team.gate(pull)).toBe("in_progress");
    await lead.label(pull, "@lock");
    expect(team.gate(pull)).toBe("success");
    expect(team.verdict(pull).signatures.map(({ agent }) => agent)).toEqual([
      "checker-1",
      "checker-1",
      "deputy",
      "lead",
    ]);
    expect((await lead.merge(pull)).merged).toBe(true);

    expect((await team.task(issue)).phase).toBe("merged");
    expect(team.cards(issue)).toHaveLength(1);
    expect(team.failures()).toEqual([]);
    expect(hub.read("README.md")).toMatch(/^# Collab\n.*第一章.*7/s);
    expect(hub.read("COORDINATION.md")).toContain("@stage=D-sign");
  },
);

test("a task lives on a pull request, takes any path, and moves to its new owner's pull request", async () => {
  const team = await startTeam({ config: `lock: { onSign: true }\n${roster}` });
  const { lead, writer, spare, checker, hub } = team;
  await writer.push(hub, "one", { "anywhere.md": "初稿" });
  const first = await writer.openPull(hub, { head: "one" });
  expect(team.reasons(first)).toEqual(["no-task"]);
  await lead.comment(first, dispatchText({ output: "commit" }).replace("签字人: checker-1\n", ""));
  expect(team.lastReply(first)).toMatch(/missing.*signer/s);
  await lead.comment(first, dispatchText({ output: "commit" }));
  expect(team.verdict(first)).toMatchObject({ conclusion: "in_progress", task: first.number });

  await lead.deleteComment(team.cards(first)[0]);
  await lead.comment(first, dispatchText({ agent: "spare", output: "commit", stage: "A" }));
  // A card this new may only seem to be missing, so GitHub is asked again first.
  for (const ms of [1000, 2000, 4000]) await team.pass(ms);
  expect(team.cards(first)).toHaveLength(1);
  await spare.comment(first, "/ack");
  await spare.push(hub, "two", { "elsewhere.md": "另起" });
  const second = await spare.openPull(hub, { head: "two", body: `任务：#${first.number}` });
  expect(team.reasons(first)).toEqual(["superseded"]);
  await spare.close(first);
  await checker.approve(second);
  expect(team.verdict(second)).toMatchObject({ stage: "B-refine", locks: [{ patterns: ["elsewhere.md"] }] });
});
