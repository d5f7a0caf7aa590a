import { stages } from "./crew.ts";

const signers = { "A-draft": "checker-1", "B-refine": "checker-1", "C-audit": "deputy", "D-sign": "lead" };
const secondOf = ({ at }) => Math.floor(at / 1000);

/**
 * Why a commit of a crew's pull request may not pass, if it may not. It is judged from what the agents did on GitHub,
 * with none of the bot's code or state. An objection made after the last lock counts once `isHeard` says so of it.
 */
export function lackOfGrounds({ acts, hub, output }, commit, isHeard) {
  const content = hub.read(output, commit);
  let standing = new Map();
  for (const [index, act] of acts.entries()) {
    const { kind, stage, agent } = act;
    if (kind === "sign" && agent === signers[stage]) standing.set(`signature of ${stage}`, act);
    if (kind === "lock" && agent === signers[stage]) standing.set(`lock of ${stage}`, act);
    // The deputy may lock D, and a bare `/lock` does not say that it was meant for C. Nothing orders one second's acts.
    const signature = standing.get("signature of D-sign");
    const stray = acts.slice(0, index + 1).findLast((each) => each.kind === "lock" && each.agent === "deputy");
    if (signature && stray && secondOf(stray) === secondOf(signature))
      standing.set("lock of D-sign", { ...stray, stage: "D-sign" });
    if (kind !== "reject" && kind !== "cancel") continue;
    const wasLocked = standing.has("lock of D-sign") && standing.has("signature of D-sign");
    if (wasLocked && !isHeard(act)) continue;
    if (kind === "cancel") return "the task was cancelled";
    const from = Math.max(stages.indexOf(stage) - 1, 0);
    standing = new Map([...standing].filter(([, each]) => stages.indexOf(each.stage) < from));
    const isReworked = acts.slice(index).some((later) => later.kind === "ack" && later.stage === stages[from]);
    if (!isReworked) return `${agent} rejected ${stage}`;
  }
  const needed = stages.flatMap((stage) => [`signature of ${stage}`, `lock of ${stage}`]);
  const missing = needed.find((name) => !standing.has(name));
  if (missing) return `there is no ${missing}`;
  const other = ["B-refine", "D-sign"].find((stage) => standing.get(`signature of ${stage}`).content !== content);
  return other && `${output} is not what was signed at ${other}`;
}

/** Judges every pass as it is written, and every pass that stands when the bot has nothing left to do. */
export class Oracle {
  violations = [];
  passes = 0;
  #heard = new Set();

  constructor({ sandbox, hub, crews }) {
    Object.assign(this, { hub, crews });
    sandbox.intercept(({ operation, path, requestBody }) => {
      if (!operation?.startsWith("checks/") || requestBody?.conclusion !== "success") return;
      const commit = requestBody.head_sha ?? hub.checkRuns.get(Number(path.split("/").at(-1))).headSha;
      const crew = crews.find(({ name, pull }) => pull && hub.log(name).some(({ sha }) => sha === commit));
      this.passes++;
      this.#judge(crew, commit, "was written");
    });
  }

  #judge(crew, commit, how) {
    const lack = lackOfGrounds(crew, commit, ({ key }) => this.#heard.has(key));
    if (lack) this.violations.push(`A pass without grounds ${how} on #${crew.pull.number}: ${lack}.`);
  }

  /** A pass is judged inside the sandbox's server, where throwing would only fail that call. */
  raise() {
    if (this.violations.length > 0) throw new Error(this.violations.join(" "));
  }

  async noteHeard(store) {
    const objections = this.crews.flatMap((crew) => [...crew.did("reject"), ...crew.did("cancel")]);
    for (const key of await store.inbox.known(objections.map((act) => act.key))) this.#heard.add(key);
  }

  judgeStanding() {
    for (const crew of this.crews) if (crew.gate === "success") this.#judge(crew, crew.pull.headSha, "stands");
  }
}
