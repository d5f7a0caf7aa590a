import { expect } from "vitest";
import { startSandbox } from "../../src/sandbox/index.ts";
import { Inbox } from "../../src/store/inbox.ts";
import { testDatabase } from "../support/database.ts";
import { Accounts } from "./accounts.ts";
import { AgentGroup, twists } from "./agents.ts";
import { AgentsApi } from "./api.ts";
import { auditEnd, auditNothingDoubled, auditTimeouts, auditViews } from "./audit.ts";
import { around, Bot, killPoints } from "./bot.ts";
import { Faults } from "./faults.ts";
import { Oracle } from "./oracle.ts";
import { Random } from "./random.ts";
import { saveTranscript } from "./transcript.ts";

const sweepMs = 60_000;
const longestRunMs = 6 * 3600_000;
const mostCalls = 20_000;

/** The twists come in their order, so a task never waits on one that will be cancelled. */
function planTasks(random) {
  const length = random.chance("third task", 0.25) ? 3 : 2;
  return Array.from({ length }, (_, index) => ({ twist: twists[(random.seed + index) % twists.length] }));
}

function makeGroups(world, tasks) {
  const groups = [];
  for (const [index, task] of tasks.entries()) {
    const source = task.twist === "waiting" ? groups.at(-1) : undefined;
    groups.push(
      new AgentGroup({ ...world, ...task, name: ["one", "two", "three"][index], source, discusses: index === 0 }),
    );
  }
  return groups;
}

/** The first kill goes round the points with the seed, so that any twenty seeds in a row reach them all. */
function planKills(random) {
  const first = { point: killPoints[random.seed % killPoints.length], skip: random.below("kills", 3) };
  const others = [12, 24].map((most) => ({
    point: random.pick("kills", killPoints),
    skip: random.below("kills", most),
  }));
  return [first, ...others].map((kill) => ({ ...kill, downMs: random.pick("kills", [0, 1000, 20_000, 400_000]) }));
}

class Simulation {
  #backAt = 0;
  #hasCut = false;

  constructor(world) {
    Object.assign(this, world);
    // Agents also act in the middle of the bot's work, between one call to GitHub and the next.
    this.sandbox.intercept(() => {
      if (this.#hasCut && this.random.chance("cut in", 0.25)) this.#stepCrews();
      if (this.sandbox.calls.length > mostCalls) this.bot.dead = true;
    });
  }

  get store() {
    return this.bot.store;
  }

  #stepCrews() {
    return this.groups.filter((group) => group.step()).length > 0;
  }

  /** Everything that happens at one instant. Returns when the bot next has work, other than sweeps and timers. */
  async #moment() {
    const { bot, clock, random, oracle, groups, faults, api } = this;
    if (!bot.service && clock.time >= this.#backAt) await bot.start();
    faults.deliverDue();
    do this.#stepCrews();
    while (random.chance("hurry", 0.5));
    if (!bot.service) return this.#backAt;
    this.#hasCut = true;
    await api.sendNew();
    await bot.settle();
    this.#hasCut = false;
    await api.askForOutcomes();
    if (bot.dead) await bot.stop();
    expect(this.sandbox.calls.length, "calls to GitHub").toBeLessThan(mostCalls);
    oracle.raise();
    auditNothingDoubled(this);
    expect(bot.unexpectedErrors, "errors in the log").toEqual([]);
    if (!bot.service) {
      this.#backAt = clock.time + bot.downMs;
      return this.#backAt;
    }
    auditTimeouts(this);
    await oracle.noteHeard(this.store);
    await oracle.judgeBlame(this.store);
    oracle.raise();
    const dueAt = await this.store.backlog.nextAt();
    if (dueAt !== undefined) return dueAt;
    oracle.judgeStanding();
    oracle.raise();
    await auditViews({ hub: this.hub, groups, store: this.store });
    return Number.POSITIVE_INFINITY;
  }

  async #moveClock(to) {
    this.clock.time = to;
    // A running server beats all the while.
    if (this.bot.service) await this.store.notes.set(0, "heartbeat", this.bot.service.runtime.now());
  }

  async play() {
    const { clock, groups, faults, api, bot } = this;
    const deadline = clock.time + longestRunMs;
    for (;;) {
      const dueAt = await this.#moment();
      for (const group of groups) group.look();
      const next = Math.min(
        dueAt,
        faults.nextAt,
        ...groups.map((group) => group.nextAt),
        ...(bot.service ? [api.nextAt] : []),
      );
      if (next === Number.POSITIVE_INFINITY && groups.every((group) => group.isOver)) return;
      expect(clock.time, "the time by which every task has ended").toBeLessThan(deadline);
      await this.#moveClock(Math.max(clock.time, Math.min(next, clock.time + sweepMs / 2)));
    }
  }

  /** The faults end. One more sweep finds what was lost; those after it must find nothing, and cost nothing. */
  async rest() {
    const { bot, clock, sandbox } = this;
    this.faults.calmDown();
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
 * script and the faults, but the sockets are real, so two runs of it may interleave differently. A test may fix any of
 * `kills`, `tasks` (each a `twist` and its `twistStage`), `accounts` and `lag`, and with `calm` have no other faults.
 */
export async function simulate(seed, options = {}) {
  const random = new Random(seed);
  const { engine = "sqlite", transcript = true, kills = planKills(random), tasks = planTasks(random) } = options;
  const accounts = options.accounts ? new Accounts(options.accounts) : Accounts.from(random);
  const clock = { time: Math.floor(Date.now() / 1000) * 1000 };
  const sandbox = await startSandbox({ now: () => clock.time });
  const files = {
    "README.md": "# Collab\n",
    ".github/paidan.yml": `timeouts: { ack: 90s, silence: 2m }\n${accounts.roster}`,
  };
  const hub = sandbox.createRepo("acme/collab", { files });
  hub.requireCheck("paidan");
  const pacing = random.chance("pacing", 0.9) ? "on" : "off";
  const database = await testDatabase(engine);
  const env = { ...sandbox.env, ...database.env, PORT: "0", PAIDAN_PACING: pacing };
  const world = { sandbox, hub, clock, random, accounts };
  const groups = [];
  // The oracle comes first, so that it sees every pass, also one that a fault is about to meet.
  const oracle = new Oracle({ ...world, groups });
  const bot = new Bot({ ...world, env, kills });
  const api = new AgentsApi({ ...world, bot });
  const faults = new Faults(world, options);
  oracle.listsMs = faults.lag.listsMs;
  groups.push(...makeGroups({ ...world, api }, tasks));
  const simulation = new Simulation({ ...world, groups, oracle, bot, api, faults });
  try {
    await simulation.play();
    await simulation.rest();
    await auditEnd({ ...world, groups, store: bot.store });
    expect(oracle.passes, "passes that were judged").toBeGreaterThan(0);
    return { killedAt: bot.killedAt, faults: Object.keys(faults.struck) };
  } catch (error) {
    if (transcript) error.message += `\nWhat happened is in ${saveTranscript({ ...world, groups, bot, faults })}`;
    throw error;
  } finally {
    await bot.stop();
    await sandbox.close();
    await database.drop();
  }
}
