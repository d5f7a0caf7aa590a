import { availableParallelism, cpus } from "node:os";
import { Argument, InvalidArgumentError, program } from "commander";
import { board } from "./measures/board.mjs";
import { calls } from "./measures/calls.mjs";
import { day } from "./measures/day.mjs";
import { footprint } from "./measures/footprint.mjs";
import { history } from "./measures/history.mjs";
import { latency } from "./measures/latency.mjs";
import { memory } from "./measures/memory.mjs";
import { plan } from "./measures/plan.mjs";
import { queue } from "./measures/queue.mjs";
import { runner } from "./measures/runner.mjs";
import { rush } from "./measures/rush.mjs";
import { throughput } from "./measures/throughput.mjs";
import { webhooks } from "./measures/webhooks.mjs";
import { tableOf } from "./support/figures.mjs";

const measures = {
  latency,
  calls,
  throughput,
  rush,
  runner,
  footprint,
  webhooks,
  history,
  board,
  queue,
  plan,
  memory,
  day,
};

const between = (least, most) => (text) => {
  if (/^\d+$/.test(text) && text >= least && text <= most) return Number(text);
  throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
};

program
  .name("npm run bench --")
  .description("Measures paidan against a simulated GitHub on loopback.")
  .addArgument(new Argument("[measure...]", "what to measure (default: all)").choices(Object.keys(measures)))
  .option("--finished <count>", "history and board: finished tasks", between(10, 50_000), 10_000)
  .option("--workspaces <count>", "memory: workspaces, of five open tasks each", between(100, 5000), 1000)
  .option("--warm-up <count>", "memory: minutes of the same load before the soak", between(1, 60), 10)
  .option("--minutes <count>", "memory: length of the soak", between(1, 60), 10)
  .option("--hours <count>", "day: simulated hours", between(1, 72), 24)
  .option("--baseline <folder>", "footprint: another version, built, to measure in the same run")
  .option("--profile <folder>", "write each server's CPU profile there")
  .parse();

const rows = [];
for (const name of program.args.length > 0 ? program.args : Object.keys(measures)) {
  console.error(`Measuring ${name}…`);
  rows.push(...(await measures[name](program.opts())));
}
console.log(
  `Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}, SQLite, GitHub simulated\n`,
);
console.log(tableOf(rows));
