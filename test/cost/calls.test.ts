import { expect, test } from "vitest";
import { startTeam } from "../support/team.ts";
import { pacedTask } from "./paced.ts";

test("prose costs no call, and an idle catch-up only 304s, none of them for a finished task", async () => {
  const { team, task, wait, playTo } = await pacedTask();
  await playTo("hand-in A");
  await wait(300);
  expect(await team.callsFor(() => team.as("writer0-account").comment(task.issue, "还在改，稍后再说。"))).toEqual([]);
  await playTo("merge");
  await wait(300);
  await team.sweep();
  const idle = await team.callsFor(() => team.sweep());
  expect(idle.map(({ status }) => status)).toEqual([304, 304, 304, 304, 304]);
  expect(idle.filter(({ path }) => /\/(issues|pulls)\/\d/.test(path))).toEqual([]);
});

test("the final @lock is one round of reads, then the check's write", async () => {
  const team = await startTeam();
  const work = await team.begin();
  await team.reach(work, "D-sign");
  await team.lead.approve(work.pull);
  const calls = await team.callsFor(() => team.lead.label(work.pull, "@lock"));
  expect(team.gate(work.pull)).toBe("success");
  const lists = calls.filter(({ method, path }) => method === "GET" && /\/(issues|pulls)/.test(path));
  expect(lists.map(({ path }) => path)).toEqual([...new Set(lists.map(({ path }) => path))]);
});
