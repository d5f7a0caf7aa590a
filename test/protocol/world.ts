import { ruleBrokenBy } from "../../src/ledger/rules.ts";
import { dismissApproval } from "../../src/protocol/commands/approvals.ts";
import { decide } from "../../src/protocol/decide.ts";
import { finishDecision } from "../../src/protocol/finish-decision.ts";
import { recheck } from "../../src/protocol/gate/recheck.ts";
import { observeChecks } from "../../src/protocol/gate/required-checks.ts";
import { milliseconds, rosterSchema } from "../../src/protocol/identity/roster.ts";
import { expire } from "../../src/protocol/lifecycle/timeouts.ts";
import { Changeset } from "../../src/protocol/model/changeset.ts";
import { codeOf } from "../../src/protocol/model/refusals.ts";
import { MemoryState } from "../../src/protocol/model/state.ts";
import { turnOf } from "../../src/protocol/model/turn.ts";
import { observeBranch } from "../../src/protocol/observe/branches.ts";
import { observeIssue } from "../../src/protocol/observe/issues.ts";
import { observePull } from "../../src/protocol/observe/pulls.ts";
import { readComment } from "../../src/syntax/comment.ts";
import { readOptionsFor } from "../../src/syntax/results.ts";
import { measure } from "../../src/text/measure.ts";
import { digest, Repository } from "./repository.ts";

export const hub = { id: 1, name: "acme/hub" };
export const novel = { id: 2, name: "acme/novel" };

/** Each writes from a login that is its id. The login `admin` is a maintainer, and any other a stranger. */
const agents = {
  lead: { role: "controller", github: "lead" },
  deputy: { role: "deputy", github: "deputy" },
  writer: { role: "worker", github: "writer" },
  editor: { role: "worker", github: "editor" },
  spare: { role: "worker", github: "spare" },
  auditor: { role: "verifier", github: "auditor" },
  checker: { role: "verifier", github: "checker" },
};

const accountOf = (who) =>
  typeof who === "string" ? { login: who, id: Number.parseInt(digest(who).slice(0, 8), 16) } : who;

/** The rules with no GitHub and no database. It drives them as the engine does, and checks each event as `verify` does. */
export class World {
  state = new MemoryState();
  replayed = new MemoryState();
  events = [];
  timers = new Map();
  /** The latest call to each task. */
  calls = new Map();
  pulls = new Map();
  now = Date.parse("2026-03-01T08:00:00Z");
  maintainers = ["admin"];
  tokens = [];
  green = [];
  red = [];
  /** GitHub's activity list, oldest first. */
  pushes = [];
  clock = { outages: [] };
  /** Facts that a test answers differently. */
  overrides = {};
  /** The changeset of the latest step. */
  last;

  static async create({ files, ...roster } = {}) {
    const world = new World();
    world.repos = { [hub.id]: new Repository(files), [novel.id]: new Repository() };
    await world.emit({ type: "RepositoriesLinked", hub, content: [novel] });
    await world.setRoster(roster);
    return world;
  }

  facts() {
    const { repos } = this;
    return {
      now: this.now,
      pull: async ({ number }) => this.pulls.has(number) && { ...this.pulls.get(number) },
      change: async (repo, { base, baseCommit, head }) =>
        repos[repo].change(baseCommit ?? repos[repo].tips.get(base), head),
      tree: async (repo, commit) => repos[repo].tree(commit),
      tip: async (repo, branch) => repos[repo].tips.get(branch ?? "main"),
      defaultBranch: async () => "main",
      doubt: () => {},
      measure: async (_, files, options) => {
        const texts = files.flatMap(([, text]) => text ?? []);
        return { measure: await measure(texts, options), skipped: [] };
      },
      sha256: async (_, text) => digest(text, "sha256"),
      checkRuns: async () => [
        ...this.green.map((name) => ({ name, state: "success" })),
        ...this.red.map((name) => ({ name, state: "failed", title: "2 tests failed", url: "https://ci.example/1" })),
      ],
      statuses: async () => [],
      pushes: async (_, branch) => this.pushes.filter((push) => (branch ?? push.branch) === push.branch).toReversed(),
      isMaintainer: async (_, { login }) => this.maintainers.includes(login),
      hasToken: async (agent) => this.tokens.includes(agent),
      clock: async () => this.clock,
      ...this.overrides,
    };
  }

  tick() {
    this.now += 2000;
    return this.now;
  }

  /** One decision, committed. `at` is GitHub's stamp on the act. */
  async step(run, at = this.tick()) {
    const changeset = new Changeset(this.state, this.facts(), at);
    const result = await run(changeset);
    for (const event of changeset.events) {
      const broken = await ruleBrokenBy(event, this.replayed);
      if (broken) throw new Error(`The ledger would not verify: ${broken}`);
      await this.replayed.apply(JSON.parse(JSON.stringify(event)));
    }
    this.events.push(...changeset.events);
    for (const entry of changeset.changes()) this.state.put(entry);
    for (const [key, due] of changeset.timers) this.timers.set(key, due);
    for (const [task, turn] of changeset.turns) this.calls.set(task, turn);
    this.last = changeset;
    return result;
  }

  observe(run, at) {
    return this.step((changeset) => Promise.resolve(run(changeset)).then(() => finishDecision(changeset)), at);
  }

  emit(event) {
    return this.observe((changeset) => changeset.emit(event));
  }

  setRoster(changes) {
    const all = Object.entries({ ...agents, ...changes.agents }).filter(([, agent]) => agent);
    this.roster = rosterSchema.parse({ ...changes, agents: Object.fromEntries(all) });
    return this.emit({ type: "RosterChanged", roster: this.roster });
  }

  /** Issues are numbered below 100, and pull requests above. `who` is a login, an account or `{ agent }` for a token. */
  actOf(who, { on = 1, repo, late = false, review, comment, edit, author } = {}) {
    const thread = { repo: repo ?? this.pulls.get(on)?.repo ?? hub.id, number: on };
    const from = who.agent ? who : { account: accountOf(who) };
    return { from, thread, isPull: this.pulls.has(on), title: `Task ${on}`, late, review, comment, edit, author };
  }

  /** Says a comment's text, or requests. Answers "ok" or the refusal's code, and keeps the rest in `outcome`. */
  async say(who, what, options = {}) {
    const { requests, problems } =
      typeof what === "string" ? await readComment(what, readOptionsFor(this.roster)) : { requests: [what].flat() };
    this.outcome = await this.step(
      (changeset) => decide(changeset, this.actOf(who, options), requests, problems),
      options.at,
    );
    return this.outcome.refusal ? codeOf(this.outcome.refusal) : "ok";
  }

  /** Says what a history takes for granted. */
  async must(who, what, options) {
    if ((await this.say(who, what, options)) !== "ok") {
      throw new Error(`${JSON.stringify([who, what])} was refused: ${JSON.stringify(this.outcome.refusal)}`);
    }
  }

  approve(who, on = 101, { commit = this.head(on), ...options } = {}) {
    this.lastReview = (this.lastReview ?? 0) + 1;
    return this.say(who, { kind: "sign" }, { on, review: { id: this.lastReview, commit }, ...options });
  }

  dismiss(on = 101, by = { review: this.lastReview }) {
    return this.observe((changeset) => dismissApproval(changeset, this.actOf("lead", { on }).thread, by));
  }

  issue(who, change, on = 1) {
    return this.observe((changeset) => observeIssue(changeset, this.actOf(who, { on }), change));
  }

  /** Changes a pull request on GitHub. With `unheard`, its webhook is lost. */
  async edit(number, changes, { by, unheard } = {}) {
    const at = this.tick();
    const pull = { ...this.pulls.get(number), ...changes, updatedAt: at };
    pull.baseBranch = pull.base;
    this.pulls.set(number, pull);
    const push = by && { head: pull.head, at, seenAt: at, by: accountOf(by) };
    if (push) this.pushes.push({ branch: pull.headRef, commit: pull.head, at, by: push.by });
    if (!unheard) await this.observe((changeset) => observePull(changeset, { repo: pull.repo, number }, { push }), at);
  }

  async open(who, files, { task = 1, repo = hub.id, leaks, ...changes } = {}) {
    const number = 101 + this.pulls.size;
    const baseCommit = this.repos[repo].tips.get("main");
    const head = this.repos[repo].commit(baseCommit, files, { leaks });
    const references = task ? [{ number: task, form: "task" }] : [];
    const pull = {
      repo,
      number,
      author: accountOf(who),
      state: "open",
      draft: false,
      branch: `work-${number}`,
      headRef: `work-${number}`,
      base: "main",
    };
    await this.edit(number, { ...pull, head, baseCommit, references, ...changes }, { by: who });
    return number;
  }

  push(files, on = 101, { leaks, ...options } = {}) {
    const { repo, head, author } = this.pulls.get(on);
    return this.edit(on, { head: this.repos[repo].commit(head, files, { leaks }) }, { by: author, ...options });
  }

  rebase(on = 101) {
    const { repo, head, base, author } = this.pulls.get(on);
    return this.edit(on, { head: this.repos[repo].replay(base, head) }, { by: author });
  }

  merge(on = 101, options = {}) {
    const { repo, head, base } = this.pulls.get(on);
    const { tips } = this.repos[repo];
    const [baseCommit, commit] = [tips.get(base), this.repos[repo].replay(base, head, { merges: head })];
    tips.set(base, commit);
    const merge = { commit, at: this.now + 2000, by: accountOf("admin") };
    return this.edit(on, { state: "merged", baseCommit, merge }, options);
  }

  /** Tells the rules how far the hub's default branch has moved since `before`. */
  noticeMain(who, before) {
    const tip = this.repos[hub.id].tips.get("main");
    const push = { repo: hub.id, tip, ...this.repos[hub.id].change(before, tip), by: accountOf(who) };
    return this.step(async (changeset) => finishDecision(changeset, await observeBranch(changeset, push)));
  }

  pushToMain(who, files) {
    const repository = this.repos[hub.id];
    const before = repository.tips.get("main");
    repository.tips.set("main", repository.commit(before, files));
    return this.noticeMain(who, before);
  }

  /** Sets which checks are green and which red, and tells the rules as a webhook would. */
  report({ green = [], red = [] }, on = 101) {
    Object.assign(this, { green, red });
    return this.observe((changeset) => observeChecks(changeset, this.pulls.get(on).repo, this.head(on)));
  }

  /** Lets time pass, and fires each timer when it is due. */
  async wait(duration) {
    const end = this.now + milliseconds(duration);
    for (;;) {
      const [next] = [...this.timers].filter(([, due]) => due <= end).sort(([, a], [, b]) => a - b);
      if (!next) break;
      this.now = Math.max(this.now, next[1]);
      this.timers.delete(next[0]);
      const [kind, id] = next[0].split(":");
      await this.observe(
        (changeset) => (kind === "pull" ? recheck(changeset, id) : expire(changeset, Number(id))),
        this.now,
      );
    }
    this.now = end;
  }

  all(kind) {
    return this.state.entries().flatMap((entry) => (entry.kind === kind ? [entry.document] : []));
  }

  task(number = 1) {
    return this.all("task").find((task) => task.number === number);
  }

  attempt(number = 1) {
    return this.task(number).stages[this.task(number).current].attempt;
  }

  head(on = 101) {
    return this.pulls.get(on).head;
  }

  verdict(on = 101) {
    return this.all("pull").find(({ number }) => number === on).verdict;
  }

  /** The conclusion or, for a failure, its reasons, such as `outside-outputs b.md`. */
  gate(on = 101) {
    const { conclusion, reasons } = this.verdict(on);
    return conclusion === "failure"
      ? reasons.map(({ code, path }) => (path ? `${code} ${path}` : code)).join(", ")
      : conclusion;
  }

  /** Such as `writer ack A`. */
  turn(number = 1) {
    const turn = turnOf(this.task(number), this.roster);
    return turn && `${turn.agent} ${turn.action} ${turn.stage[0]}`;
  }

  /** Whom the latest step called to a task. */
  called(number = 1) {
    return this.last.turns.get(number)?.agent;
  }

  /** Such as `timeout no-ack writer`. */
  failures() {
    return this.all("failure").map(({ kind, cause, agent }) => `${kind} ${cause.code} ${agent}`);
  }

  alerts() {
    return this.last.notices.flatMap(({ kind, failure }) => (kind === "alert" ? [failure.cause.code] : []));
  }
}
