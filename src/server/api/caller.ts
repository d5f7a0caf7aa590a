import { type Agent, agentNamed, type Roster } from "../../protocol/identity/roster.ts";
import type { Workspace } from "../../protocol/model/workspace.ts";
import type { WorkspaceState } from "../../store/documents.ts";
import type { Store } from "../../store/store.ts";
import { isOnRoster } from "../../store/tokens.ts";
import { ApiError } from "./errors.ts";

/** The agent behind a request, and its workspace as it stood when this was made. */
export interface Caller {
  store: Store;
  token: string;
  tokenId: string;
  /** The token was made with `--work`. */
  work?: true;
  agent: Agent;
  workspace: Workspace;
  roster: Roster;
  state: WorkspaceState;
}

export async function callerFor(store: Store, token: string, shared?: WorkspaceState): Promise<Caller> {
  const record = await store.tokens.live(token);
  const state = record && (shared ?? store.state(record.workspace));
  const workspace = await state?.get("workspace", "");
  const roster = workspace?.roster;
  const agent = record && roster && isOnRoster(roster, record.agent) ? agentNamed(roster, record.agent) : undefined;
  if (record && state && workspace && roster && agent)
    return { store, token, tokenId: record.id, work: record.work ? true : undefined, agent, workspace, roster, state };
  const message = token ? "The token is unknown or revoked." : "No token was sent.";
  const next = "Ask the operator to run: paidan token create <agent> --repo <owner/hub>";
  throw new ApiError(401, { code: "bad-token", message, next }, { "www-authenticate": "Bearer" });
}
