import { paces } from "./task.mjs";

/**
 * Plays a task by comments, knowing only what GitHub shows. It yields whenever it has to wait. `seen` gathers the waits
 * for calls and for verdicts, and the task is given the time at which it passed.
 */
export function* playAsShown({ sandbox, clock }, task, { pace = paces.usual, vary = () => 1, seen } = {}) {
  const waitFor = function* (isSo, waits) {
    const wait = { from: clock.time };
    waits?.push(wait);
    while (!isSo()) yield;
    wait.to = clock.time;
  };
  let read = 0;
  for (const { name, login, pause, called, act } of task.steps) {
    const isCall = ({ author, body }) =>
      author === sandbox.bot && body.includes(`@${login}`) && !body.includes(" card:");
    if (called) yield* waitFor(() => task.issue.comments.slice(read).some(isCall), seen?.calls);
    const due = clock.time + pace[pause] * vary() * 1000;
    yield* waitFor(() => clock.time >= due);
    if (name.startsWith("lock")) yield* waitFor(() => !task.pull.labels.includes("@lock"));
    read = task.issue?.comments.length ?? 0;
    act();
    if (name === "dispatch") task.openedAt = clock.time;
    // Only a measure of that wait looks for the check, which an agent has no need of.
    if (name.startsWith("push") && seen) yield* waitFor(() => task.pull.check("paidan"), seen.gates);
    if (name !== "lock D") continue;
    yield* waitFor(() => task.pull.check("paidan")?.conclusion === "success", seen?.gates);
    task.passedAt = clock.time;
  }
}

/** Seconds from the dispatch of all these tasks at once until the first has passed. `pass` moves the clock by seconds. */
export async function firstPass(rig, tasks, pace, stepSeconds) {
  const players = tasks.map((task) => playAsShown(rig, task, { pace }));
  const giveUpAt = rig.clock.time + 3 * 3600_000;
  for (;;) {
    for (const player of players) player.next();
    const first = tasks.find(({ passedAt }) => passedAt);
    if (first) return (first.passedAt - first.openedAt) / 1000;
    if (rig.clock.time > giveUpAt) throw new Error("No task has passed in three hours.");
    await rig.pass(0);
    await rig.pass(stepSeconds);
  }
}
