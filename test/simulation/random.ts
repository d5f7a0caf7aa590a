import { createHash } from "node:crypto";

/** Seeded chance. Each topic has its own sequence, so that one more roll here does not shift those elsewhere. */
export class Random {
  #rolls = new Map();

  constructor(readonly seed) {}

  roll(topic) {
    const count = this.#rolls.get(topic) ?? 0;
    this.#rolls.set(topic, count + 1);
    return createHash("sha256").update(`${this.seed} ${topic} ${count}`).digest().readUInt32BE() / 2 ** 32;
  }

  chance(topic, odds) {
    return this.roll(topic) < odds;
  }

  below(topic, limit) {
    return Math.floor(this.roll(topic) * limit);
  }

  pick(topic, choices) {
    return choices[this.below(topic, choices.length)];
  }
}
