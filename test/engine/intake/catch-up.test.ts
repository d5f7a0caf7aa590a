import { expect, test } from "vitest";
import { fullPlan, startTeam } from "../../support/team.ts";

const whole = (calls) => calls.filter(({ method, status }) => method === "GET" && status !== 304);
const operations = (calls) => calls.map(({ operation }) => operation);
// Both lists carry whole issues.
const unmoved = { "issues/list-for-repo": { status: 304 }, "issues/list-events-for-repo": { status: 304 } };

test("a sweep that finds nothing changed stores nothing, and the place of a process that is gone is dropped", async () => {
  const team = await startTeam({ env: { PAIDAN_SWEEP: "2h" } });
  await team.begin();
  await team.sweep();
  const readers = async () => (await team.store.notes.get(0, `swept:${team.hub.id}`)).readers;
  const before = await readers();
  await team.pass(1000);
  await team.sweep();
  expect(await readers()).toEqual(before);
  const counts = [];
  for (const downMs of [1000, 3601_000]) {
    await team.stop();
    await team.pass(downMs);
    await team.start();
    counts.push((await readers()).length);
  }
  expect(counts).toEqual([2, 1]);
});

test("what a sweep read before it failed is read again by the next", async () => {
  const team = await startTeam({ troubled: true });
  const { issue, pull } = await team.begin();
  await team.sweep();
  await team.unheard(() => team.writer.comment(issue, "/sign"));
  const mend = team.sandbox.intercept(({ operation }) =>
    operation === "pulls/list-reviews" ? { status: 502 } : undefined,
  );
  const failed = await team.callsFor(() => team.sweep());
  expect(operations(whole(failed))).toContain("issues/list-comments-for-repo");
  expect(team.verdict(pull).next.action).toBe("work");
  mend();
  await team.sweep();
  expect(team.verdict(pull).next.action).toBe("sign");
});

test("a comment is found although the list of issues has not moved, as soon as its issue can be read", async () => {
  const team = await startTeam();
  const { issue, pull } = await team.begin();
  await team.sweep();
  await team.unheard(() => team.writer.comment(issue, "/sign"));
  team.sandbox.intercept(({ operation }) => unmoved[operation]);
  const mend = team.sandbox.intercept(({ operation }) => (operation === "issues/get" ? { status: 404 } : undefined));
  await team.sweep();
  expect(team.verdict(pull).next.action).toBe("work");
  mend();
  await team.sweep();
  expect(team.verdict(pull).next.action).toBe("sign");
});

test("an issue that is listed later than its comment is not taken for an edited one", async () => {
  const team = await startTeam();
  await team.sweep();
  const issue = await team.unheard(() => team.lead.openIssue(team.hub, { title: "第一章", body: fullPlan() }));
  await team.pass(10_000);
  await team.stranger.comment(issue, "期待");
  const mend = team.sandbox.intercept(({ operation }) => unmoved[operation]);
  await team.sweep();
  expect(await team.task(issue)).toBeUndefined();
  mend();
  await team.sweep();
  expect(await team.task(issue)).toMatchObject({ phase: "open" });
});

test("a listed issue is not given up because its history fails for a moment", async () => {
  const team = await startTeam();
  const issue = await team.unheard(async () => {
    const made = await team.lead.openIssue(team.hub, { title: "第一章", body: "稍后派单" });
    await team.pass(10_000);
    await team.lead.editIssue(made, { body: fullPlan() });
    return made;
  });
  const mend = team.sandbox.intercept(({ path }) => (path === "/graphql" ? { status: 502 } : undefined));
  await team.sweep();
  expect(team.replies(issue)).toEqual([]);
  mend();
  await team.sweep();
  expect(team.lastReply(issue)).toContain("edited-comment");
});

test("a page of reviews is read again if the page after it was missing", async () => {
  const team = await startTeam();
  const { pull } = await team.begin();
  await team.sweep();
  await team.unheard(async () => {
    await team.checker.approve(pull);
    for (let count = 0; count < 99; count++) team.sandbox.user("stranger-account").review(pull, { body: "好" });
  });
  const mend = team.sandbox.intercept(({ operation, query }) =>
    operation === "pulls/list-reviews" && query.page === "2" ? { status: 404 } : undefined,
  );
  await team.sweep();
  expect(team.verdict(pull).signatures).toHaveLength(0);
  mend();
  await team.sweep();
  expect(team.verdict(pull).signatures).toHaveLength(1);
});

test("catch-up's place holds no prose and no secret, and one of another version is dropped", async () => {
  const team = await startTeam();
  const { issue, pull } = await team.begin();
  const secret = `ghp_${"a1B2c3".repeat(6)}`;
  await team.writer.comment(issue, "第二节还在改");
  await team.writer.editPull(pull, { body: `任务: #${issue.number}\nFixes ${secret}/notes#1` });
  await team.sweep();
  expect(await team.database.contents()).not.toContain(secret);
  const note = `swept:${team.hub.id}`;
  const etags = await team.store.notes.get(0, note);
  expect(Object.keys(etags.readers[0].byName)).toHaveLength(8);
  expect(JSON.stringify(etags)).not.toMatch(/\p{sc=Han}|task-\d/u);
  await team.store.notes.set(0, note, { ...etags, version: 0 });
  expect(whole(await team.callsFor(() => team.sweep()))).toHaveLength(8);
  expect((await team.store.notes.get(0, note)).readers).toMatchObject([{ byName: etags.readers[0].byName }]);
});
