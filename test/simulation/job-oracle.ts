// What must hold of a plan's run, judged from GitHub and from what the agents did, with none of the bot's code or state.

/**
 * Why this commit of a crew's pull request may not be merged now, if it may not. A rejection counts once the bot has
 * heard it, and also once GitHub's lists, which trail by `listsMs` at most, must show it.
 */
export function lackOfGroundsToMerge({ acts, stages }, commit, isKnown) {
  const rejected = acts.findLastIndex((act) => act.kind === "reject" && isKnown(act));
  const since = acts.slice(rejected + 1);
  for (const stage of stages) {
    const missing = ["sign", "lock"].find(
      (kind) => !since.some((act) => act.kind === kind && act.stage === stage && act.commit === commit),
    );
    if (missing) return `there is no ${missing} of ${stage}`;
  }
  return acts.some((act) => act.kind === "success" && act.commit === commit) ? undefined : "its CI is not green";
}

/** The first call to work that came before a task that it depends on was merged. */
export function earlyStart(crews) {
  for (const { heading, issue, after } of crews) {
    const isCalled = issue?.comments.some(({ body }) => / must acknowledge /.test(body));
    const unmerged = crews.find((other) => after.includes(other.heading) && !other.pull?.merged);
    if (isCalled && unmerged) return `${heading} started before ${unmerged.heading} was merged`;
  }
  return undefined;
}

/** An agent with room for one stage that has acknowledged two and handed in neither. */
export function overworked(crews) {
  const atWork = crews.flatMap(({ acts }) => {
    const last = acts.findLast(({ kind }) => kind === "ack" || kind === "hand-in");
    return last?.kind === "ack" && last.stage === "A-draft" ? last.agent : [];
  });
  const twice = atWork.find((agent, index) => atWork.indexOf(agent) !== index);
  return twice && `${twice} has two stages in hand`;
}

export class JobOracle {
  violations = [];
  merges = 0;
  listsMs = 0;
  #heard = new Set();

  constructor({ sandbox, clock, crews }) {
    this.crews = crews;
    sandbox.intercept(({ operation, path, requestBody }) => {
      if (operation !== "pulls/merge") return;
      const crew = crews.find(({ pull }) => path.endsWith(`/pulls/${pull?.number}/merge`));
      const isKnown = ({ key, at }) => this.#heard.has(key) || at + this.listsMs < clock.time;
      const lack = crew.pull.merged ? "it is merged already" : lackOfGroundsToMerge(crew, requestBody.sha, isKnown);
      this.merges++;
      if (lack) this.violations.push(`The bot asked to merge ${crew.heading}, but ${lack}.`);
    });
  }

  async noteHeard(store) {
    const keys = this.crews.flatMap((crew) => crew.did("reject").map(({ key }) => key));
    if (keys.length > 0) for (const key of await store.inbox.known(keys)) this.#heard.add(key);
  }

  raise() {
    const doubled = this.crews.find(({ issues }) => issues.length > 1);
    const found = [earlyStart(this.crews), overworked(this.crews), doubled && `${doubled.heading} was opened twice`];
    const all = [...this.violations, ...found.filter(Boolean)];
    if (all.length > 0) throw new Error(all.join(" "));
  }
}
