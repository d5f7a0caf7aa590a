const callPattern = /^@\S+ Task #\d+: (\S+) must (acknowledge|review and sign|lock) ([A-D]-\w+)\./;
const refusalPattern = /^@(\S+)-account \*\*Not done\*\* \(`([\w-]+)`\)/;
const mendable = ["name-commit", "content-changed", "not-signed", "checks-not-green"];

/**
 * The agents of one task of a plan, and its CI. They do what the bot's calls ask, and try again only when refused.
 * Its `twist` is `red` (the first commit fails CI), `rejection`, or `veto` (the controller rejects right after its lock).
 */
export class JobCrew {
  /** All that was done, in order: `{ kind, agent, stage, commit, at }`. */
  acts = [];
  pull = undefined;
  #read = new Set();
  #steps = [];
  #asides = [];
  #call = undefined;
  #isTwistDue = true;

  constructor(world, task) {
    Object.assign(this, world, task);
  }

  get issues() {
    return this.hub.issues.filter(({ title }) => title === this.heading);
  }

  get issue() {
    return this.issues[0];
  }

  get nextAt() {
    return Math.min(...[...this.#steps.slice(0, 1), ...this.#asides].map(({ at }) => at));
  }

  did(kind) {
    return this.acts.filter((act) => act.kind === kind);
  }

  look() {
    const isNew = (comment) =>
      !this.#read.has(comment) && (comment.author === this.sandbox.bot || comment.reactions.includes("confused"));
    for (const comment of this.issue?.comments.filter(isNew) ?? []) {
      this.#read.add(comment);
      const [, agent, verb, stage] = callPattern.exec(comment.body) ?? [];
      const code = comment.author === this.sandbox.bot ? refusalPattern.exec(comment.body)?.[2] : "content-changed";
      if (agent) this.#answer({ agent, verb, stage, id: comment.id });
      else if (mendable.includes(code) && comment.id > this.#call.id && this.#steps.length === 0) this.#tryAgain();
    }
  }

  /** Takes one step if any is due. */
  step() {
    this.look();
    const step = [...this.#steps.slice(0, 1), ...this.#asides].find(({ at }) => at <= this.clock.time);
    if (!step) return false;
    this.#steps = this.#steps.filter((each) => each !== step);
    this.#asides = this.#asides.filter((each) => each !== step);
    step.run();
    return true;
  }

  #soon(choices = [0, 0, 300, 1000, 4000]) {
    return this.random.pick(`crew ${this.heading}`, choices);
  }

  /** In the call's own second, what was said for the attempt before could not be told from what is said for this one. */
  #plan(...runs) {
    let at = this.clock.time + 1000;
    this.#steps = runs.map((run) => {
      at += this.#soon();
      return { run, at };
    });
  }

  #say(kind, { agent, stage }, text) {
    if (this.pull?.merged && kind !== "reject") return;
    const comment = this.sandbox.user(`${agent}-account`).comment(this.issue, text);
    const key = `comment:${this.hub.id}:${comment.id}`;
    this.acts.push({
      kind,
      agent,
      stage,
      key,
      commit: this.pull?.headSha,
      at: this.clock.time,
      isLate: this.pull?.merged,
    });
  }

  #takesTwist(twist) {
    const isNow = this.twist === twist && this.#isTwistDue;
    if (isNow) this.#isTwistDue = false;
    return isNow;
  }

  #write({ agent }) {
    const { hub, sandbox, heading, output } = this;
    const user = sandbox.user(`${agent}-account`);
    const { sha } = user.push(hub, heading, { [output]: `${heading}, draft ${this.acts.length}\n` });
    this.pull ??= user.openPull(hub, { head: heading, body: `Task: #${this.issue.number}` });
    const conclusion = this.#takesTwist("red") ? "failure" : "success";
    const run = () => {
      sandbox.user("ci[bot]").reportCheck(hub, sha, "ci", { conclusion });
      this.acts.push({ kind: conclusion, commit: sha, at: this.clock.time });
    };
    this.#asides.push({ run, at: this.clock.time + this.#soon([0, 1000, 20_000]) });
  }

  #answer(call) {
    this.#call = call;
    if (call.verb === "acknowledge") {
      const write = call.stage === "C-audit" ? [] : [() => this.#write(call)];
      this.#plan(
        () => this.#say("ack", call, "/ack"),
        ...write,
        () => this.#say("hand-in", call, "/sign"),
      );
    } else if (call.verb === "lock") this.#plan(() => this.#lock(call));
    else if (this.#takesTwist("rejection")) this.#plan(() => this.#say("reject", call, "/reject too thin"));
    else
      this.#plan(
        () => this.#say("sign", call, `/sign ${call.stage}`),
        () => this.#lock(call),
      );
  }

  #lock(call) {
    this.#say("lock", call, `/lock ${call.stage}`);
    if (call.stage !== "D-sign" || !this.#takesTwist("veto")) return;
    const run = () => this.#say("reject", call, "/reject on second thoughts, no");
    this.#asides.push({ run, at: this.clock.time + this.#soon([0, 300, 1000]) });
  }

  #tryAgain() {
    const call = this.#call;
    if (call.verb === "acknowledge") return this.#plan(() => this.#say("hand-in", call, "/sign"));
    this.#plan(
      () => this.#say("sign", call, `/sign ${call.stage} ${this.pull.headSha}`),
      () => this.#lock(call),
    );
  }
}
