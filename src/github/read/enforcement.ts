import type { Enforcement } from "../client/caches.ts";
import { RepoClient } from "../client/client.ts";
import { hasStatus } from "../client/errors.ts";
import { enforcementOf } from "./queries.ts";

const refusalKeptMs = 10 * 60_000;

/** A plan without rulesets refuses to list them. A refusal has no ETag, so asking at every sweep would spend quota. */
function sparing(client: RepoClient, known: Enforcement): RepoClient {
  const { github, address } = client;
  const spared = new RepoClient(github, address);
  spared.list = async (request) => {
    if (known.refusals > 1 && github.now() - known.refusedAt < refusalKeptMs) return [];
    try {
      const rules = await client.list(request);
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
  const cache = github.caches.enforcement;
  const known = cache.get(`${address.id} ${branch}`) ?? { at: 0, refusals: 0, refusedAt: 0 };
  cache.set(`${address.id} ${branch}`, known);
  if (known.enforced !== undefined && github.now() - known.at < keptMs) return known.enforced;
  const ask = async (): Promise<boolean> => (await enforcementOf(sparing(client, known), branch)) === "pinned";
  // A stray 404 reads as no protection, so believing that takes two answers.
  const enforced = (await ask()) || (known.enforced !== false && (await ask()));
  Object.assign(known, { enforced, at: github.now() });
  return enforced;
}
