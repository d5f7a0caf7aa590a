import type { Changeset } from "../model/changeset.ts";
import type { Account, Actor, Instant } from "../model/values.ts";
import type { Workspace } from "../model/workspace.ts";
import { type Agent, agentNamed, agentsOf, folded, sameName } from "./roster.ts";

/**
 * The roster entries that write from this account. Once a login is pinned, the id is the account: a renamed one keeps
 * its entries and gains none, and a re-registered login has none.
 */
export function entriesOf({ roster, pins }: Workspace, account: Account): Agent[] {
  const own = pins.filter(({ id }) => id === account.id).map(({ login }) => login);
  const isAnothers = pins.some(({ login }) => sameName(login, account.login));
  const logins = own.length > 0 || isAnothers ? own : [account.login];
  return roster ? agentsOf(roster).filter((agent) => logins.some((login) => sameName(login, agent.login))) : [];
}

/** The entries that had this account at a time, and have another login now. That may only be its new name. */
export function formerEntriesOf({ roster, departed }: Workspace, account: Account, at: Instant): Agent[] {
  const left = departed?.find((each) => each.id === account.id && at <= each.at);
  return roster && left ? agentsOf(roster).filter(({ entry }) => left.entries.includes(entry)) : [];
}

/** The login that the roster knows an account by, which may be a former one. */
export function rosterLogin(workspace: Workspace, account: Account): string {
  return entriesOf(workspace, account)[0]?.login ?? account.login;
}

/** Whether the agent with this id writes from the account. */
export function writesFrom(workspace: Workspace, id: string | undefined, account: Account): boolean {
  const agent = workspace.roster && id !== undefined ? agentNamed(workspace.roster, id) : undefined;
  return entriesOf(workspace, account).some(({ entry }) => entry === agent?.entry);
}

/** Whether an earlier act was made from this account, whatever it is called now. */
export function cameFrom(workspace: Workspace, by: Actor, account: Account): boolean {
  return sameName(by.login, account.login) || (by.login !== undefined && writesFrom(workspace, by.agent, account));
}

export async function pinLogin(changeset: Changeset, account: Account): Promise<void> {
  const workspace = await changeset.workspace();
  const pinned = workspace.pins.some(({ id }) => id === account.id);
  if (!pinned && entriesOf(workspace, account).length > 0) {
    await changeset.emit({ type: "LoginPinned", login: folded(account.login), id: account.id });
  }
}
