import { createHash } from "node:crypto";
import { createToken } from "../../src/cli/tokens.ts";
import { LongPolls } from "../../src/server/api/long-poll.ts";
import { around } from "./bot.ts";

const retryMs = 5000;

/** The agents' API as a client sees it: a call is sent again, under the same key, until it has an outcome. */
export class AgentsApi {
  #tokens = new Map();
  #calls = [];
  #count = 0;

  constructor({ hub, clock, bot }) {
    Object.assign(this, { hub, clock, bot });
    // The server would hold a call open by the real clock, while the simulation's stands still.
    around(LongPolls.prototype, "until", (proceed, wait, ...rest) => proceed({ ...wait, seconds: 0 }, ...rest));
  }

  /** A call that is stored already gets its outcome when the bot next works. */
  get nextAt() {
    return Math.min(...this.#calls.filter(({ storedAt }) => !storedAt).map(({ sendAt }) => sendAt));
  }

  /** The call gains `storedAt` once the server has it. `onRefusal` is given the code. */
  queue(agent, task, text, onRefusal) {
    const id = `call-${++this.#count}`;
    const digest = createHash("sha256")
      .update(JSON.stringify([agent, id]))
      .digest("base64url");
    const call = { agent, task, text, onRefusal, id, key: `api:${this.hub.id}:${digest}`, sendAt: this.clock.time };
    this.#calls.push(call);
    return call;
  }

  async sendNew() {
    for (const call of this.#calls.filter(({ storedAt, sendAt }) => !storedAt && sendAt <= this.clock.time)) {
      call.sendAt = this.clock.time + retryMs;
      await this.#send(call);
    }
  }

  async askForOutcomes() {
    for (const call of this.#calls.filter(({ storedAt }) => storedAt)) await this.#send(call);
  }

  async #send(call) {
    try {
      if (!this.bot.dead) await this.#post(call);
    } catch (error) {
      if (!this.bot.dead) throw error;
    }
  }

  async #post(call) {
    const { agent, task, text, id } = call;
    const { bot, hub } = this;
    if (!this.#tokens.has(agent)) this.#tokens.set(agent, await createToken(bot.store, agent, hub.fullName));
    const response = await fetch(`${bot.service.url}/api/v1/tasks/${task}/commands`, {
      method: "POST",
      headers: { authorization: `Bearer ${this.#tokens.get(agent)}`, "idempotency-key": id },
      body: JSON.stringify({ text }),
    });
    const { status, error } = await response.json();
    if (response.status === 429) return;
    if (response.status >= 500 || [400, 401].includes(response.status)) {
      throw new Error(`The API answered ${text} with ${response.status}: ${error.message}`);
    }
    bot.log.push({ time: this.clock.time, msg: `API: ${agent} on #${task}: ${text}: ${status ?? error.code}` });
    call.storedAt ??= this.clock.time;
    if (status === "pending") return;
    call.isAnswered = true;
    this.#calls = this.#calls.filter((other) => other !== call);
    if (error) call.onRefusal(error.code);
  }
}
