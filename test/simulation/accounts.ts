import { roster } from "../support/team.ts";

export const stages = ["A-draft", "B-refine", "C-audit", "D-sign"];

const sharers = ["writer", "spare", "checker-1"];

/** Who writes from which login, and who uses the agents' API. */
export class Accounts {
  /** With `sharing` (`allow` or `named`), A's owner, its backup and its signer are on one login. */
  constructor({ sharing, apiUsers = [] } = {}) {
    Object.assign(this, { sharing, apiUsers });
  }

  static from(random) {
    const sharing = random.pick("cast", [undefined, undefined, "allow", "named"]);
    return new Accounts({ sharing, apiUsers: ["editor", "deputy", "lead"].filter(() => random.chance("cast", 0.25)) });
  }

  get roster() {
    if (!this.sharing) return roster;
    const shared = roster
      .replace("checker-*", "checker-1")
      .replace(/writer-account|spare-account|checker\[bot\]/g, "crew");
    return `sharedAccounts: ${this.sharing}\n${shared}`;
  }

  shares(agent) {
    return this.sharing !== undefined && sharers.includes(agent);
  }

  loginOf(agent) {
    if (this.shares(agent)) return "crew";
    return agent.startsWith("checker") ? "checker[bot]" : `${agent}-account`;
  }
}
