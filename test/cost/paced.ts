import { isForRecords, paces, rosterOf, taskIn } from "../../bench/support/task.mjs";
import { startTeam } from "../support/team.ts";

/** A team with pacing on, whose `wait` stops the clock whenever something is due. */
export async function pacedTeam({ env = {}, ...options } = {}) {
  const team = await startTeam({
    config: rosterOf(1, "language: en\n"),
    env: { PAIDAN_PACING: "on", PAIDAN_SWEEP: "1h", ...env },
    ...options,
  });
  const wait = async (seconds) => {
    const end = team.clock.time + seconds * 1000;
    while (team.clock.time < end) {
      await team.pass(Math.min((await team.store.backlog.nextAt()) ?? end, end) - team.clock.time);
    }
  };
  return { team, wait };
}

/** The benchmark's task, at the usual pace. */
export async function pacedTask(options = {}) {
  const { team, wait } = await pacedTeam(options);
  const task = taskIn(team.sandbox, team.hub, "01");
  /** Plays up to and including the named step, and gives that step's own calls, the records' aside. */
  const playTo = async (last) => {
    for (;;) {
      const { name, pause, act } = task.steps.shift();
      await wait(paces.usual[pause]);
      const from = team.sandbox.calls.length;
      act();
      await team.settle();
      if (name === last) return team.sandbox.calls.slice(from).filter((call) => !(call.writes && isForRecords(call)));
    }
  };
  return { team, task, wait, playTo };
}

/** How many calls there were of each operation. */
export function tally(calls) {
  const counts = {};
  for (const { operation } of calls) counts[operation] = (counts[operation] ?? 0) + 1;
  return counts;
}
