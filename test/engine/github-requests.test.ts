import { expect, test } from "vitest";
import { isForRecords, paces, rosterOf, taskIn } from "../../bench/support/task.mjs";
import { startTeam } from "../support/team.ts";

/** The benchmark's task, with pacing on and the clock stopping whenever something is due. */
async function pacedTask() {
  const team = await startTeam({
    config: rosterOf(1, "language: en\n"),
    env: { PAIDAN_PACING: "on", PAIDAN_SWEEP: "1h" },
  });
  const task = taskIn(team.sandbox, team.hub, "01");
  const wait = async (seconds) => {
    const end = team.clock.time + seconds * 1000;
    while (team.clock.time < end) {
      await team.pass(Math.min((await team.store.backlog.nextAt()) ?? end, end) - team.clock.time);
    }
  };
  /** Plays up to and including the named step, and gives that step's own calls, the records' aside. */
  const playTo = async (last) => {
    for (;;) {
      const { name, pause, act } = task.steps.shift();
      await wait(paces.usual[pause]);
      const from = team.sandbox.calls.length;
      act();
      await team.settle();
      if (name !== last) continue;
      return team.sandbox.calls.slice(from).filter((call) => !isForRecords(call) || call.path.includes("/git/trees/"));
    }
  };
  return { team, task, wait, playTo };
}

const operations = (calls) => calls.map(({ operation }) => operation);

test("a whole task takes 40 writes, and an approval one call", async () => {
  const { team, task, wait, playTo } = await pacedTask();
  for (const stage of "ABCD") expect(operations(await playTo(`approve ${stage}`))).toEqual(["checks/update"]);
  await playTo("merge");
  await wait(300);
  expect(team.writes().filter((call) => !isForRecords(call))).toHaveLength(40);
  expect(team.card(task.issue)).toContain("Merged");
  expect(task.issue.labels).toEqual(["task", "stage:D-sign"]);
});

test("a card waits behind a call or the check for a bounded time, and never behind an /ack", async () => {
  const { team, task, wait, playTo } = await pacedTask();
  const card = () => team.card(task.issue);
  await playTo("hand-in A");
  expect(team.lastReply(task.issue)).toContain("@checker0-account");
  await wait(120);
  expect(card()).toContain("handed in");
  await playTo("approve A");
  expect(card()).not.toContain("▶ signed");
  await wait(15);
  expect(card()).toContain("▶ signed");
  await playTo("lock A");
  expect(card()).toContain("In progress at A-draft");
  await playTo("ack B");
  expect(card()).toMatch(/B-refine.*working/);
});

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
