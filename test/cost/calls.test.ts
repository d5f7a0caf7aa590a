import { expect, test } from "vitest";
import { isCheckWrite } from "../../bench/support/task.mjs";
import { pacedTask, tally } from "./paced.ts";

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

test("a push takes 4 calls to its verdict, and the final @lock 12, none of them twice", async () => {
  const { team, task, playTo } = await pacedTask();
  const untilCheck = (calls) => calls.slice(0, calls.findIndex(isCheckWrite) + 1);
  for (const push of ["push A", "push B"]) {
    expect(tally(untilCheck(await playTo(push)))).toEqual({
      "git/get-ref": 1,
      "git/get-tree": 1,
      "repos/compare-commits-with-basehead": 1,
      "checks/create": 1,
    });
  }
  const paths = untilCheck(await playTo("lock D")).map(({ path }) => path);
  expect(team.gate(task.pull)).toBe("success");
  expect([paths.length, new Set(paths).size]).toEqual([12, 12]);
});

test("an approval that changes the check reaches it in one call", async () => {
  const { team, playTo } = await pacedTask({ env: { PAIDAN_PACING: "off" }, troubled: true });
  await playTo("hand-in A");
  // The records are committed at the same time, and the check must not wait for them.
  team.sandbox.intercept((call) => (isCheckWrite(call) ? undefined : { status: 502 }));
  const answered = (await playTo("approve A")).filter(({ status }) => status !== 502);
  expect(tally(answered)).toEqual({ "checks/update": 1 });
});
