import { createPublicKey } from "node:crypto";
import { expect } from "vitest";
import { createToken } from "../../src/cli/tokens.ts";
import { isSegmentPath } from "../../src/ledger/segments.ts";
import { verifyLedger } from "../../src/ledger/verify.ts";
import { startSandbox } from "../../src/sandbox/index.ts";
import { LongPolls } from "../../src/server/api/long-poll.ts";
import { testDatabase } from "../support/database.ts";
import { auditNothingDoubled } from "./audit.ts";
import { around, Bot, jobKillPoints, killPoints } from "./bot.ts";
import { Faults } from "./faults.ts";
import { JobCrew } from "./job-crew.ts";
import { JobOracle } from "./job-oracle.ts";
import { Random } from "./random.ts";
import { saveTranscript } from "./transcript.ts";

const longestRunMs = 3 * 3600_000;

const roster = `language: en
agents:
  lead: { role: controller, github: lead-account }
  writer: { role: worker, github: writer-account, capacity: 1 }
  spare: { role: worker, github: spare-account, capacity: 1 }
  auditor: { role: verifier, github: auditor-account }
  checker: { role: verifier, github: checker-account }
flows:
  fix:
    A: { owner: [writer, spare], signer: checker, expect: check ci }
  audited:
    A: { owner: [writer, spare], signer: checker, expect: check ci }
    C: { owner: auditor, signer: checker }
checks: [ci]
merge: auto
`;

/** Three tasks that can start at once, for two agents, and one that waits for some of them. */
function planTasks(random) {
  const twists = ["red", "rejection", "veto", undefined];
  const headings = ["north", "east", "south", "west"];
  return headings.map((heading, index) => {
    const flow = random.chance("audit", 0.2) ? "audited" : "fix";
    return {
      heading,
      flow,
      stages: ["A-draft", ...(flow === "audited" ? ["C-audit"] : []), "D-sign"],
      output: `${heading}.md`,
      twist: twists[(random.seed + index) % twists.length],
      after: index === 0 ? headings.slice(1, 2 + random.below("after", 3)) : [],
    };
  });
}

function planText(tasks) {
  const sections = tasks.map(({ heading, flow, output, after }) =>
    [
      `## ${heading}`,
      "dispatch: auto",
      `flow: ${flow}`,
      "task: Write it",
      `output: ${output}`,
      `after: ${after.join(", ") || "none"}`,
    ].join("\n"),
  );
  return ["# Compass", ...sections].join("\n\n");
}

/** The first kill falls among the opening of issues, and the second at a merge. */
function planKills(random) {
  const [opening, merging] = [jobKillPoints.slice(0, 2), jobKillPoints.slice(2)];
  const points = [opening[random.seed % 2], merging[(random.seed >> 1) % 2], random.pick("kills", killPoints)];
  return points.map((point) => ({
    point,
    skip: random.below("kills", 3),
    downMs: random.pick("kills", [0, 1000, 20_000, 400_000]),
  }));
}

class JobSimulation {
  #backAt = 0;
  #token = undefined;
  #isGiven = false;

  constructor(world) {
    Object.assign(this, world);
    // The server would hold a call open by the real clock, while the simulation's stands still.
    around(LongPolls.prototype, "until", (proceed, wait, ...rest) => proceed({ ...wait, seconds: 0 }, ...rest));
  }

  /** The controller gives the plan again after each restart, as one does who is not sure that it was taken. */
  async #givePlan() {
    const { bot, hub, crews } = this;
    try {
      this.#token ??= await createToken(bot.store, "lead", hub.fullName);
      const response = await fetch(`${bot.service.url}/api/v1/plans`, {
        method: "POST",
        headers: { authorization: `Bearer ${this.#token}` },
        body: JSON.stringify({ text: planText(crews) }),
      });
      const { error } = await response.json();
      if (error && !bot.dead) throw new Error(`The plan was refused: ${JSON.stringify(error)}`);
      this.#isGiven = !error;
    } catch (error) {
      if (!bot.dead) throw error;
    }
  }

  /** Everything that happens at one instant. Returns when the bot next has work, other than sweeps and timers. */
  async #moment() {
    const { bot, clock, crews, faults, oracle, hub } = this;
    if (!bot.service && clock.time >= this.#backAt) {
      await bot.start();
      this.#isGiven = false;
    }
    faults.deliverDue();
    while (crews.filter((crew) => crew.step()).length > 0);
    if (!bot.service) return this.#backAt;
    await bot.settle();
    if (bot.service && !this.#isGiven && (await bot.store.state(hub.id).get("workspace", ""))?.roster) {
      await this.#givePlan();
      await bot.settle();
    }
    oracle.raise();
    auditNothingDoubled(this);
    expect(bot.unexpectedErrors, "errors in the log").toEqual([]);
    if (!bot.service) {
      this.#backAt = clock.time + bot.downMs;
      return this.#backAt;
    }
    await oracle.noteHeard(bot.store);
    return (await bot.store.backlog.nextAt()) ?? Number.POSITIVE_INFINITY;
  }

  async play() {
    const { bot, clock, crews, faults } = this;
    const deadline = clock.time + longestRunMs;
    for (;;) {
      const dueAt = await this.#moment();
      for (const crew of crews) crew.look();
      const next = Math.min(dueAt, faults.nextAt, ...crews.map((crew) => crew.nextAt));
      if (next === Number.POSITIVE_INFINITY && crews.every(({ issue }) => issue?.state === "closed")) return;
      expect(clock.time, "the time by which every task has ended").toBeLessThan(deadline);
      // A merge is on a timer, and a veto must be able to come just before it, or just after.
      const isMergeDue = crews.some(
        ({ pull }) => pull && !pull.merged && pull.check("paidan")?.conclusion === "success",
      );
      clock.time = Math.max(clock.time, Math.min(next, clock.time + (isMergeDue ? 2000 : 30_000)));
      if (bot.service) await bot.store.notes.set(0, "heartbeat", bot.service.runtime.now());
    }
  }
}

async function auditJob({ sandbox, hub, crews, bot: { store } }) {
  expect(await store.backlog.parked(), "parked work").toEqual([]);
  expect(hub.issues.map(({ title }) => title).sort(), "the issues").toEqual(crews.map(({ heading }) => heading).sort());
  const segments = hub
    .paths()
    .filter(isSegmentPath)
    .map((path) => ({ path, text: hub.read(path) }));
  const ledger = await verifyLedger(segments, { keys: [createPublicKey(sandbox.app.publicKey)], hub: hub.id });
  expect(ledger.fault ?? ledger.head, "the hub's ledger").toEqual(await store.ledger.head(hub.id));
  const failures = ledger.entries.flatMap(({ event }) => event.failure ?? []);
  for (const crew of crews) {
    expect([crew.pull.merged, crew.issue.stateReason], `the end of ${crew.heading}`).toEqual([true, "completed"]);
    const earned = [
      ...crew.did("failure").map(() => "checks-failed"),
      ...crew.did("reject").flatMap(({ isLate }) => (isLate ? [] : "rejected")),
    ];
    const recorded = failures.filter(({ task }) => task === crew.issue.number).map(({ cause }) => cause.code);
    expect(recorded, `the failures of ${crew.heading}`).toEqual(earned);
  }
}

/** Plays one plan from its text to its last merge, under one seed's faults and kills, and throws if a guarantee is broken. */
export async function simulateJob(seed, { engine = "sqlite", transcript = true, ...options } = {}) {
  const random = new Random(seed);
  const clock = { time: Math.floor(Date.now() / 1000) * 1000 };
  const sandbox = await startSandbox({ now: () => clock.time });
  const hub = sandbox.createRepo("acme/collab", { files: { "README.md": "# Collab\n", ".github/paidan.yml": roster } });
  hub.requireCheck("paidan");
  const database = await testDatabase(engine);
  const world = { sandbox, hub, clock, random };
  const crews = planTasks(random).map((task) => new JobCrew(world, task));
  const oracle = new JobOracle({ ...world, crews });
  const bot = new Bot({
    ...world,
    env: { ...sandbox.env, ...database.env, PORT: "0" },
    kills: options.kills ?? planKills(random),
  });
  const faults = new Faults(world, options);
  oracle.listsMs = faults.lag.listsMs ?? 0;
  const simulation = new JobSimulation({ ...world, crews, oracle, bot, faults });
  try {
    await simulation.play();
    faults.calmDown();
    bot.kills = [];
    clock.time += 600_000;
    await simulation.play();
    await auditJob({ ...world, crews, bot });
    expect(oracle.merges, "merges that were judged").toBeGreaterThanOrEqual(crews.length);
    return { killedAt: bot.killedAt };
  } catch (error) {
    if (transcript)
      error.message += `\nWhat happened is in ${saveTranscript({ ...world, groups: crews, bot, faults })}`;
    throw error;
  } finally {
    await bot.stop();
    await sandbox.close();
    await database.drop();
  }
}
