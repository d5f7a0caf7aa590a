import { ackDressings, dressings } from "./typing.ts";

const repeatable = ["ack", "hand-in", "sign", "lock", "reject"];
const repeatWithinMs = 5000;

/** Carries out a group's acts in the ways that agents have, and keeps the record that the oracle judges by. */
export class Channels {
  /** All that was meant, in order: `{ kind, stage, agent, login, content, at }`, and `key` if the bot must decide on it. */
  acts = [];
  /** The commits that were pushed. */
  commits = [];
  #call = undefined;
  #repeat = undefined;

  constructor(group) {
    const { sandbox, hub, clock, accounts, api } = group;
    Object.assign(this, { group, sandbox, hub, clock, accounts, api });
  }

  /** An API call has yet to reach the server. */
  get isSending() {
    return this.#call !== undefined && !this.#call.storedAt;
  }

  get awaitsOutcome() {
    return this.#call !== undefined && !this.#call.isAnswered;
  }

  /** An agent that missed the answer posts its command again, at the latest just before the group's next act. */
  user(agent) {
    const repeat = this.#repeat;
    this.#repeat = undefined;
    if (repeat && this.clock.time <= repeat.at + repeatWithinMs) {
      const kind = repeat.kind === "ack" ? "repeated ack" : "repeat";
      repeat.copy = this.post(kind, repeat.agent, repeat.stage, repeat.comment.body);
    }
    return this.sandbox.user(this.accounts.loginOf(agent));
  }

  note(kind, agent, stage, made) {
    const { pull, output } = this.group;
    const content = pull && this.hub.read(output, pull.headSha);
    const act = { kind, stage, agent, login: this.accounts.loginOf(agent), content, at: this.clock.time, ...made };
    this.acts.push(act);
    return act;
  }

  /** The command with the `as` that a shared login needs. */
  named(agent, command) {
    return this.accounts.shares(agent) ? `${command} as ${agent}` : command;
  }

  /** A comment with exactly this text, on either of the task's threads. */
  post(kind, agent, stage, text) {
    const { issue, pull } = this.group;
    const thread = this.group.pick([issue, pull ?? issue]);
    const comment = this.user(agent).comment(thread, text);
    return this.note(kind, agent, stage, { thread, comment, key: `comment:${this.hub.id}:${comment.id}` });
  }

  /** Gives a command through the API, or else in a comment. With `bare`, a shared login does not say who it is. */
  say(kind, agent, stage, command, { bare = false } = {}) {
    const { group, accounts } = this;
    if (accounts.apiUsers.includes(agent) && kind !== "status") {
      this.user(agent);
      this.#call = this.api.queue(agent, group.issue.number, command, (code) =>
        group.refused(accounts.loginOf(agent), code),
      );
      return this.note(kind, agent, stage, { key: this.#call.key });
    }
    const dress = group.pick(kind === "ack" && (bare || !accounts.shares(agent)) ? ackDressings : dressings);
    const act = this.post(kind, agent, stage, dress(bare ? command : this.named(agent, command)));
    if (!repeatable.includes(kind) || !group.does("repeat", kind === "lock" ? 0.4 : 0.15)) return act;
    this.#repeat = act;
    if (group.does("repeat at once", 0.3)) this.user(agent);
    return act;
  }

  /** Adds a line to a comment. */
  edit(kind, agent, stage, comment, line) {
    this.user(agent).editComment(comment, `${comment.body}\n\n${line}`);
    return this.note(kind, agent, stage, { editOf: `comment:${this.hub.id}:${comment.id}` });
  }

  review(kind, agent, stage, verb, options) {
    const { id } = this.user(agent)[verb](this.group.pull, options);
    return this.note(kind, agent, stage, { key: `review:${this.hub.id}:${id}` });
  }

  sayOnDiff(kind, agent, stage, command) {
    const { id } = this.user(agent).commentOnDiff(this.group.pull, this.named(agent, command));
    return this.note(kind, agent, stage, { key: `diff:${this.hub.id}:${id}` });
  }

  noteEvent(kind, agent, stage, thread) {
    return this.note(kind, agent, stage, { key: `event:${this.hub.id}:${thread.events.at(-1).id}` });
  }

  push(agent, text) {
    const { name, output } = this.group;
    this.commits.push(this.user(agent).push(this.hub, name, { [output]: text }).sha);
  }

  /** Whether the bot has told the comment's author that it was not obeyed. */
  isRefused({ comment, thread, login }) {
    const isReply = ({ id, author, body }) =>
      id > comment.id && author === this.sandbox.bot && body.startsWith(`@${login} **Not done**`);
    return comment.reactions.includes("confused") || thread.comments.some(isReply);
  }
}
