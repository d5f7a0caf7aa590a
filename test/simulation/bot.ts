import { DefaultQueryExecutor, sql } from "kysely";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { startService } from "../../src/server/service.ts";
import { readSettings } from "../../src/server/settings.ts";
import { Outbox } from "../../src/store/outbox.ts";
import { Projections } from "../../src/store/projections.ts";
import { Store } from "../../src/store/store.ts";

const steps = [
  "the inbox write",
  "a decision's commit",
  "a comment's sending mark",
  "a comment's write",
  "a comment's record",
  "a view's sending mark",
  "a check's write",
  "a view's record",
  "the records' write",
  "the records' cursor",
];
const sidesOf = (step) => [`before ${step}`, `after ${step}`];
export const killPoints = steps.flatMap(sidesOf);
/** Only a plan's run reaches these often enough. */
export const jobKillPoints = ["an issue's opening", "a merge"].flatMap(sidesOf);

const writeSteps = {
  "issues/create": ["a comment's write", "an issue's opening"],
  "issues/create-comment": ["a comment's write"],
  "checks/create": ["a check's write"],
  "git/update-ref": ["the records' write"],
  "graphql/commit": ["the records' write"],
  "pulls/merge": ["a merge"],
};

/** The wrapper is given a call of the original, which may be handed other arguments, and then the arguments. */
function wrap(object, name, wrapper) {
  const original = object[name];
  object[name] = function (...args) {
    return wrapper((...others) => original.apply(this, others.length > 0 ? others : args), ...args);
  };
}

/** Wraps a method of an object or a prototype until the test ends. */
export function around(object, name, wrapper) {
  const original = object[name];
  wrap(object, name, wrapper);
  onTestFinished(() => {
    object[name] = original;
  });
}

/** The real server, which can be killed at a chosen step. From then on nothing reaches the database or GitHub. */
export class Bot {
  service = undefined;
  dead = true;
  /** The points at which it has been killed. */
  killedAt = [];
  /** What it logged while it was alive. */
  log = [];

  /** `kills` are made in turn, each after its point has been passed `skip` times, and each lasts `downMs`. */
  constructor({ sandbox, env, clock, kills }) {
    Object.assign(this, { sandbox, env, clock, kills });
    this.#wireStore();
    sandbox.intercept((call) => this.#cutOff(call));
  }

  get store() {
    return this.service.runtime.store;
  }

  /** Failing to list the installations is logged as an error too, but that is GitHub's, and is tried again. */
  get errors() {
    return this.log.filter(({ level, lane }) => level >= 50 && lane !== "discovery");
  }

  /** Five injected faults in a row are meant to park a sweep. That it recovers is checked at the end. */
  get unexpectedErrors() {
    const injected = /^(Server Error|Not Found)/;
    return this.errors.filter(({ msg, reason }) => !(msg === "Parked a sweep" && injected.test(reason)));
  }

  async start() {
    this.dead = false;
    const write = (line) => this.dead || this.log.push({ ...JSON.parse(line), time: this.clock.time });
    const options = { now: () => this.clock.time, log: pino({ level: "info" }, { write }), ticking: false };
    this.service = await startService(readSettings(this.env, { poll: false }), options);
    // No power is lost here, so waiting for the disk would only take time.
    if (this.store.engine === "sqlite") await sql`pragma synchronous = off`.execute(this.store.db);
    this.sandbox.webhooks.deliverTo(`${this.service.url}/api/github/webhooks`);
  }

  async stop() {
    await this.sandbox.webhooks.idle();
    this.sandbox.webhooks.deliverTo(undefined);
    await this.service?.stop();
    this.service = undefined;
  }

  /** Waits until no webhook is on its way and nothing is due, or until the bot has been killed and is gone. */
  async settle() {
    const { webhooks } = this.sandbox;
    do {
      await this.service?.settle().catch((error) => {
        if (!this.dead) throw error;
      });
      const wasQuiet = !webhooks.busy;
      await webhooks.idle();
      if (wasQuiet) break;
    } while (!this.dead);
    if (this.dead) await this.stop();
  }

  #strikes(point) {
    const [next] = this.kills;
    return !this.dead && next?.point === point && next.skip-- <= 0;
  }

  #die() {
    if (this.dead) return;
    const { point, downMs } = this.kills.shift();
    this.downMs = downMs;
    this.killedAt.push(point);
    this.log.push({ time: this.clock.time, msg: `Killed ${point}` });
    this.dead = true;
  }

  #pass(point) {
    if (this.#strikes(point)) this.#die();
    if (this.dead) throw new Error("Killed.");
  }

  #cutOff({ operation }) {
    const strikes = (side) => writeSteps[operation]?.some((step) => this.#strikes(`${side} ${step}`));
    if (strikes("before")) this.#die();
    if (this.dead) return { drop: true };
    return strikes("after") ? { when: "after", run: () => this.#die(), drop: true } : undefined;
  }

  /** By their prototypes, since each lane on PostgreSQL has a store of its own. */
  #wireStore() {
    around(DefaultQueryExecutor.prototype, "provideConnection", (proceed, use) =>
      proceed((connection) => {
        this.#pass("a query");
        return use(connection);
      }),
    );

    const watch = (object, name, step) =>
      around(object, name, async (proceed) => {
        this.#pass(`before ${step}`);
        const result = await proceed();
        this.#pass(`after ${step}`);
        return result;
      });
    watch(Outbox.prototype, "begin", "a comment's sending mark");
    watch(Outbox.prototype, "finish", "a comment's record");
    watch(Projections.prototype, "begin", "a view's sending mark");
    watch(Projections.prototype, "finish", "a view's record");

    around(Store.prototype, "transaction", async (proceed, work) => {
      let step = "some other transaction";
      const recognise = (object, name, is, as) =>
        wrap(object, name, (carryOn, ...args) => {
          if (is(...args)) step = as;
          return carryOn();
        });
      const result = await proceed(async (store) => {
        recognise(store.inbox, "add", (incoming) => incoming.some(({ key }) => key), "the inbox write");
        recognise(store.ledger, "append", (_, entries) => entries.length > 0, "a decision's commit");
        recognise(store.notes, "set", (_, name) => name === "records:cursor", "the records' cursor");
        const done = await work(store);
        // Throwing here rolls back, as the database does for a process that is gone.
        this.#pass(`before ${step}`);
        return done;
      });
      this.#pass(`after ${step}`);
      return result;
    });
  }
}
