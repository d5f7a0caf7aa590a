import { expect, test } from "vitest";
import { taskIn } from "../../bench/support/task.mjs";
import { pacedTeam } from "./paced.ts";

async function secondBySecond(team, seconds) {
  for (let second = 0; second < seconds; second++) await team.pass(1000);
}

test("with --poll, a comment is answered within 5 seconds, and an idle hub is looked at four times a minute", async () => {
  const { team } = await pacedTeam({ poll: true, env: { PAIDAN_SWEEP: undefined } });
  const idle = await team.callsFor(() => secondBySecond(team, 60));
  expect(idle.filter(({ operation }) => operation === "pulls/list")).toHaveLength(4);
  const task = taskIn(team.sandbox, team.hub, "01");
  const play = (seconds) => {
    task.steps.shift().act();
    return secondBySecond(team, seconds);
  };
  await play(20);
  await play(2);
  expect(team.card(task.issue)).toContain("working");
  await play(9);
  await play(4);
  expect(team.lastReply(task.issue)).toContain("@checker0-account");
  await secondBySecond(team, 35);
  await play(2);
  expect((await team.task(task.issue)).stages["A-draft"].attempt.signature).toBeDefined();
});

test("PAIDAN_SWEEP fixes the interval", async () => {
  const { team } = await pacedTeam({ poll: true, env: { PAIDAN_SWEEP: "30s" } });
  taskIn(team.sandbox, team.hub, "01").steps[0].act();
  await team.sweep();
  expect(await team.callsFor(() => secondBySecond(team, 20)).then((calls) => calls.length)).toBe(0);
});

test("an idle sweep costs the same with several tasks as with one, and still finds all that happens to each", async () => {
  const { team } = await pacedTeam({ env: { PAIDAN_PACING: "off" } });
  const tasks = [];
  const idleCallsWith = async (count) => {
    while (tasks.length < count) {
      tasks.push(taskIn(team.sandbox, team.hub, `${tasks.length}`));
      for (const { act } of tasks.at(-1).steps.slice(0, 4)) {
        act();
        await team.pass(1000);
      }
    }
    for (const ms of [0, 400_000, 60_000]) await team.pass(ms).then(team.sweep);
    return (await team.callsFor(team.sweep)).map(({ status }) => status);
  };
  const alone = await idleCallsWith(1);
  expect(alone).toEqual(Array(10).fill(304));
  expect(await idleCallsWith(4)).toEqual(alone);

  const checker = team.sandbox.user("checker0-account");
  const signature = async ({ issue }) => (await team.task(issue)).stages["A-draft"].attempt.signature;
  const reviews = await team.unheard(() => tasks.map(({ pull }) => checker.approve(pull)));
  await team.sweep();
  for (const task of tasks) expect(await signature(task)).toBeDefined();

  for (const ms of [60_000, 60_000]) await team.pass(ms).then(team.sweep);
  await team.unheard(() => reviews.map((review) => checker.editReview(review, "/reject 再想想")));
  for (const _ of tasks) await team.sweep();
  for (const task of tasks) expect(await signature(task)).toBeUndefined();
});
