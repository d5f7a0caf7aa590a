import { LRUCache } from "lru-cache";
import { type GitHub, RepoClient } from "../client/client.ts";
import { hasStatus } from "../client/errors.ts";
import { enforcementOf } from "./queries.ts";

interface Known {
  enforced?: boolean;
  at: number;
  /** How often in a row GitHub has refused to list the branch's rules, and when it last did. */
  refusals: number;
  refusedAt: number;
}

const refusalKeptMs = 10 * 60_000;
const branches = new WeakMap<GitHub, LRUCache<string, Known>>();

/** A plan without rulesets refuses to list them. A refusal has no ETag, so asking at every sweep would spend quota. */
function sparing(client: RepoClient, known: Known): RepoClient {
  const { github, address } = client;
  const spared = new RepoClient(github, address);
  spared.list = async (call) => {
    if (known.refusals > 1 && github.now() - known.refusedAt < refusalKeptMs) return [];
    try {
      const rules = await client.list(call);
      known.refusals = 0;
      return rules;
    } catch (error) {
      if (hasStatus(error, 403, 404)) Object.assign(known, { refusals: known.refusals + 1, refusedAt: github.now() });
      throw error;
    }
  };
  return spared;
}

/** Whether a branch requires the check, pinned to the App, by an answer that is younger than `keptMs`. */
export async function isEnforced(client: RepoClient, branch: string, keptMs: number): Promise<boolean> {
  const { github, address } = client;
  const cache = branches.get(github) ?? new LRUCache<string, Known>({ max: 5000 });
  branches.set(github, cache);
  const known = cache.get(`${address.id} ${branch}`) ?? { at: 0, refusals: 0, refusedAt: 0 };
  cache.set(`${address.id} ${branch}`, known);
  if (known.enforced !== undefined && github.now() - known.at < keptMs) return known.enforced;
  const ask = async (): Promise<boolean> => (await enforcementOf(sparing(client, known), branch)) === "pinned";
  // A stray 404 reads as no protection, so believing that takes two answers.
  const enforced = (await ask()) || (known.enforced !== false && (await ask()));
  Object.assign(known, { enforced, at: github.now() });
  return enforced;
}
