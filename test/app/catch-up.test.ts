import { expect, test } from "vitest";
import { fullPlan, startTeam } from "../support/team.ts";

const whole = (calls) => calls.filter(({ method, status }) => method === "GET" && status !== 304);
const operations = (calls) => calls.map(({ operation }) => operation);
// Both lists carry whole issues.
const unmoved = { "issues/list-for-repo": { status: 304 }, "issues/list-events-for-repo": { status: 304 } };

test("a restart keeps catch-up's place, so that it reads no list whole again", async () => {
  const team = await startTeam();
  await team.begin();
  await team.pass(60_000);
  await team.stop();
  const calls = await team.callsFor(() => team.start());
  expect(operations(calls)).toEqual(expect.arrayContaining(["issues/list-for-repo", "pulls/list-reviews"]));
  expect(operations(whole(calls))).toEqual(["apps/get-authenticated"]);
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

test("a comment is found although the list of issues has not moved", async () => {
  const team = await startTeam();
  const { issue, pull } = await team.begin();
  await team.sweep();
  await team.unheard(() => team.writer.comment(issue, "/sign"));
  team.sandbox.intercept(({ operation }) => unmoved[operation]);
  await team.sweep();
  expect(team.verdict(pull).next.action).toBe("sign");
});

test("a comment is not passed over for good while its issue can't be read", async () => {
  const team = await startTeam();
  const { issue, pull } = await team.begin();
  await team.sweep();
  await team.unheard(() => team.writer.comment(issue, "/sign"));
  const lagging = { ...unmoved, "issues/get": { status: 404 } };
  const mend = team.sandbox.intercept(({ operation }) => lagging[operation]);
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

test("catch-up's place holds nothing that anybody wrote, and one of another version is dropped", async () => {
  const team = await startTeam();
  const { issue } = await team.begin();
  await team.writer.comment(issue, "第二节还在改");
  await team.sweep();
  const note = `swept:${team.hub.id}`;
  const marks = await team.store.notes.get(0, note);
  expect(Object.keys(marks.byName)).toHaveLength(6);
  expect(JSON.stringify(marks)).not.toMatch(/\p{sc=Han}|task-\d/u);
  await team.store.notes.set(0, note, { ...marks, version: 0 });
  expect(whole(await team.callsFor(() => team.sweep()))).toHaveLength(6);
  expect(await team.store.notes.get(0, note)).toEqual(marks);
});
