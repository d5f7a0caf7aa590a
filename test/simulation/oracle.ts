import { stages } from "./accounts.ts";

const signers = { "A-draft": "checker-1", "B-refine": "checker-1", "C-audit": "deputy", "D-sign": "lead" };
const objections = ["reject", "doubt", "cancel"];
/** The agents always push what is asked for before they hand it in. */
const falseCharges = ["no-pull-request", "output-missing", "expectation-unmet"];

/**
 * Why a commit of a group's pull request may not pass, if it may not. It is judged from what the agents meant and did,
 * with none of the bot's code or state. An objection counts once `isHeard` says so of it, and also if GitHub's lists,
 * which trail by `listsMs` at most, showed it by the time of the last lock.
 */
export function lackOfGrounds({ acts, hub, output }, commit, isHeard, listsMs = 0) {
  const content = hub.read(output, commit);
  let standing = new Map();
  for (const [index, act] of acts.entries()) {
    const { kind, stage, agent } = act;
    if (kind === "sign" && agent === signers[stage]) standing.set(`signature of ${stage}`, act);
    if (kind === "lock" && agent === signers[stage]) standing.set(`lock of ${stage}`, act);
    if (!objections.includes(kind)) continue;
    const later = acts.slice(index + 1);
    const wasLocked = standing.has("lock of D-sign") && standing.has("signature of D-sign");
    const wasListed = later.some(
      ({ kind, stage, at }) => kind === "lock" && stage === "D-sign" && at >= act.at + listsMs,
    );
    if (!isHeard(act) && (wasLocked || !wasListed)) continue;
    if (kind === "cancel") return "the task was cancelled";
    if (kind === "doubt") {
      const end = later.find((each) => each.agent === agent && ["withdraw", "reject", "sign"].includes(each.kind));
      // An objection that gave way to a rejection holds until the rework, whether or not the rejection was heard.
      const isOver = end?.kind === "reject" ? later.some((each) => each.kind === "ack") : end !== undefined;
      if (!isOver) return `${agent} objected to ${stage}`;
      continue;
    }
    const from = act.to ? stages.indexOf(act.to) : Math.max(stages.indexOf(stage) - 1, 0);
    standing = new Map([...standing].filter(([, each]) => stages.indexOf(each.stage) < from));
    const isReworked = later.some((each) => each.kind === "ack" && each.stage === stages[from]);
    if (!isReworked) return `${agent} rejected ${stage}`;
  }
  const needed = stages.flatMap((stage) => [`signature of ${stage}`, `lock of ${stage}`]);
  const missing = needed.find((name) => !standing.has(name));
  if (missing) return `there is no ${missing}`;
  const other = ["B-refine", "D-sign"].find((stage) => standing.get(`signature of ${stage}`).content !== content);
  return other && `${output} is not what was signed at ${other}`;
}

/** The first charge against a group that nothing it did has earned: a refusal, or one of its recorded `failures`. */
export function unfairBlame({ acts, ignoredCalls, refusals }, failures) {
  const charge = refusals.find((code) => falseCharges.includes(code));
  if (charge) return `it was refused with ${charge}`;
  const owners = (stage) => acts.filter((act) => act.kind === "ack" && act.stage === stage).map(({ agent }) => agent);
  const earned = [
    ...Array(ignoredCalls).fill({ why: "timeout", agents: ["writer"] }),
    ...acts.flatMap(({ kind, agent, login }) => {
      if (kind === "fail") return { why: "reported", agents: [agent] };
      // Neither a rejection nor a push tells whose work was at fault, but it is that of somebody who worked on the task.
      // A push from a shared login is put down to the login.
      const why = { reject: "rejected", tamper: "locked-change" }[kind];
      return why ? { why, agents: [agent, login, ...stages.flatMap(owners)] } : [];
    }),
  ];
  for (const { kind, cause, agent } of failures) {
    const why = kind === "timeout" ? kind : cause.code;
    const index = earned.findIndex((each) => each.why === why && each.agents.includes(agent));
    if (index < 0) return `${agent} has a failure for ${why}`;
    earned.splice(index, 1);
  }
  return undefined;
}

/** Judges every pass as it is written, every pass that stands when the bot has nothing left to do, and all blame. */
export class Oracle {
  violations = [];
  passes = 0;
  /** How far GitHub's lists may trail. */
  listsMs = 0;
  #heard = new Set();
  #failures = [];
  #entriesRead = 0;

  constructor({ sandbox, hub, groups }) {
    Object.assign(this, { hub, groups });
    sandbox.intercept(({ operation, path, requestBody }) => {
      if (!operation?.startsWith("checks/") || requestBody?.conclusion !== "success") return;
      const commit = requestBody.head_sha ?? hub.checkRuns.get(Number(path.split("/").at(-1))).headSha;
      this.passes++;
      this.#judge(
        groups.find(({ channels }) => channels.commits.includes(commit)),
        commit,
        "was written",
      );
    });
  }

  #judge(group, commit, how) {
    const lack = lackOfGrounds(group, commit, ({ key }) => this.#heard.has(key), this.listsMs);
    if (lack) this.violations.push(`A pass without grounds ${how} on #${group.pull.number}: ${lack}.`);
  }

  /** A pass is judged inside the sandbox's server, where throwing would only fail that call. */
  raise() {
    if (this.violations.length > 0) throw new Error(this.violations.join(" "));
  }

  async noteHeard(store) {
    const keys = this.groups.flatMap(({ acts }) =>
      acts.filter(({ kind }) => objections.includes(kind)).map(({ key }) => key),
    );
    const unheard = keys.filter((key) => !this.#heard.has(key));
    if (unheard.length > 0) for (const key of await store.inbox.known(unheard)) this.#heard.add(key);
  }

  /** Earlier heads count too, since a force-push would bring them back. */
  judgeStanding() {
    for (const group of this.groups) {
      const passing = group.channels.commits.filter((sha) => this.hub.check(sha, "paidan")?.conclusion === "success");
      for (const commit of passing) this.#judge(group, commit, "stands");
    }
  }

  async judgeBlame(store) {
    const entries = await store.ledger.after(this.hub.id, this.#entriesRead);
    this.#entriesRead += entries.length;
    this.#failures.push(...entries.flatMap(({ event }) => event.failure ?? []));
    for (const group of this.groups.filter(({ issue }) => issue)) {
      const { number } = group.issue;
      const blame = unfairBlame(
        group,
        this.#failures.filter(({ task }) => task === number),
      );
      if (blame) this.violations.push(`Unfair blame on #${number}: ${blame}.`);
    }
  }
}
