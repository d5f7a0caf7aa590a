import { agentsOf, isPattern, type Role, type Roster, sameName } from "../../protocol/identity/roster.ts";
import type { Sandbox } from "../../sandbox/index.ts";
import { newBoardLink } from "../../server/board/link.ts";
import type { Service } from "../../server/service.ts";
import type { Workspace } from "../demo/hub.ts";
import { createToken } from "../tokens.ts";

export interface AgentAccess {
  id: string;
  role: Role | "maintainer";
  login: string | null;
  githubToken: string | null;
  /** Null for a pattern, and for an agent on a shared login, whose comments would stop counting if it had a token. */
  paidanToken: string | null;
}

/** Every address and token of a running sandbox. `paidan sandbox --json` prints this. */
export interface Access {
  version: 1;
  githubApiUrl: string;
  paidanUrl: string;
  boardUrl: string;
  hub: string;
  cloneUrl: string;
  repositories: { name: string; cloneUrl: string }[];
  agents: AgentAccess[];
  maintainer: AgentAccess;
  dataFolder: string;
  envFile: string;
}

async function agentAccess(sandbox: Sandbox, { runtime }: Service, roster: Roster): Promise<AgentAccess[]> {
  const agents = agentsOf(roster);
  const access = [];
  for (const { id, role, login } of agents) {
    const sharesLogin = agents.some((other) => other.id !== id && sameName(other.login, login));
    access.push({
      id,
      role,
      login: login ?? null,
      githubToken: login ? sandbox.user(login).token() : null,
      paidanToken: sharesLogin || isPattern(id) ? null : await createToken(runtime.store, id),
    });
  }
  return access;
}

/** Makes the tokens and the board's link. The server must have read the roster. */
export async function grantAccess(
  sandbox: Sandbox,
  service: Service,
  { hub, repos, maintainer }: Workspace,
  roster: Roster,
): Promise<Omit<Access, "dataFolder" | "envFile">> {
  const { store, now } = service.runtime;
  const { login } = maintainer;
  return {
    version: 1,
    githubApiUrl: sandbox.url,
    paidanUrl: service.url,
    boardUrl: (await newBoardLink(store, hub.id, service.url, now())).link,
    hub: hub.fullName,
    cloneUrl: `${hub.htmlUrl}.git`,
    repositories: repos.map(({ fullName, htmlUrl }) => ({ name: fullName, cloneUrl: `${htmlUrl}.git` })),
    agents: await agentAccess(sandbox, service, roster),
    maintainer: { id: "maintainer", role: "maintainer", login, githubToken: maintainer.token(), paidanToken: null },
  };
}
