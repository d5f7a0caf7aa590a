import { readFileSync } from "node:fs";
import { agentsOf, type Roster, rosterPath, sameName } from "../../protocol/identity/roster.ts";
import type { Repo, Sandbox, User } from "../../sandbox/index.ts";
import { UsageError } from "../../server/usage-error.ts";
import { readConfig } from "../../syntax/roster-file.ts";
import { decodeText } from "../../text/decode.ts";
import { applyRuleset, createLabels } from "../init/repository.ts";
import { pointerText } from "../init/roster.ts";
import { personalClient } from "../setup/client.ts";

export const hubName = "acme/hub";

const standardRoster = `language: en
agents:
  lead: { role: controller, github: lead-agent }
  deputy: { role: deputy, github: deputy-agent }
  writer: { role: worker, github: writer-agent }
  editor: { role: worker, github: editor-agent }
  checker: { role: verifier, github: checker-agent }
# Long enough for a person who is reading the manual between commands.
timeouts: { ack: 2h, silence: 8h }
`;

export interface RosterFile {
  text: string;
  roster: Roster;
}

export interface Workspace {
  hub: Repo;
  /** The hub, then its content and memory repositories. */
  repos: Repo[];
  /** An admin of them all, who is not on the roster. */
  maintainer: User;
}

export function readRoster(path: string | undefined): RosterFile {
  let text: string | undefined = standardRoster;
  try {
    if (path !== undefined) text = decodeText(readFileSync(path));
  } catch (error) {
    throw new UsageError(`Can't read the roster: ${(error as Error).message}`);
  }
  if (text === undefined) throw new UsageError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  const config = readConfig(text);
  if (config.kind === "roster") return { text, roster: config.roster };
  if (config.kind === "broken") throw new UsageError(`${path}:${config.fault.line}: ${config.fault.cause}`);
  throw new UsageError(`${path} lists no agents. Give the hub's ${rosterPath}.`);
}

/** Makes the repositories and accounts that the roster names, and sets them up as `paidan init --apply` does. */
export async function createWorkspace(sandbox: Sandbox, { text, roster }: RosterFile): Promise<Workspace> {
  for (const { login } of agentsOf(roster)) if (login) sandbox.user(login);
  const create = (name: string, config: string): Repo =>
    sandbox.createRepo(name, { files: { "README.md": `# ${name}\n`, [rosterPath]: config } });
  const hub = create(hubName, text);
  const repos = [hub];
  for (const name of [...roster.repositories, roster.memory ?? hubName]) {
    if (!repos.some(({ fullName }) => sameName(fullName, name))) repos.push(create(name, pointerText(hubName)));
  }
  const maintainer = sandbox.user("hub-maintainer");
  const github = personalClient(sandbox.url, maintainer.token());
  for (const repo of repos) {
    const where = { owner: repo.owner.login, repo: repo.name };
    repo.setRole(maintainer, "admin");
    await createLabels(github, where);
    await applyRuleset(github, where, sandbox.app.appId, true);
  }
  return { hub, repos, maintainer };
}
