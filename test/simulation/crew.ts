import { dispatchText } from "../support/team.ts";

export const twists = ["rejection", "objection", "tampering", "silence", "waiting", "cancel"];

const callPattern = /^@\S+ Task #\d+: (\S+) must (acknowledge|review and sign|lock) ([A-D]-\w+)\./;
const refusalPattern = /^@(\S+) \*\*Not done\*\* \(`([\w-]+)`\)/;
/** Refusals after which the same agent has to try again. The others say that the task has moved on. */
const mendable = ["name-commit", "content-changed", "gate-broken", "not-signed"];

export const loginOf = (agent) => (agent.startsWith("checker") ? "checker[bot]" : `${agent}-account`);

/**
 * The agents of one task. They know only what GitHub shows, and repeat nothing unless it was refused: an act that the
 * bot loses stops the task.
 */
export class Crew {
  /** All that they did, in order: `{ kind, stage, login, thread, key, text }`. */
  acts = [];
  ignoredCalls = 0;
  issue = undefined;
  pull = undefined;
  #read = new Set();
  #job = undefined;
  #steps = [];
  #asides = [];
  #stagesSigned = new Set();
  #drafts = 0;

  /** `source` is the crew whose output a waiting task reads. One that `discusses` has the bot open an issue. */
  constructor({ sandbox, hub, clock, dice, name, twist, source, discusses }) {
    Object.assign(this, { sandbox, hub, clock, dice, name, twist, source, discusses });
    this.output = `chapters/${name}.md`;
    this.twistStage = this.#pick({ tampering: ["C-audit", "D-sign"], objection: ["D-sign"] }[twist] ?? stages);
    this.silentCalls = twist === "silence" ? this.#pick([1, 2]) : 0;
    this.#aside(() => this.#dispatch(), { once: () => !source || source.card });
  }

  get card() {
    return this.issue?.comments.find(({ body }) => /paidan:v1 card:\d+ -->$/.test(body))?.body;
  }

  get gate() {
    const check = this.pull?.check("paidan");
    return check?.conclusion ?? check?.status;
  }

  get isOver() {
    return /^### (Merged|Cancelled)/.test(this.card ?? "") && this.#asides.length === 0;
  }

  get nextAt() {
    return Math.min(...this.#ready().map(({ at }) => at));
  }

  did(kind) {
    return this.acts.filter((act) => act.kind === kind);
  }

  /** Takes one step if any is due. */
  step() {
    this.look();
    const step = this.#ready().find(({ at }) => at <= this.clock.time);
    if (!step) return false;
    this.#steps = this.#steps.filter((each) => each !== step);
    this.#asides = this.#asides.filter((each) => each !== step);
    step.run();
    if (this.#steps[0]) this.#steps[0].at = this.#soon();
    return true;
  }

  /** Reads what is new on the task's threads. */
  look() {
    const comments = [this.issue, this.pull].flatMap((thread) => thread?.comments ?? []).sort((a, b) => a.id - b.id);
    for (const comment of comments) {
      const isBots = comment.author === this.sandbox.bot;
      if (this.#read.has(comment) || !(isBots || comment.reactions.includes("confused"))) continue;
      this.#read.add(comment);
      const [, agent, verb, stage] = callPattern.exec(comment.body) ?? [];
      const [, refused, code] = refusalPattern.exec(comment.body) ?? [];
      if (agent) this.#answerCall({ agent, verb, stage, call: comment.id });
      else if (!isBots && comment.id > this.#job?.call) this.#tryAgain(comment.author.login);
      else if (mendable.includes(code)) this.#tryAgain(refused);
    }
  }

  #ready() {
    const steps = this.did("cancel").length > 0 || this.pull?.merged ? [] : this.#steps.slice(0, 1);
    return [...steps, ...this.#asides].filter(({ once }) => !once || once());
  }

  #pick(choices) {
    return this.dice.pick(`crew ${this.name}`, choices);
  }

  #soon() {
    return this.clock.time + this.#pick([0, 0, 0, 0, 300, 300, 1000, 4000]);
  }

  #plan(...steps) {
    this.#steps = steps.map((step) => ({ at: this.#soon(), ...(step.run ? step : { run: step }) }));
  }

  /** Something done beside the turn, which a new call does not cancel. */
  #aside(run, { once } = {}) {
    this.#asides.push({ at: this.#soon(), run, once });
  }

  #user(agent) {
    return this.sandbox.user(loginOf(agent));
  }

  #note(kind, agent, stage, made) {
    const { hub, pull, output } = this;
    const content = pull && hub.read(output, pull.headSha);
    this.acts.push({ kind, stage, agent, login: loginOf(agent), content, at: this.clock.time, ...made });
  }

  #say(kind, agent, stage, text) {
    const thread = this.#pick([this.issue, this.pull ?? this.issue]);
    const comment = this.#user(agent).comment(thread, text);
    this.#note(kind, agent, stage, { thread, comment, key: `comment:${this.hub.id}:${comment.id}` });
  }

  #review(kind, agent, stage, verb, options) {
    const { id } = this.#user(agent)[verb](this.pull, options);
    this.#note(kind, agent, stage, { thread: this.pull, key: `review:${this.hub.id}:${id}` });
  }

  #noteEvent(kind, agent, stage, thread) {
    this.#note(kind, agent, stage, { thread, key: `event:${this.hub.id}:${thread.events.at(-1).id}` });
  }

  #dispatch() {
    const { hub, output, source } = this;
    const plan = [
      dispatchText({ output, input: source?.output }),
      dispatchText({ agent: "editor", output }),
      dispatchText({ agent: "checker-1", output: "无", signer: "deputy" }),
    ].join("\n\n");
    const inBody = this.#pick([true, false]);
    this.issue = this.#user("lead").openIssue(hub, { title: `Chapter ${this.name}`, body: inBody ? plan : "" });
    const key = `issue:${hub.id}:${this.issue.number}`;
    if (inBody) this.#note("dispatch", "lead", undefined, { thread: this.issue, key });
    else this.#say("dispatch", "lead", undefined, plan);
    if (this.discusses) this.#aside(() => this.#say("discuss", "editor", undefined, "/bifrost bifrostPlot Why so?"));
    if (this.twist !== "cancel") this.#aside(() => this.#merge(), { once: () => this.#mayMerge() });
  }

  #mayMerge() {
    const isObjectedTo = this.acts.findLast(({ kind }) => kind === "reject" || kind === "sign")?.kind === "reject";
    return this.gate === "success" && !isObjectedTo && this.#asides.length === 1;
  }

  #merge() {
    const { merged, reason } = this.#user("lead").merge(this.pull);
    if (!merged) throw new Error(`#${this.pull.number} could not be merged: ${reason}`);
  }

  #push(agent, text) {
    this.#user(agent).push(this.hub, this.name, { [this.output]: text });
  }

  /** Nobody hands in or signs while the files are known to be wrong. */
  #whenSound(run) {
    return { run, once: () => this.gate !== "failure" && this.did("tamper").length === this.did("mend").length };
  }

  #answerCall(job) {
    const { agent, verb, stage } = job;
    this.#job = job;
    if (verb === "acknowledge" && agent === "writer" && this.ignoredCalls < this.silentCalls) {
      this.ignoredCalls++;
      return this.#plan();
    }
    const isTwisted = verb === "review and sign" && stage === this.twistStage && !this.#stagesSigned.has(stage);
    if (verb === "acknowledge") this.#work(job);
    else if (verb === "lock") this.#plan(this.#whenSound(() => this.#say("lock", agent, stage, "/lock")));
    else if (isTwisted && this.twist === "rejection") this.#plan(() => this.#reject(agent, stage));
    else this.#signAndLock(job, isTwisted);
    if (verb === "review and sign") this.#stagesSigned.add(stage);
  }

  #work({ agent, stage }) {
    const write = () => {
      this.#push(agent, `${this.name}, draft ${++this.#drafts}\n`);
      this.pull ??= this.#user(agent).openPull(this.hub, { head: this.name, body: `任务: #${this.issue.number}` });
    };
    const chat = this.#pick([
      () => this.#say("status", agent, stage, "/status"),
      () => this.#say("fail", agent, stage, `/fail other note ${this.acts.length}`),
      ...Array(6),
    ]);
    const handIn = this.#whenSound(() => this.#say("hand-in", agent, stage, "/sign"));
    // In the call's own second, what was said for the attempt before could not be told from what is said for this one.
    const ack = { at: this.#soon() + 1000, run: () => this.#say("ack", agent, stage, "/ack") };
    const steps = [ack, chat, stage !== "C-audit" && write, handIn];
    this.#plan(...steps.filter(Boolean));
  }

  #signAndLock({ agent, stage }, isTwisted) {
    const isFirst = !this.#stagesSigned.has(stage);
    const sign = () =>
      isFirst && this.#pick([true, false])
        ? this.#review("sign", agent, stage, "approve")
        : this.#say("sign", agent, stage, `/sign ${stage}`);
    const lock = () => {
      const thread = this.#pick([this.issue, this.pull, undefined]);
      if (!isFirst || !thread || thread.labels.includes("@lock")) return this.#say("lock", agent, stage, "/lock");
      this.#user(agent).label(thread, "@lock");
      this.#noteEvent("lock", agent, stage, thread);
    };
    const steps = [this.#whenSound(sign), this.#whenSound(lock)];
    const twist = { objection: this.#object, tampering: this.#tamper, cancel: this.#cancel }[this.twist];
    if (isTwisted && twist) {
      // Somebody else steps in just after the signature or the lock, without the signer noticing.
      const step = this.#pick(steps);
      const { run } = step;
      step.run = () => {
        run();
        this.#aside(() => twist.call(this, stage));
      };
    }
    this.#plan(...steps);
  }

  #tryAgain(login) {
    const { agent, verb, stage } = this.#job ?? {};
    if (!agent || loginOf(agent) !== login) return;
    const say = (kind, text) => this.#whenSound(() => this.#say(kind, agent, stage, text()));
    const again =
      verb === "acknowledge"
        ? [say("hand-in", () => "/sign")]
        : [say("sign", () => `/sign ${stage} ${this.pull.headSha}`), say("lock", () => "/lock")];
    if (this.#steps.length < again.length) this.#plan(...this.#steps, ...again);
  }

  #reject(agent, stage) {
    const reason = `${this.name} is too thin`;
    if (this.#pick([true, false])) this.#review("reject", agent, stage, "requestChanges", { body: reason });
    else this.#say("reject", agent, stage, `/reject ${reason}`);
  }

  #object(stage) {
    this.#reject("deputy", stage);
  }

  #tamper(stage) {
    const locked = this.hub.read(this.output, this.pull.headSha);
    this.#push("writer", "changed behind the lock\n");
    this.#note("tamper", "writer", stage);
    const mend = () => {
      this.#push("writer", locked);
      this.#note("mend", "writer", stage);
    };
    this.#aside(mend, { once: () => this.gate === "failure" });
  }

  #cancel(stage) {
    if (this.#pick([true, false])) return this.#say("cancel", "lead", stage, "/cancel not needed");
    this.#user("lead").close(this.issue, "not_planned");
    this.#noteEvent("cancel", "lead", stage, this.issue);
  }
}

export const stages = ["A-draft", "B-refine", "C-audit", "D-sign"];
