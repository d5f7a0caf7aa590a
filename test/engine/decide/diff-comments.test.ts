import { expect, test } from "vitest";
import { roster, startTeam } from "../../support/team.ts";

const rejections = async (team) => (await team.events()).filter(({ type }) => type === "Rejected");

test.each([false, true])("a rejection on a line of the diff counts once, polling: %s", async (poll) => {
  const team = await startTeam({ poll });
  const { pull } = await team.begin();
  await team.checker.commentOnDiff(pull, "/reject 这段不对");
  await team.sweep();
  expect(await rejections(team)).toMatchObject([{ reason: "这段不对" }]);
});

test("one whose webhook was lost is found before the pass", async () => {
  const team = await startTeam();
  const work = await team.begin();
  await team.reach(work, "D-sign");
  await team.lead.approve(work.pull);
  await team.unheard(() => team.deputy.commentOnDiff(work.pull, "/reject 这段不对"));
  await team.lead.label(work.pull, "@lock");
  expect(team.gate(work.pull)).not.toBe("success");
  expect(await rejections(team)).toHaveLength(1);
});

test.each([false, true])(
  "one that waited in a pending review counts from its submission, polling: %s",
  async (poll) => {
    const team = await startTeam({ poll });
    const work = await team.begin();
    const draftedAt = team.clock.time;
    await team.reach(work, "D-sign");
    team.sandbox.webhooks.hold();
    await team.pass(1000);
    const comment = team.sandbox.user("lead-account").commentOnDiff(work.pull, "/reject 这段不对");
    comment.createdAt = new Date(draftedAt).toISOString().replace(".000", "");
    for (const webhook of team.sandbox.webhooks.dropHeld()) {
      const payload = JSON.parse(webhook.body);
      if (payload.comment) payload.comment.created_at = comment.createdAt;
      if (!poll) team.sandbox.webhooks.redeliver({ ...webhook, body: JSON.stringify(payload) });
    }
    await (poll ? team.sweep() : team.settle());
    expect(await rejections(team)).toHaveLength(1);
  },
);

test("prose on the diff costs no call", async () => {
  const team = await startTeam();
  const { pull } = await team.begin();
  expect(await team.callsFor(() => team.checker.commentOnDiff(pull, "这句可以再短些"))).toEqual([]);
});

test("a GitHub that does not list them still lets a task finish", async () => {
  const team = await startTeam({ troubled: true });
  team.sandbox.intercept(({ operation }) => (operation === "pulls/list-review-comments" ? { status: 404 } : undefined));
  const work = await team.begin();
  await team.reach(work, "done");
  expect(team.gate(work.pull)).toBe("success");
});

test.each([false, true])(
  "news of a required check reaches the gate, and other news costs nothing, polling: %s",
  async (poll) => {
    const team = await startTeam({ poll, config: `requireChecks: [test]\n${roster}` });
    const ci = team.as("ci[bot]");
    const work = await team.begin();
    await ci.reportCheck(team.hub, work.branch, "test", { conclusion: "success" });
    await team.reach(work, "done");
    await team.pass(10_000);
    await team.sweep();
    await team.pass(10_000);
    expect(team.gate(work.pull)).toBe("success");
    const idle = await team.callsFor(() =>
      poll ? team.sweep() : ci.reportCheck(team.hub, work.branch, "lint", { conclusion: "failure" }),
    );
    expect(idle.filter(({ status }) => !poll || status !== 304)).toEqual([]);
    await ci.reportStatus(team.hub, work.branch, "test", "failure");
    expect(team.gate(work.pull)).not.toBe("success");
  },
);
