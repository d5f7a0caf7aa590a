import { dispatchText } from "../support/team.ts";
import { Accounts, stages } from "./accounts.ts";
import { Channels } from "./channels.ts";
import { doubt, heading, reject, signAndLock, work } from "./turns.ts";

export const twists = ["rejection", "veto", "doubt", "tampering", "silence", "waiting", "cancel", "hesitation"];

const twistStages = { tampering: ["C-audit", "D-sign"], veto: ["D-sign"], doubt: [...stages, "D-sign", "D-sign"] };
const callPattern = /^@\S+ Task #\d+: (\S+) must (acknowledge|review and sign|lock) ([A-D]-\w+)\./;
const refusalPattern = /^@(\S+) \*\*Not done\*\* \(`([\w-]+)`\)/;
/** Refusals after which the same agent has to try again. The others say that the task has moved on. */
const mendable = ["name-commit", "content-changed", "gate-broken", "not-signed"];

/**
 * The agents of one task. They know only what GitHub and the API show, and try nothing again unless it was refused: an
 * act that the bot loses stops the task.
 */
export class AgentGroup {
  ignoredCalls = 0;
  /** The codes of the refusals that they got. */
  refusals = [];
  issue = undefined;
  pull = undefined;
  #read = new Set();
  #job = undefined;
  #steps = [];
  #asides = [];
  #stagesSigned = new Set();

  /** `source` is the group whose output a waiting task reads. One that `discusses` has the bot open an issue. */
  constructor({
    sandbox,
    hub,
    clock,
    random,
    accounts = new Accounts(),
    api,
    name,
    twist,
    twistStage,
    source,
    discusses,
  }) {
    Object.assign(this, { sandbox, hub, clock, random, accounts, api, name, twist, source, discusses });
    this.output = `chapters/${name}.md`;
    this.channels = new Channels(this);
    this.twistStage = twistStage ?? this.pick(twistStages[twist] ?? stages);
    this.silentCalls = twist === "silence" ? this.pick([1, 2]) : 0;
    this.#aside({ run: () => this.#dispatch(), once: () => !source || source.card });
  }

  get acts() {
    return this.channels.acts;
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

  pick(choices) {
    return this.random.pick(`crew ${this.name}`, choices);
  }

  /** Whether its agents show a habit this time. */
  does(habit, odds) {
    return this.random.chance(`${habit} of ${this.name}`, odds);
  }

  /** Nobody hands in or signs while the files are known to be wrong. */
  whenSound(run) {
    return { run, once: () => this.gate !== "failure" && this.did("tamper").length === this.did("mend").length };
  }

  /** Takes one step if any is due. */
  step() {
    this.look();
    const step = this.#ready().find(({ at }) => at <= this.clock.time);
    if (!step) return false;
    const isTurn = step === this.#steps[0];
    this.#steps = this.#steps.filter((each) => each !== step);
    this.#asides = this.#asides.filter((each) => each !== step);
    step.run();
    if (isTurn && this.#steps[0]) this.#steps[0] = this.#timed(this.#steps[0]);
    return true;
  }

  /** Reads what is new on the task's threads. */
  look() {
    const isNew = (comment) =>
      !this.#read.has(comment) && (comment.author === this.sandbox.bot || comment.reactions.includes("confused"));
    const comments = [this.issue, this.pull].flatMap((thread) => thread?.comments.filter(isNew) ?? []);
    for (const comment of comments.sort((a, b) => a.id - b.id)) {
      this.#read.add(comment);
      const [, agent, verb, stage] = callPattern.exec(comment.body) ?? [];
      const [, login, code] = refusalPattern.exec(comment.body) ?? [];
      if (agent) this.#answerCall({ agent, verb, stage, call: comment.id });
      else if (code) this.refused(login, code);
      else if (comment.author !== this.sandbox.bot && this.#isOfJob(comment)) this.#tryAgain(comment.author.login);
    }
  }

  refused(login, code) {
    this.refusals.push(code);
    if (mendable.includes(code)) this.#tryAgain(login);
  }

  #isOfJob(comment) {
    const { kind } = this.acts.find((act) => act.comment === comment);
    return comment.id > this.#job?.call && !["doubt", "near miss", "repeat"].includes(kind);
  }

  #ready() {
    if (this.channels.isSending) return [];
    const isIdle = this.did("cancel").length > 0 || this.pull?.merged || this.channels.awaitsOutcome;
    return [...(isIdle ? [] : this.#steps.slice(0, 1)), ...this.#asides].filter(({ once }) => !once || once());
  }

  #timed(step) {
    const at = this.clock.time + (step.waitMs ?? 0) + this.pick([0, 0, 0, 0, 300, 300, 1000, 4000]);
    return { ...(step.run ? step : { run: step }), at };
  }

  #plan(...steps) {
    this.#steps = steps.filter(Boolean).map((step) => this.#timed(step));
  }

  /** Something done beside the turn, which a new call does not cancel. */
  #aside(step) {
    this.#asides.push(this.#timed(step));
  }

  #dispatch() {
    const { hub, output, source, channels } = this;
    const expect = `结构: ${heading}`;
    const plan = [
      dispatchText({ output, expect, input: source?.output }),
      dispatchText({ agent: "editor", output, expect }),
      dispatchText({ agent: "checker-1", output: "无", signer: "deputy" }),
    ].join("\n\n");
    const inBody = this.does("dispatch in the body", 0.5);
    this.issue = channels.user("lead").openIssue(hub, { title: `Chapter ${this.name}`, body: inBody ? plan : "" });
    if (inBody) channels.note("dispatch", "lead", undefined, { key: `issue:${hub.id}:${this.issue.number}` });
    else channels.post("dispatch", "lead", undefined, plan);
    if (this.discusses)
      this.#aside(() => channels.post("discuss", "editor", undefined, "/bifrost bifrostPlot Why so?"));
    if (this.twist !== "cancel") this.#aside({ run: () => this.#merge(), once: () => this.#mayMerge() });
  }

  #mayMerge() {
    const isObjectedTo = this.acts.findLast(({ kind }) => kind === "reject" || kind === "sign")?.kind === "reject";
    return this.gate === "success" && !isObjectedTo && this.#asides.length === 1;
  }

  #merge() {
    const { merged, reason } = this.channels.user("lead").merge(this.pull);
    if (!merged) throw new Error(`#${this.pull.number} could not be merged: ${reason}`);
  }

  #answerCall(job) {
    const { agent, verb, stage } = job;
    this.#job = job;
    if (verb === "acknowledge" && agent === "writer" && this.ignoredCalls < this.silentCalls) {
      this.ignoredCalls++;
      this.#plan();
    } else if (verb === "acknowledge") this.#plan(...work(this, job));
    else if (verb === "lock") this.#plan(this.whenSound(() => this.channels.say("lock", agent, stage, "/lock")));
    else this.#review(job);
  }

  #review(job) {
    const { agent, stage } = job;
    const isFirst = !this.#stagesSigned.has(stage);
    // A second call drops the steps of the first, and a task that is to be cancelled has no other end.
    const twist = (isFirst || this.twist === "cancel") && stage === this.twistStage ? this.twist : undefined;
    this.#stagesSigned.add(stage);
    if (twist === "rejection") return this.#plan(() => reject(this, agent, stage));
    if (twist === "hesitation") return this.#plan(() => this.#hesitate(job));
    // Before D, the doubt comes first, so that it is plain which stage it holds up.
    const objector = agent === "deputy" ? "lead" : "deputy";
    if (twist === "doubt" && stage !== "D-sign") {
      return this.#plan(() => this.#aside(doubt(this, objector, stage, false)), ...signAndLock(this, job, { isFirst }));
    }
    // Somebody else steps in just after the signature or the lock, without the signer noticing.
    const stepIn = {
      veto: () => reject(this, objector, stage, { onGitHub: true }),
      doubt: () => this.#aside(doubt(this, objector, stage, this.does("insisting", 0.5))),
      tampering: () => this.#tamper(stage),
      cancel: () => this.#cancel(stage),
    }[twist];
    this.#plan(...signAndLock(this, job, { isFirst, after: stepIn && (() => this.#aside(stepIn)) }));
  }

  /** The signer itself objects, and then rejects properly, or withdraws and signs. */
  #hesitate(job) {
    const insists = this.does("insisting", 0.5);
    const rest = insists ? [] : signAndLock(this, job, { isFirst: false });
    this.#plan(doubt(this, job.agent, job.stage, insists), ...rest);
  }

  #tryAgain(login) {
    const { agent, verb, stage } = this.#job ?? {};
    if (!agent || this.accounts.loginOf(agent) !== login) return;
    // On a shared login, the refusal may be of what another agent said before this one's turn.
    const isOwn = ({ kind, ...act }) => act.agent === agent && act.stage === stage && kind !== "prose";
    if (!this.acts.some(isOwn)) return;
    const say = (kind, text) => this.whenSound(() => this.channels.say(kind, agent, stage, text()));
    const again =
      verb === "acknowledge"
        ? [say("hand-in", () => "/sign")]
        : [say("sign", () => `/sign ${stage} ${this.pull.headSha}`), say("lock", () => "/lock")];
    if (this.#steps.length < again.length) this.#plan(...this.#steps, ...again);
  }

  #tamper(stage) {
    const { channels } = this;
    const locked = this.hub.read(this.output, this.pull.headSha);
    channels.push("writer", "changed behind the lock\n");
    channels.note("tamper", "writer", stage);
    const mend = () => {
      channels.push("writer", locked);
      channels.note("mend", "writer", stage);
    };
    this.#aside({ run: mend, once: () => this.gate === "failure" });
  }

  #cancel(stage) {
    const { channels, issue } = this;
    if (this.did("cancel").length > 0) return;
    if (this.does("cancel by comment", 0.5)) return channels.post("cancel", "lead", stage, "/cancel not needed");
    channels.user("lead").close(issue, "not_planned");
    channels.noteEvent("cancel", "lead", stage, issue);
  }
}
