import { sql } from "kysely";
import { pino } from "pino";
import { startService } from "../../src/cli/service.ts";
import { readSettings } from "../../src/cli/settings.ts";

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
export const killPoints = steps.flatMap((step) => [`before ${step}`, `after ${step}`]);

const writeSteps = {
  "issues/create": "a comment's write",
  "issues/create-comment": "a comment's write",
  "checks/create": "a check's write",
  "git/update-ref": "the records' write",
};

/** Replaces a method of one object. The wrapper is given a call of the original, and the arguments. */
export function around(object, name, wrapper) {
  const original = object[name].bind(object);
  object[name] = (...args) => wrapper(() => original(...args), ...args);
}

/** The real server, which can be killed at a chosen step. From then on nothing reaches the database or GitHub. */
export class Bot {
  service = undefined;
  dead = true;
  /** The points at which it has been killed. */
  killedAt = [];
  /** What it logged while it was alive. */
  log = [];

  /** `kills` are made in turn, each after its point has been passed `skip` times. `alter` is shown each new server. */
  constructor({ sandbox, env, clock, kills, alter }) {
    Object.assign(this, { sandbox, env, clock, kills, alter });
    sandbox.intercept((call) => this.#cutOff(call));
  }

  get store() {
    return this.service.runtime.store;
  }

  /** Failing to list the installations is logged as an error too, but that is GitHub's, and is tried again. */
  get errors() {
    return this.log.filter(({ level, lane }) => level >= 50 && lane !== "discovery");
  }

  async start() {
    const write = (line) => this.dead || this.log.push({ ...JSON.parse(line), time: this.clock.time });
    const options = { now: () => this.clock.time, log: pino({ level: "info" }, { write }), ticking: false };
    this.service = await startService(readSettings(this.env, { poll: false }), options);
    // No power is lost here, so waiting for the disk would only take time.
    if (this.store.engine === "sqlite") await sql`pragma synchronous = off`.execute(this.store.db);
    this.#wire(this.store);
    this.alter?.(this.service);
    this.dead = false;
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
    this.killedAt.push(this.kills.shift().point);
    this.log.push({ time: this.clock.time, msg: `Killed ${this.killedAt.at(-1)}` });
    this.dead = true;
  }

  #pass(point) {
    if (this.#strikes(point)) this.#die();
    if (this.dead) throw new Error("Killed.");
  }

  #cutOff({ operation }) {
    const step = writeSteps[operation];
    if (this.#strikes(`before ${step}`)) this.#die();
    if (this.dead) return { drop: true };
    return this.#strikes(`after ${step}`) ? { when: "after", run: () => this.#die(), drop: true } : undefined;
  }

  #wire(store) {
    const executor = store.db.getExecutor();
    const provide = executor.provideConnection.bind(executor);
    executor.provideConnection = (use) =>
      provide((connection) => {
        this.#pass("a query");
        return use(connection);
      });

    const watch = (object, name, step) =>
      around(object, name, async (proceed) => {
        this.#pass(`before ${step}`);
        const result = await proceed();
        this.#pass(`after ${step}`);
        return result;
      });
    watch(store.outbox, "begin", "a comment's sending mark");
    watch(store.outbox, "finish", "a comment's record");
    watch(store.views, "begin", "a view's sending mark");
    watch(store.views, "finish", "a view's record");

    const transaction = store.transaction.bind(store);
    store.transaction = async (work) => {
      let step = "some other transaction";
      const recognise = (object, name, is, as) =>
        around(object, name, (proceed, ...args) => {
          if (is(...args)) step = as;
          return proceed();
        });
      const result = await transaction(async (inner) => {
        recognise(inner.inbox, "add", (news) => news.some(({ key }) => key), "the inbox write");
        recognise(inner.ledger, "append", (_, entries) => entries.length > 0, "a decision's commit");
        recognise(inner.notes, "set", (_, name) => name === "records:cursor", "the records' cursor");
        const done = await work(inner);
        // Throwing here rolls back, as the database does for a process that is gone.
        this.#pass(`before ${step}`);
        return done;
      });
      this.#pass(`after ${step}`);
      return result;
    };
  }
}
