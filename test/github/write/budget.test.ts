import { expect, test } from "vitest";
import { startTeam } from "../../support/team.ts";

/** A paced team at stage A, and a way to count writes that others in its installation made a while ago. */
async function busyTeam() {
  const team = await startTeam({ env: { PAIDAN_PACING: "on" } });
  const task = await team.begin();
  await team.pass(60_000);
  await team.pass(100_000);
  const { installation } = await team.store.repos.get(team.hub.id);
  const spendUpTo = async (total, agoMs) => {
    const length = total - (await team.store.writes.count(installation, 0));
    const rows = Array.from({ length }, () => ({ installation, at: team.clock.time - agoMs }));
    await team.store.db.insertInto("writes").values(rows).execute();
  };
  return { team, spendUpTo, ...task };
}

test("the gates' reserve goes to a new verdict, never to new words on a check in progress", async () => {
  const { team, spendUpTo, pull, branch } = await busyTeam();
  await spendUpTo(420, 600_000);
  const { title } = pull.check("paidan");
  await team.checker.approve(pull);
  expect(pull.check("paidan").title).toBe(title);
  await team.writer.push(team.hub, branch, { "stray.md": "x" });
  expect(team.gate(pull)).toBe("failure");
});

test("past a burst, calls keep to an even pace, and wait minutes rather than the rest of the hour", async () => {
  const { team, spendUpTo, issue } = await busyTeam();
  await spendUpTo(270, 120_000);
  const replies = team.replies(issue).length;
  await team.writer.comment(issue, "/sign");
  expect(team.replies(issue)).toHaveLength(replies);
  await team.pass(180_000);
  expect(team.replies(issue)).toHaveLength(replies + 1);
});

test("records give way to other writes, but for less than ten minutes", async () => {
  const { team, spendUpTo, issue } = await busyTeam();
  await spendUpTo(350, 600_000);
  const tip = team.hub.head();
  await team.writer.comment(issue, "/fail other 没有头绪");
  await team.pass(300_000);
  expect(team.hub.head()).toBe(tip);
  await team.pass(180_000);
  expect(team.hub.head()).not.toBe(tip);
});

test("a client that was dropped to save memory needs no new token", async () => {
  const team = await startTeam();
  const { github } = team.service.runtime;
  const { installation } = await team.store.repos.get(team.hub.id);
  for (let other = 1; other <= 101; other++) await github.call(installation + other, async () => {});
  const calls = await team.callsFor(() => team.sweep());
  expect(calls.length).toBeGreaterThan(0);
  expect(calls.filter(({ method }) => method !== "GET")).toEqual([]);
});
