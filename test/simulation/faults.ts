import { usualLag } from "../../src/sandbox/index.ts";

/** Faults between GitHub and the bot. How bad they are differs from seed to seed. */
export class Faults {
  /** How often each fault has struck. */
  struck = {};
  #isCalm = false;
  #onTheWay = [];

  constructor({ sandbox, clock, random }, { lag, calm = false } = {}) {
    Object.assign(this, { sandbox, clock, random });
    this.odds = {
      drop: random.pick("odds", [0.05, 0.15, 0.4, 1]),
      delay: random.pick("odds", [0.1, 0.3]),
      repeat: 0.1,
      error: random.pick("odds", [0.01, 0.03, 0.06]),
      limit: random.pick("odds", [0.002, 0.006]),
    };
    const usual = { ...usualLag, chance: random.pick("lag", [0.5, 1]), missing: random.pick("lag", [0.003, 0.01]) };
    // Some seeds have no lag, since the oracle can ask more of the bot there.
    this.lag = { ...(lag ?? (random.chance("lag", 0.85) ? usual : {})), seed: random.seed };
    this.#isCalm = calm;
    sandbox.setLag(this.lag);
    sandbox.webhooks.concurrency = 3;
    sandbox.webhooks.faults((webhook) => this.#route(webhook));
    sandbox.intercept((call) => this.#disturb(call));
  }

  /** When the next delayed webhook arrives. */
  get nextAt() {
    return Math.min(...this.#onTheWay.map(({ at }) => at));
  }

  calmDown() {
    this.#isCalm = true;
    this.sandbox.setLag(false);
  }

  deliverDue() {
    const due = this.#onTheWay.filter(({ at }) => at <= this.clock.time);
    this.#onTheWay = this.#onTheWay.filter((each) => !due.includes(each));
    for (const { webhook } of due) this.sandbox.webhooks.redeliver(webhook);
  }

  #strikes(fault, topic, odds) {
    if (this.#isCalm || !this.random.chance(`${fault} ${topic}`, odds)) return false;
    this.struck[fault] = (this.struck[fault] ?? 0) + 1;
    return true;
  }

  #route(webhook) {
    const { random, odds, clock } = this;
    const topic = `${webhook.event}.${webhook.action}`;
    const later = () =>
      this.#onTheWay.push({ webhook, at: clock.time + random.pick("lateness", [1, 3, 10, 90]) * 1000 });
    // Most webhooks only echo the bot's own writes. A few of those are enough to show that it ignores them.
    const isEcho = JSON.parse(webhook.body).sender.id === this.sandbox.bot.id;
    if (isEcho && random.chance(`echo ${topic}`, 0.8)) return { drop: true };
    if (this.#strikes("dropped webhook", topic, odds.drop)) return { drop: true };
    if (this.#strikes("repeated webhook", topic, odds.repeat)) later();
    if (!this.#strikes("delayed webhook", topic, odds.delay))
      return { overtake: this.#strikes("reordered webhook", topic, 0.3) ? 3 : 0 };
    later();
    return { drop: true };
  }

  #disturb({ writes, operation }) {
    const { random, odds } = this;
    if (this.#strikes("rate limit", operation, odds.limit)) {
      const headers = { "retry-after": `${random.pick("pause", [2, 30, 150])}` };
      return { status: random.pick("limit status", [403, 429]), message: "Secondary rate limit.", headers };
    }
    if (!writes) return this.#strikes("502 on a read", operation, odds.error / 3) ? { status: 502 } : undefined;
    if (this.#strikes("502 before a write", operation, odds.error)) return { status: 502 };
    if (this.#strikes("502 after a write", operation, odds.error)) return { when: "after", status: 502 };
    return this.#strikes("lost answer", operation, odds.error / 2) ? { when: "after", drop: true } : undefined;
  }
}
