import { expect } from "vitest";
import { startSandbox } from "../../src/sandbox/index.ts";
import { Inbox } from "../../src/store/inbox.ts";
import { testDatabase } from "../support/database.ts";
import { roster } from "../support/team.ts";
import { auditEnd, auditNothingDoubled, auditTimeouts, auditViews } from "./audit.ts";
import { around, Bot, killPoints } from "./bot.ts";
import { Crew, twists } from "./crew.ts";
import { Dice } from "./dice.ts";
import { Oracle } from "./oracle.ts";
import { saveTranscript } from "./transcript.ts";
import { Weather } from "./weather.ts";

const sweepMs = 60_000;
const longestRunMs = 6 * 3600_000;
const mostCalls = 20_000;

function castCrews(world, seed) {
  const crews = [];
  const names = world.dice.chance("third task", 0.25) ? ["one", "two", "three"] : ["one", "two"];
  for (const [index, name] of names.entries()) {
    // The twists come in their order, so a task never waits on one that will be cancelled.
    const twist = twists[(seed + index) % twists.length];
    const source = twist === "waiting" ? crews.at(-1) : undefined;
    crews.push(new Crew({ ...world, name, twist, source, discusses: index === 0 }));
  }
  return crews;
}

/** The first kill goes round the points with the seed, so that any twenty seeds in a row reach them all. */
function planKills(dice) {
  const first = { point: killPoints[dice.seed % killPoints.length], skip: dice.below("kills", 3) };
  const others = [12, 24].map((most) => ({ point: dice.pick("kills", killPoints), skip: dice.below("kills", most) }));
  return [first, ...others].map((kill) => ({ ...kill, downMs: dice.pick("kills", [0, 1000, 20_000, 400_000]) }));
}

class Simulation {
  #backAt = 0;
  #hasCut = false;

  constructor(world) {
    Object.assign(this, world);
    // Agents also act in the middle of the bot's work, between one call to GitHub and the next.
    this.sandbox.intercept(() => {
      if (this.#hasCut && this.dice.chance("cut in", 0.25)) this.#stepCrews();
      if (this.sandbox.calls.length > mostCalls) this.bot.dead = true;
    });
  }

  get store() {
    return this.bot.store;
  }

  #stepCrews() {
    return this.crews.filter((crew) => crew.step()).length > 0;
  }

  /** Everything that happens at one instant. Returns when the bot next has work, other than sweeps and timers. */
  async #moment() {
    const { bot, clock, dice, oracle, crews, weather } = this;
    if (!bot.service && clock.time >= this.#backAt) await bot.start();
    weather.deliverDue();
    do this.#stepCrews();
    while (dice.chance("hurry", 0.5));
    if (!bot.service) return this.#backAt;
    this.#hasCut = true;
    await bot.settle();
    this.#hasCut = false;
    expect(this.sandbox.calls.length, "calls to GitHub").toBeLessThan(mostCalls);
    oracle.raise();
    auditNothingDoubled(this);
    expect(bot.errors, "errors in the log").toEqual([]);
    if (!bot.service) {
      this.#backAt = clock.time + bot.downMs;
      return this.#backAt;
    }
    auditTimeouts(this);
    await oracle.noteHeard(this.store);
    const dueAt = await this.store.backlog.nextAt();
    if (dueAt !== undefined) return dueAt;
    oracle.judgeStanding();
    oracle.raise();
    await auditViews({ hub: this.hub, crews, store: this.store });
    return Number.POSITIVE_INFINITY;
  }

  async #moveClock(to) {
    this.clock.time = to;
    // A running server beats all the while.
    if (this.bot.service) await this.store.notes.set(0, "heartbeat", to);
  }

  async play() {
    const { clock, crews, weather } = this;
    const deadline = clock.time + longestRunMs;
    for (;;) {
      const dueAt = await this.#moment();
      for (const crew of crews) crew.look();
      const next = Math.min(dueAt, weather.nextAt, ...crews.map((crew) => crew.nextAt));
      if (next === Number.POSITIVE_INFINITY && crews.every((crew) => crew.isOver)) return;
      expect(clock.time, "the time by which every task has ended").toBeLessThan(deadline);
      await this.#moveClock(Math.max(clock.time, Math.min(next, clock.time + sweepMs / 2)));
    }
  }

  /** The faults end. One more sweep finds what was lost; those after it must find nothing, and cost nothing. */
  async rest() {
    const { bot, clock, sandbox } = this;
    this.weather.calm = true;
    bot.kills = [];
    const sweep = async () => {
      await this.#moveClock(clock.time + 3 * sweepMs);
      await this.play();
    };
    await sweep();
    await sweep();
    const [from, decided] = [sandbox.calls.length, []];
    around(Inbox.prototype, "due", async (proceed) => {
      const items = await proceed();
      decided.push(...items);
      return items;
    });
    await sweep();
    expect(decided, "prompts queued by an idle sweep").toEqual([]);
    const paid = sandbox.calls.slice(from).filter(({ status, installation }) => installation && status !== 304);
    expect(
      paid.map(({ operation }) => operation),
      "calls that an idle sweep pays for",
    ).toEqual([]);
  }
}

/**
 * Plays one seed, and throws if a guarantee is broken. A test can play only one. The seed fixes the
 * script and the faults, but the sockets are real, so two runs of it may interleave differently.
 */
export async function simulate(seed, { engine = "sqlite", kills, transcript = true } = {}) {
  const dice = new Dice(seed);
  const clock = { time: Math.floor(Date.now() / 1000) * 1000 };
  const sandbox = await startSandbox({ now: () => clock.time });
  const files = { "README.md": "# Collab\n", ".github/paidan.yml": `timeouts: { ack: 90s }\n${roster}` };
  const hub = sandbox.createRepo("acme/collab", { files });
  hub.requireCheck("paidan");
  const pacing = dice.chance("pacing", 0.9) ? "on" : "off";
  const database = await testDatabase(engine);
  const env = { ...sandbox.env, ...database.env, PORT: "0", PAIDAN_PACING: pacing };
  const world = { sandbox, hub, clock, dice };
  const crews = castCrews(world, seed);
  const oracle = new Oracle({ ...world, crews });
  const bot = new Bot({ ...world, env, kills: kills ?? planKills(dice) });
  const weather = new Weather(world);
  const simulation = new Simulation({ ...world, crews, oracle, bot, weather });
  try {
    await simulation.play();
    await simulation.rest();
    await auditEnd({ ...world, crews, store: bot.store });
    expect(oracle.passes, "passes that were judged").toBeGreaterThan(0);
    return { killedAt: bot.killedAt, faults: Object.keys(weather.struck) };
  } catch (error) {
    if (transcript) error.message += `\nWhat happened is in ${saveTranscript({ ...world, crews, bot })}`;
    throw error;
  } finally {
    await bot.stop();
    await sandbox.close();
    await database.drop();
  }
}
