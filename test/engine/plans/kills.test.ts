import { expect, onTestFinished, test } from "vitest";
import { createToken } from "../../../src/cli/tokens.ts";
import { PaidanClient } from "../../../src/index.ts";
import { startSandbox } from "../../../src/sandbox/index.ts";
import { Bot } from "../../simulation/bot.ts";
import { testDatabase } from "../../support/database.ts";
import { fixture, section } from "./support.ts";

test("the server is killed on each side of every step of opening, and each task still gets one issue and one dispatch", async () => {
  const clock = { time: Math.floor(Date.now() / 1000) * 1000 };
  const [sandbox, database] = [await startSandbox({ now: () => clock.time }), await testDatabase()];
  const hub = sandbox.createRepo("acme/collab", { files: { ".github/paidan.yml": fixture("code-job.yml") } });
  const env = { ...sandbox.env, PORT: "0", ...database.env, PAIDAN_PACING: "off" };
  const bot = new Bot({ sandbox, env, clock, kills: [] });
  onTestFinished(async () => {
    await bot.stop();
    await sandbox.close();
    await database.drop();
  });
  await bot.start();
  await bot.settle();
  const client = new PaidanClient({
    url: bot.service.url,
    token: await createToken(bot.store, "lead", "acme/collab"),
    retries: 0,
  });
  const points = [
    "after a decision's commit",
    "before an issue's opening",
    "after an issue's opening",
    "before a decision's commit",
    "after a decision's commit",
    "after an issue's opening",
  ];
  bot.kills.push(...points.map((point) => ({ point, skip: 0 })));
  const titles = ["One", "Two", "Three", "Four"];
  const plan = titles.map((title, n) => section(title, `${n}.js`, n > 0 ? `input: ${n - 1}.js` : "")).join("");
  const answer = client.plan(plan).catch(() => {});
  await expect.poll(() => bot.dead, { timeout: 9000 }).toBe(true);
  for (let round = 0; round < 30; round++) {
    await bot.settle();
    clock.time += 5000;
    if (bot.dead) await bot.start();
  }
  await answer;
  expect([bot.killedAt, hub.issues.map(({ title }) => title)]).toEqual([points, titles]);
  const events = (await bot.store.ledger.after(hub.id, 0)).map(({ event }) => event);
  const dispatched = events
    .filter(({ type }) => type === "Dispatched")
    .map(({ task, dispatch }) => [task, dispatch.after]);
  expect(dispatched).toEqual([
    [1, []],
    [2, [1]],
    [3, [2]],
    [4, [3]],
  ]);
}, 60_000);
