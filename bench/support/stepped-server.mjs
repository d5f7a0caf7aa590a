// The whole server, on a clock that moves only when the benchmark says so.
import { startService } from "../../dist/server/service.js";
import { readSettings } from "../../dist/server/settings.js";

let time = Number(process.argv[2]);
const poll = process.argv.includes("--poll");
const service = await startService(readSettings(process.env, { poll }), { now: () => time, ticking: false });

process.on("message", async ({ settleAt }) => {
  if (settleAt === undefined) return;
  time = settleAt;
  // It has been running all the while, so a long step is no outage.
  await service.runtime.store.notes.set(0, "heartbeat", time);
  await service.settle();
  process.send("settled");
});
process.on("SIGTERM", () => service.stop().then(() => process.exit()));
