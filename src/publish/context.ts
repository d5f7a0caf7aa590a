import type { Logger } from "pino";
import type { GitHub, RepoClient } from "../github/client/client.ts";
import type { WorkspaceState } from "../store/documents.ts";
import type { Store } from "../store/store.ts";

/** What one piece of publishing works with. Its writer holds the workspace's lock for its lane. */
export interface PublishContext {
  store: Store;
  github: GitHub;
  log: Logger;
  now: () => number;
  /** The hub's repository id. */
  workspace: number;
  state: WorkspaceState;
  /** Has what was added to the inbox decided at once, rather than at the next tick. */
  wake(lane: "decide", workspace: number): void;
  repo(id: number): Promise<RepoClient>;
}
