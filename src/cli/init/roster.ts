import type { Language } from "../../protocol/identity/roster.ts";
import { type PresetName, presets } from "./presets.ts";

/** No GitHub login starts with an underscore, so a placeholder that is left in can never be claimed by a stranger. */
export function isPlaceholder(login: string): boolean {
  return login.startsWith("_");
}

const plainAgents = `  writer: # writes only the outputs of its own dispatch
    role: worker
    github: _writer-login_
    backup: editor # takes over if the writer stays silent
  editor:
    role: worker
    github: _editor-login_
  "checker-*": # checker-1, checker-2 and so on; they write only under reviewArea
    role: verifier
    github: _checker-login_
`;

const signingLocks = "lock: { onSign: true } # a signature also locks its stage\n";

/** A preset sets some of these, and then they are not shown twice. */
const defaults = [
  "repositories: [] # content repositories, such as [acme/novel]; run paidan init --hub in each",
  "reviewArea: [reviews/]",
  "timeouts: { ack: 5m, silence: 30m, sign: 24h }",
  "onReject: previous # or writer: a rejection of C or D goes back to B",
  "requireChecks: [] # other checks that must be green before the last signature",
  "forbid: [] # words that outputs may not hold",
  "lock: { onSign: false, afterMerge: keep } # afterMerge: release frees the files",
  "outsiders: allow # or block: strangers' pull requests need approval",
  "records: { branch: null } # null is the default branch",
  "memory: null # the repository that keeps LESSONS.md",
  "bifrost: { targets: {}, dormantAfter: 24h } # targets such as { main: lead }",
];

const examples = [
  "flows: { short: { A: { owner: [writer, editor], signer: checker-1 } } } # who does each stage",
  "defaultFlow: short # with a flow, a dispatch needs only three lines",
  "checks: [ci] # the checks that a dispatch may expect to be green",
  "merge: auto # the bot merges a task once the controller has signed it",
  "mergeMethod: squash",
  "selfSign: false # no stage's owner may be its signer",
  "policy: [STYLE.md] # files that go into every prompt of paidan work",
  "stageLabels: false # issues get no label for their stage",
];

export interface RosterOptions {
  controller?: string;
  language: Language;
  preset?: PresetName;
}

export function rosterText({ controller = "_your-login_", language, preset }: RosterOptions): string {
  const { agents, settings } = preset ? presets[preset] : { agents: plainAgents, settings: undefined };
  const flows = settings
    ? `\n# A flow says who does each stage, so that a dispatch needs only three lines.\n${settings}${signingLocks}`
    : "";
  const commented = (lines: string[]): string =>
    lines.flatMap((line) => (flows.includes(`\n${line.split(":", 1)}:`) ? [] : [`# ${line}\n`])).join("");
  return `# The roster of this hub. paidan reads it from the default branch only.
language: ${language} # of the bot's replies: zh or en

# Replace each _placeholder_ with a GitHub login, and delete the agents that you don't have.
# Agents may share a login, or have none and use an API token.
agents:
  lead: # dispatches, signs the last stage and unlocks; exactly one
    role: controller
    github: ${JSON.stringify(controller)}
${agents}${flows}
# Agents that share a login say who they are in each command, as in "/sign as lead".
# With allow, the default, paidan infers it. With refuse, they need an API token to sign.
sharedAccounts: named

# Dispatches that the controller adds to COORDINATION.md open tasks.
plans: coordination

# Other settings, at their defaults:
${commented(defaults)}
# Examples of settings that you can add:
${commented(examples)}`;
}

export function pointerText(hub: string): string {
  return `# This repository's tasks are kept in a hub, whose roster must list it under repositories.\nhub: ${hub}\n`;
}
