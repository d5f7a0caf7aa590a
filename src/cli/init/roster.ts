import type { Language } from "../../protocol/identity/roster.ts";

/** No GitHub login starts with an underscore, so a placeholder that is left in can never be claimed by a stranger. */
export function isPlaceholder(login: string): boolean {
  return login.startsWith("_");
}

/** Each commented setting shows its default. */
export function rosterText({
  controller = "_your-login_",
  language,
}: {
  controller?: string;
  language: Language;
}): string {
  return `# The roster of this hub. paidan reads it from the default branch only.
language: ${language} # of the bot's replies: zh or en

# Replace each _placeholder_ with a GitHub login, and delete the agents that you don't have.
# Agents may share a login, or have none and use an API token.
agents:
  lead: # dispatches, signs the last stage and unlocks; exactly one
    role: controller
    github: ${JSON.stringify(controller)}
  writer: # writes only the outputs of its own dispatch
    role: worker
    github: _writer-login_
    backup: editor # takes over if the writer stays silent
  editor:
    role: worker
    github: _editor-login_
  "checker-*": # checker-1, checker-2 and so on; they write only under reviewArea
    role: verifier
    github: _checker-login_

# Agents that share a login say who they are in each command, as in "/sign as checker-1".
# With allow, the default, paidan infers it. With refuse, they need an API token to sign.
sharedAccounts: named

# Other settings, at their defaults:
# repositories: [] # content repositories, such as [acme/novel]; run paidan init --hub in each
# reviewArea: [reviews/]
# timeouts: { ack: 5m, silence: 30m, sign: 24h }
# onReject: previous # or writer: a rejection of C or D goes back to B
# requireChecks: [] # other checks that must be green before the last signature
# forbid: [] # words that outputs may not hold
# selfSign: true # may a stage's owner be its signer
# lock: { onSign: false, afterMerge: keep } # afterMerge: release frees the files
# outsiders: allow # or block: strangers' pull requests need approval
# records: { branch: null } # null is the default branch
# memory: null # the repository that keeps LESSONS.md
# bifrost: { targets: {}, dormantAfter: 24h } # targets such as { ls1: editor }
`;
}

export function pointerText(hub: string): string {
  return `# This repository's tasks are kept in a hub, whose roster must list it under repositories.\nhub: ${hub}\n`;
}
